// Importing a file: choose it, see what was understood, settle options, confirm.

import { h } from "../widget/dom.js";
import { getFile, send, sendFile } from "./api.js";
import { counted } from "./format.js";
import { follow, meter, outcome } from "./jobs.js";
import { action, fill, linkButton, muted, panel, problem, row } from "./parts.js";
import { optionsForm } from "./upload-options.js";
import { changesOf, understood } from "./upload-summary.js";

const KINDS = {
  ratings: {
    title: "Ratings",
    about: "One row for each rating: who gave it, to what, and how much. A time is optional.",
    example: "user,item,rating\nu17,salt-road,4.5\nu18,salt-road,3",
  },
  items: {
    title: "Items",
    about: "One row for each item, with the id that the ratings use. Links and images are optional.",
    example: "item,title,categories\nsalt-road,The Salt Road,Drama\nlow-tide,Low Tide,Comedy|Crime",
  },
};

// Kept between visits, so that looking at another screen does not lose an upload.
const stage = h("div", { class: "stack" });
let isFinished = true;

export function uploadScreen() {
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
    muted("CSV, Excel, JSON Lines or Parquet, gzipped or not. You will see what was understood before anything is imported."),
    notice,
    h("div", { class: "pair" }, ...Object.keys(KINDS).map(dropZone)),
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
    if (!stop.signal.aborted) startOver(problem(failure));
  }
}

/** Each look at the file, and the import itself, is a new job that follows on from the last. */
function review(name, kind, job) {
  const options = optionsForm(kind, () => run("Reading", { ...options.values(), dry_run: true }));
  const decision = h("div", { class: "stack" });
  const another = () => action("Choose another file", () => startOver());

  async function run(doing, changes) {
    const progress = meter(`${doing} the file`);
    show(panel(`${doing} ${name}`, progress.element));
    try {
      job = await send("POST", `admin/imports/${job.id}/confirm`, changes);
      job = await follow(job, progress);
      if (job.summary && !job.summary.dry_run) finish(job);
      else present();
    } catch (failure) {
      refuse(failure, failure.detail);
    }
  }

  function refuse(failure, detail = "") {
    options.pointAt(detail);
    show(panel(`${name} needs a look`, problem(failure), another()), options.element);
  }

  function present() {
    const { summary, error } = job;
    if (!summary) return refuse(outcome(job), error?.detail);
    options.pointAt("");
    const confirm = action(`Import ${counted(summary.rows, kind.slice(0, -1))}`, () => run("Importing", {}), { class: "primary" });
    fill(decision, h("p", {}, `Nothing is imported yet. ${changesOf(summary)}`), row(confirm, another()));
    show(panel(`What was understood from ${name}`, ...understood(summary, options.useColumns), decision), options.element);
  }

  // What is confirmed must be what was shown.
  options.element.addEventListener("input", () => {
    fill(decision, h("p", {}, "The options have changed. Press “Read again” to see their effect before you import."), another());
  });
  present();
}

function finish({ id, summary }) {
  isFinished = true;
  async function download() {
    const href = URL.createObjectURL(await getFile(`admin/imports/${id}/rejects`));
    h("a", { href, download: "rejects.csv" }).click();
    URL.revokeObjectURL(href);
  }
  const isRatings = summary.kind === "ratings";
  show(
    panel(
      `Imported ${summary.name}`,
      h("p", { class: "notice good" }, changesOf(summary)),
      isRatings && muted("The model learns from these ratings when it is next trained."),
      row(
        isRatings ? linkButton("Go on to training", "#models", "primary") : linkButton("See the items", "#items", "primary"),
        action("Upload another file", () => startOver()),
        summary.skipped && action(`Download ${counted(summary.skipped, "skipped row")}`, download),
      ),
    ),
  );
}
