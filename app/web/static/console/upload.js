// Importing a file: choose it, see what was understood, settle options, confirm.

import { h } from "../widget/dom.js";
import { isTransient, send, sendFile } from "./api.js";
import { count, counted } from "./format.js";
import { follow, isOpen, meter, outcome } from "./jobs.js";
import { action, fill, linkButton, muted, panel, problem, row } from "./parts.js";
import { FIELDS, columnPickers, pickedIn } from "./upload-columns.js";
import { FORCE, optionsForm } from "./upload-options.js";
import { importJobs, isHeldBack, latestImports, skippedRows, undoButton } from "./upload-results.js";
import { changesOf, summaryParts } from "./upload-summary.js";

const RETRY_MS = 1_500;
const PLATFORMS =
  "Exports are read as they come: products from Shopify, WooCommerce, Magento, Gorse or a Google Merchant feed as items, " +
  "and Shopify's orders or the logs of Google Analytics 4, Segment, Snowplow or Gorse as events.";
const KINDS = {
  ratings: {
    title: "Ratings",
    noun: "rating",
    about: "One row for each rating: who gave it, to what, and how much. A time is optional.",
    example: "user,item,rating\nu17,salt-road,4.5\nu18,salt-road,3",
  },
  events: {
    title: "Events",
    noun: "event",
    about: "One row for each view, purchase or the like: who did it, and to what. A type, a time and a value are optional.",
    example: "user,item,type,timestamp\nu17,salt-road,view,2025-01-31\nu18,low-tide,cart,2025-02-01",
  },
  items: {
    title: "Items",
    noun: "item",
    about: "One row for each item, with the id that the ratings and events use. Links and images are optional.",
    example: "item,title,categories\nsalt-road,The Salt Road,Drama\nlow-tide,Low Tide,Comedy|Crime",
  },
  users: {
    title: "Users",
    noun: "user",
    about: "One row for each user, with the id that the ratings and events use. Every other column is a trait, which can improve a newcomer's first list.",
    example: "user,country,age\nu17,DE,34\nu18,FR,52",
  },
};

// Kept between visits, so that looking at another screen does not lose an upload.
const stage = h("div", { class: "stack" });
let isFinished = true;
let visit;

export function uploadScreen({ signal }) {
  visit = signal;
  if (isFinished) choose();
  return [stage];
}

function show(...elements) {
  fill(stage, ...elements);
  stage.querySelector("h2").focus({ preventScroll: true });
}

function choose(notice) {
  isFinished = true;
  fill(
    stage,
    muted("CSV, Excel, JSON, XML or Parquet, gzipped or not. You will see what was understood before anything is imported."),
    muted(PLATFORMS, " To fetch a catalogue regularly, ", h("a", { href: "#feeds" }, "add a feed"), "."),
    notice,
    h("div", { class: "pair" }, ...Object.keys(KINDS).map(dropZone)),
    latestImports(visit),
  );
}

function startOver(notice) {
  choose(notice);
  stage.querySelector("input").focus();
}

function dropZone(kind) {
  const { title, about, example } = KINDS[kind];
  const input = h("input", { type: "file", class: "unseen", onchange: () => input.files[0] && upload(kind, input.files[0]) });
  const chooser = h("label", { class: "button primary" }, `Choose a file of ${kind}`, input);
  const zone = panel(title, muted(about), h("pre", {}, example), row(chooser, muted("or drop it here")));
  zone.addEventListener("dragover", (event) => (event.preventDefault(), zone.classList.add("dropping")));
  zone.addEventListener("dragleave", () => zone.classList.remove("dropping"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    const { files } = event.dataTransfer;
    if (files.length === 1) upload(kind, files[0]);
    else startOver(problem("Drop one file at a time."));
  });
  return zone;
}

async function upload(kind, file) {
  if (!file.size) return startOver(problem(`${file.name} is empty.`));
  isFinished = false;
  const stop = new AbortController();
  const progress = meter("Reading the file");
  let job;
  const cancel = async () => {
    stop.abort();
    startOver();
    if (job) await send("POST", `admin/jobs/${job.id}/cancel`);
  };
  show(panel(`Reading ${file.name}`, progress.element, action("Cancel", cancel)));
  try {
    const path = `admin/imports?${new URLSearchParams({ kind, name: file.name, dry_run: true })}`;
    job = await sendFile(path, file, (done) => progress.show(done, "Uploading…"), stop.signal);
    const ended = await follow(job, progress, stop.signal);
    if (ended) review(file.name, kind, ended);
  } catch (failure) {
    if (!stop.signal.aborted) startOver(problem(failure, h("p", {}, `Nothing was imported from ${file.name}.`)));
  }
}

