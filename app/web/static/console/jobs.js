// Following a job to its end, and saying how it ended.

import { h } from "../widget/dom.js";
import { get, isTransient } from "./api.js";
import { count, counted, duration, percent } from "./format.js";
import { withCode } from "./parts.js";
import { withOptionLabels } from "./upload-options.js";
import { changesOf } from "./upload-summary.js";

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
      if (!isTransient(failure)) throw failure;
      isCutOff = true;
    }
  }
  return signal?.aborted ? null : job;
}

/** When a job did what it last did. `say` puts a time into words. */
export function timing({ created_at, started_at, finished_at }, say) {
  if (!finished_at) return started_at ? `Started ${say(started_at)}` : `Queued ${say(created_at)}`;
  const seconds = started_at && (new Date(finished_at) - new Date(started_at)) / 1000;
  return `Ended ${say(finished_at)}${seconds >= 1 ? `, after ${duration(seconds, 2)}` : ""}`;
}

/** What came of a job, as an element, or null while nothing has. */
export function outcome(job) {
  const words = outcomeInWords(job);
  return words ? withCode(words) : null;
}

/** The server's reason why there can be no audience, without its words for programmers. */
export function whyNoAudience(detail) {
  if (detail.startsWith("An audience needs a model")) return "An audience needs a model. Train one first.";
  if (detail.startsWith("items: nothing says")) return "Nothing says who would want it: nobody has had it, and its text is like no other item's. Give it a title, a description or attributes, or retrain.";
  return detail.replace(/^items: the/, "The");
}

function outcomeInWords({ error, summary, audience, model_version, activated, reason }) {
  // The error speaks of the data as it was, and is read long afterwards.
  if (error?.code === "no_ratings") return "There were no ratings to learn from then, and no events that meant interest.";
  if (error) return audience ? whyNoAudience(error.detail) : withOptionLabels(error.detail);
  if (audience?.users != null) return `${counted(audience.users, "user")} found, among ${count(audience.considered)} stored.`;
  if (summary) return summary.dry_run ? `${counted(summary.rows, "row")} read, and nothing imported.` : changesOf(summary);
  if (activated) return `Version ${model_version} went live.`;
  return model_version ? `Version ${model_version} was stored without going live. ${reason ?? ""}` : reason;
}
