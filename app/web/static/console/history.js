// The latest jobs, and what became of them.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { audienceButton, audienceTitle } from "./audience.js";
import { askFirst } from "./dialog.js";
import { ago } from "./format.js";
import { isOpen, outcome, timing } from "./jobs.js";
import { action, badge, panel } from "./parts.js";

const STATUSES = {
  queued: ["Waiting"],
  running: ["Running"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled"],
};

function titleOf({ kind, scheduled, upload, audience }) {
  if (audience) return audienceTitle(audience);
  if (kind === "retrain") return scheduled ? "Scheduled training" : "Training";
  if (kind === "feed") return `Run of the feed ${upload.name}`;
  return upload ? `${upload.dry_run ? "Check" : "Import"} of ${upload.name}` : "Upload";
}

export function historyPanel(jobs, refresh) {
  async function cancel(job) {
    const consequence = job.upload ? "An import that has begun to store rows is still completed." : job.audience ? "No audience is stored." : "No model is stored.";
    if (await askFirst("Stop this job?", consequence, "Stop the job", () => send("POST", `admin/jobs/${job.id}/cancel`))) await refresh();
  }
  const file = (job) => job.audience?.users && audienceButton(job, { class: "small" });
  const line = (job) =>
    h(
      "li",
      { class: "line", "data-job": job.id }, // lines that read alike may be of different jobs
      h("div", { class: "grow" }, h("strong", {}, titleOf(job)), h("small", {}, timing(job, ago)), h("small", {}, outcome(job)), file(job)),
      isOpen(job) && action("Stop job", () => cancel(job), { class: "small quiet" }),
      badge(...STATUSES[job.status]),
    );
  return panel("Latest jobs", h("ol", { class: "lines" }, ...jobs.map(line)));
}
