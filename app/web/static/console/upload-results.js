// What imports did. The server keeps that, so it outlasts a reload or a lost connection.

import { h } from "../widget/dom.js";
import { get, getFile, now } from "./api.js";
import { counted, moment } from "./format.js";
import { follow, isOpen, meter, outcome, timing } from "./jobs.js";
import { action, fill, muted, panel, problem } from "./parts.js";

const SHOWN = 5;
const REJECTS_KEPT_MS = 24 * 3_600_000;

/** Newest first, with the dry runs. */
export const importJobs = async () => (await get("admin/jobs?kind=import&n=100")).jobs;

export function skippedRows({ id, summary, finished_at }) {
  if (!summary.skipped) return null;
  const rows = counted(summary.skipped, "skipped row");
  if (now() - new Date(finished_at) > REJECTS_KEPT_MS) return muted(`The file with the ${rows} is no longer kept.`);
  return action(`Download ${rows}`, async () => {
    const href = URL.createObjectURL(await getFile(`admin/imports/${id}/rejects`));
    h("a", { href, download: "rejects.csv" }).click();
    URL.revokeObjectURL(href);
  });
}

/** Fills in by itself, so that a file can be chosen meanwhile. */
export function latestImports(signal) {
  const place = h("div");
  async function load() {
    try {
      const jobs = (await importJobs()).filter(({ upload }) => !upload.dry_run).slice(0, SHOWN);
      const lines = jobs.map((job) => importLine(job, signal, fail));
      fill(place, lines.length && panel("Latest imports", h("ul", { class: "lines" }, ...lines)));
    } catch (failure) {
      fail(failure);
    }
  }
  const fail = (failure) => fill(place, panel("Latest imports", problem(failure, action("Try again", load))));
  load();
  return place;
}

function importLine(job, signal, fail) {
  const body = h("div", { class: "stack tight grow" });
  const show = (...elements) => fill(body, h("strong", { dir: "auto" }, job.upload.name), ...elements);
  function showEnd(ended) {
    const said = h("p", {}, ended.error && "Failed: ", outcome(ended));
    show(h("small", {}, timing(ended, moment)), said, ended.summary?.skipped && h("div", {}, skippedRows(ended)));
  }
  if (isOpen(job)) {
    const progress = meter(`Importing ${job.upload.name}`);
    show(progress.element);
    follow(job, progress, signal).then((ended) => ended && showEnd(ended), fail);
  } else showEnd(job);
  return h("li", { class: "line" }, body);
}
