// The latest imports: their results, skipped rows, undoing, and confirming one that was held back.

import { h } from "../widget/dom.js";
import { download, get, isTransient, now, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { counted, moment, quoted } from "./format.js";
import { follow, isOpen, meter, outcome, timing } from "./jobs.js";
import { action, badge, fill, muted, panel, problem, toast } from "./parts.js";
import { FORCE } from "./upload-options.js";
import { changesOf } from "./upload-summary.js";

const SHOWN = 5;
const MORE = 20;
const LARGEST_PAGE = 1_000;
const FILES_KEPT_MS = 24 * 3_600_000;
const UNDOING =
  "The events that it added are deleted, except those that have also come through the API. " +
  "If a later file had some of the same events, import that again afterwards. " +
  "A model that has learned from them forgets them when it is next trained.";
const UNANSWERED =
  "No answer came, so it is not known how far this has got. Millions of events can take longer than this page waits, and the server may still be at work. " +
  "It is safe to press “Undo the import” again.";

/** Newest first, with the dry runs. */
export const importJobs = async () => (await get("admin/jobs?kind=import&n=100")).jobs;

export const isHeldBack = (job) => job?.error?.code === "held_back";

const isFileKept = ({ finished_at }) => now() - new Date(finished_at) <= FILES_KEPT_MS;

export function skippedRows(job, attributes) {
  const { id, summary } = job;
  if (!summary.skipped) return null;
  const rows = counted(summary.skipped, "skipped row");
  if (!isFileKept(job)) return muted(`The file with the ${rows} is no longer kept.`);
  return action(`Download ${rows}`, () => download(`admin/imports/${id}/rejects`, "rejects.csv"), attributes);
}

/** For a job that was held back. A confirmation without options forces it. */
export function forceButton(job, afterwards) {
  if (!isFileKept(job)) return muted("The file is no longer kept, so this cannot be confirmed.");
  async function force() {
    const consequence = "The items that its source once brought and this file lacks will be hidden from visitors. They are shown again once a mirrored file has them.";
    await askFirst(`Import ${quoted(job.upload.name)} anyway?`, consequence, FORCE, () => send("POST", `admin/imports/${job.id}/confirm`));
    await afterwards();
  }
  return action(FORCE, force, { class: "small danger", "aria-label": `${FORCE}: ${job.upload.name}` });
}

/** `afterwards` is given the news, or nothing unless the import is known to be undone. */
export function undoButton({ number, name }, afterwards, attributes) {
  let isRepeated = false;
  let news;
  async function undo() {
    try {
      const { deleted } = await send("POST", `admin/imports/${number}/undo`);
      // A reply counts only what its own request deleted.
      news = isRepeated ? "The import is undone." : `Took back ${counted(deleted, "event")}.`;
    } catch (failure) {
      isRepeated = true;
      throw isTransient(failure) ? UNANSWERED : failure;
    }
  }
  async function ask() {
    await askFirst(name ? `Undo the import of ${quoted(name)}?` : `Undo import ${number}?`, UNDOING, "Undo the import", undo);
    await afterwards(news);
  }
  return action("Undo", ask, attributes);
}

/** Newest first. An import has a `record` once it stores rows, and a `job` unless a command made it. */
async function readImports(n) {
  const [page, jobs, runs] = await Promise.all([get(`admin/imports?n=${n}`), importJobs(), get(`admin/jobs?kind=feed&n=${Math.min(n, 100)}`)]);
  const jobOf = (record) => [...jobs, ...runs.jobs].find(({ id }) => id === record.job);
  const recorded = page.imports.map((record) => ({ record, job: jobOf(record), time: record.time }));
  const isRecorded = (job) => recorded.some((each) => each.job === job) || (job.status === "succeeded" && page.next_offset !== null);
  const others = jobs
    .filter((job) => !job.upload.dry_run && !isRecorded(job))
    .map((job) => ({ job, time: job.finished_at ?? now(), isLatest: job === jobs.find(({ upload }) => upload.id === job.upload.id) }));
  const all = [...recorded, ...others].sort((one, other) => new Date(other.time) - new Date(one.time));
  return { entries: all.slice(0, n), hasMore: n < LARGEST_PAGE && (all.length > n || page.next_offset !== null) };
}

/** Fills in by itself, so that a file can be chosen meanwhile. */
export function latestImports(signal) {
  const place = h("div");
  let n = SHOWN;
  let drawing;

  async function load() {
    drawing?.abort();
    drawing = new AbortController();
    const own = AbortSignal.any([signal, drawing.signal]);
    try {
      const { entries, hasMore } = await readImports(n);
      if (own.aborted) return;
      const lines = entries.map((entry) => importLine(entry, own, load, fail));
      draw(lines.length && panel("Latest imports", h("ul", { class: "lines" }, ...lines), hasMore && action("Show more", showMore)));
    } catch (failure) {
      if (!own.aborted) fail(failure);
    }
  }

  async function showMore() {
    n = Math.min(n + MORE, LARGEST_PAGE);
    await load();
  }

  function draw(content) {
    const hadFocus = place.contains(document.activeElement);
    fill(place, content);
    if (hadFocus) place.querySelector("h2")?.focus({ preventScroll: true });
  }

  const fail = (failure) => draw(panel("Latest imports", problem(failure, action("Try again", load))));
  load();
  return place;
}

function importLine({ record, job, isLatest }, signal, reload, fail) {
  const name = record?.name ?? job?.upload.name ?? `Import ${record.number}`;
  const line = (...elements) => h("li", { class: "line" }, h("div", { class: "stack tight grow" }, h("strong", { dir: "auto" }, name), ...elements));
  if (job && isOpen(job)) {
    const progress = meter(`Importing ${name}`);
    follow(job, progress, signal).then((ended) => ended && reload(), fail);
    return line(progress.element);
  }
  const rejects = job?.summary && skippedRows(job, { class: "small" });
  if (!record) {
    const said = h("p", {}, job.error && (isHeldBack(job) ? "Held back: " : "Failed: "), outcome(job));
    return line(h("small", {}, timing(job, moment)), said, buttons(rejects, isHeldBack(job) && isLatest && forceButton(job, reload)));
  }
  const { number, kind, time, finished, undoable, undone_at } = record;
  const undone = (news) => (news && toast(news), reload());
  return line(
    h("small", {}, `Import ${number}, of ${kind} · ${moment(time)}`),
    h("p", {}, finished ? changesOf(job?.summary ?? record) : "Not all of its rows are stored yet."),
    undone_at && h("div", {}, badge("Undone"), " ", h("span", { class: "muted small" }, moment(undone_at))),
    buttons(rejects, undoable && undoButton(record, undone, { class: "small", "aria-label": `Undo import ${number}, ${name}` })),
  );
}

function buttons(...elements) {
  return elements.some(Boolean) && h("div", { class: "buttons" }, ...elements);
}