/** Each look at the file, and the import itself, is a new job that follows on from the last. */
function review(name, kind, job) {
  const options = optionsForm(kind, () => run("Reading", { ...options.values(), force: false, dry_run: true }));
  const decision = h("div", { class: "stack" });
  const another = () => action("Choose another file", () => startOver());

  /** Without `changes`, it only goes on following the job. */
  async function run(doing, changes) {
    const progress = meter(`${doing} the file`);
    show(panel(`${doing} ${name}`, progress.element));
    try {
      if (changes) job = await nextJob(job, changes, progress);
      job = await follow(job, progress);
      if (job.status === "succeeded" && !job.upload.dry_run) finish(job);
      else present();
    } catch (failure) {
      if (!isOpen(job)) return refuse(failure);
      const advice = muted("The work goes on without this page.");
      show(panel(`${doing} ${name}`, problem(failure), advice, row(action("Check again", () => run(doing)), another())));
    }
  }

  function refuse(failure, { flags = [], headings = [] } = {}) {
    options.pointAt(flags);
    options.element.open = true;
    const picker = columnPickers(headings, pickedIn(options.values().columns), options.useColumns);
    const pickers = headings.length ? [muted("Choose each field's column, then press “Read again”."), h("div", { class: "pickers" }, ...FIELDS[kind].map(picker))] : [];
    show(panel(`${name} needs a look`, problem(failure), ...pickers, row(another())), options.element);
  }

  function present() {
    const { summary, error } = job;
    if (job.status !== "succeeded" && !isHeldBack(job)) return refuse(outcome(job), error ?? {});
    options.pointAt([]);
    options.element.open = false;
    // A confirmation that changes no option forces a mirror that was held back.
    const confirm = (label, isForced) => action(label, () => run("Importing", {}), { class: isForced ? "danger" : "primary" });
    if (error) {
      fill(decision, row(confirm(FORCE, true), another()));
      return show(panel(`${name} was held back`, problem(outcome(job)), decision), options.element);
    }
    const { hidden, held_back } = summary;
    const what = counted({ items: summary.items, users: summary.users }[kind] ?? summary.rows, KINDS[kind].noun);
    const label = `Import ${what}${hidden ? ` and hide ${count(hidden)}` : ""}${held_back ? " anyway" : ""}`;
    const warning = held_back && problem(h("span", {}, h("strong", {}, "Check that this file is complete. "), held_back));
    fill(decision, h("p", {}, `Nothing is imported yet. ${changesOf(summary)}`), row(confirm(label, held_back), another()));
    show(panel(`What was understood from ${name}`, warning, ...summaryParts(summary, options), decision), options.element);
  }

  // What is confirmed must be what was shown.
  options.element.addEventListener("input", () => {
    fill(decision, h("p", {}, "The options have changed. Press “Read again” to see their effect before you import."), another());
  });
  present();
}

/** Asks until the server answers. A request whose reply was lost may have arrived: the file then has a newer job. */
async function nextJob(job, changes, progress) {
  let mayHaveArrived = false;
  const newerJob = async () => {
    const latest = (await importJobs()).find(({ upload }) => upload.id === job.upload.id);
    return latest?.id === job.id ? null : latest;
  };
  for (;;) {
    try {
      return (mayHaveArrived && (await newerJob())) || (await send("POST", `admin/imports/${job.id}/confirm`, changes));
    } catch (failure) {
      // A slow request may arrive between the look and the next request.
      const overtaken = mayHaveArrived && failure.status === 409 && (await newerJob());
      if (overtaken) return overtaken;
      if (!isTransient(failure)) throw failure;
    }
    mayHaveArrived = true;
    progress.show(null, "The server or its database is not answering, so it is not known whether this has begun. Still trying…");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function finish(job) {
  const { summary } = job;
  if (!summary) return startOver();
  isFinished = true;
  const isLearned = summary.kind !== "items";
  const another = () => action("Upload another file", () => startOver());
  const done = h("p", { class: "notice good" }, changesOf(summary));
  const showUndone = (news) => news && done.isConnected && show(panel(`Undid the import of ${summary.name}`, h("p", { class: "notice good" }, news), row(another())));
  show(
    panel(
      `Imported ${summary.name}`,
      done,
      isLearned && muted(`The model learns from these ${summary.kind === "users" ? "traits" : summary.kind} when it is next trained.`),
      row(
        isLearned ? linkButton("Go on to training", "#models", "primary") : linkButton("See the items", "#items", "primary"),
        another(),
        skippedRows(job),
        summary.kind === "events" && summary.number && undoButton(summary, showUndone),
      ),
    ),
  );
}
