// Following a job to its end, and saying how it ended.

import { h } from "../widget/dom.js";
import { get, isPassing } from "./api.js";
import { counted, percent } from "./format.js";
import { inWords } from "./upload-options.js";

const POLL_MS = 400;
const PATIENCE_MS = 10_000;

export const isOpen = (job) => ["queued", "running"].includes(job.status);

/** A bar with a caption. `show` takes the share that is done, or null where that is unknown. */
export function meter(label) {
  const bar = h("progress", { "aria-label": label, value: 0 });
  const caption = h("p", { class: "muted small" });
  const show = (done, words) => {
    if (done !== null) bar.value = done;
    caption.textContent = words;
  };
  return { element: h("div", { class: "stack tight" }, bar, caption), show };
}

/** Gives the ended job, or null once `signal` aborts. It outlasts a lost connection, as the job does. */
export async function follow(job, { show }, signal) {
  const since = Date.now();
  let isCutOff = false;
  while (isOpen(job)) {
    if (isCutOff) show(null, "The server or its database is not answering. Still trying…");
    else if (job.status === "running") show(job.progress, `${percent(job.progress)} done`);
    else if (Date.now() - since < PATIENCE_MS) show(0, "Waiting to start…");
    else show(0, "Still waiting. Another job may be ahead of it; if none is, start a worker with “foretaste worker”.");
    await new Promise((resolve) => setTimeout(resolve, isCutOff ? 4 * POLL_MS : POLL_MS));
    if (signal?.aborted) return null;
    try {
      job = await get(`admin/jobs/${job.id}`);
      isCutOff = false;
    } catch (failure) {
      if (!isPassing(failure)) throw failure;
      isCutOff = true;
    }
  }
  return signal?.aborted ? null : job;
}

export function outcome({ error, summary, model_version, activated, reason }) {
  if (error) return inWords(error.detail);
  if (summary) return counted(summary.rows, "row");
  if (activated) return `Version ${model_version} went live.`;
  return model_version ? `Version ${model_version} was stored, but did not go live. ${reason ?? ""}` : reason;
}
