// Training, the schedule, the stored versions and the latest jobs, kept up to date.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { audienceButton, audienceTitle } from "./audience.js";
import { askFirst } from "./dialog.js";
import { ago } from "./format.js";
import { isOpen, outcome, timing } from "./jobs.js";
import { action, badge, panel } from "./parts.js";
import { ITEMS } from "./picker-sources.js";
import { atLeast } from "./roles.js";
import { schedulePanel } from "./schedule.js";
import { goLiveNote, kindOf, progressPanel, startPanel } from "./training.js";
import { versionsPanel } from "./versions.js";
import { region, watch } from "./watching.js";

const LATEST_JOBS = 8;
const STATUSES = {
  queued: ["Waiting"],
  running: ["Running"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled"],
};

async function read() {
  // Read before the versions, so that a retrain which ends in between is in at least one of the two replies.
  const overview = await get("admin/overview");
  const [{ models }, { jobs }] = await Promise.all([get("admin/models"), atLeast("owner") ? get(`admin/jobs?n=${LATEST_JOBS}`) : { jobs: [] }]);
  await ITEMS.load(jobs.flatMap(({ audience }) => audience?.items.slice(0, 1) ?? []));
  return { overview, models, jobs };
}

export async function modelsScreen({ signal, refresh }) {
  const [training, goLive, schedule, versions, latestJobs] = Array.from({ length: 5 }, region);

  function draw({ overview, models, jobs }) {
    const [retrain] = overview.retrains;
    if (retrain) training.showBuilt(retrain.job.id, () => progressPanel(retrain.job, goLive.element, signal, refresh));
    else if (atLeast("owner")) {
      const { data, can_train, model } = overview;
      const key = String([data.ratings > 0, can_train, models.length > 0, model && kindOf(model)]);
      training.showBuilt(key, () => startPanel(overview, models.length > 0, refresh));
    }
    goLive.show(retrain && goLiveNote(retrain));
    schedule.show(schedulePanel(overview, refresh));
    versions.show(models.length ? versionsPanel(models, refresh) : null);
    const others = jobs.filter(({ id }) => id !== retrain?.job.id);
    latestJobs.show(others.length ? jobsPanel(others, refresh) : null);
  }

  const warning = await watch(read, draw, signal);
  return [warning, h("div", { class: "pair" }, atLeast("owner") && training.element, schedule.element), versions.element, latestJobs.element];
}

function titleOf({ kind, scheduled, upload, audience }) {
  if (audience) return audienceTitle(audience);
  if (kind === "retrain") return scheduled ? "Scheduled training" : "Training";
  if (kind === "feed") return `Run of the feed ${upload.name}`;
  return upload ? `${upload.dry_run ? "Check" : "Import"} of ${upload.name}` : "Upload";
}

function jobsPanel(jobs, refresh) {
  async function cancel(job) {
    const consequence = job.upload ? "An import that has begun to store rows is still completed." : job.audience ? "No audience is stored." : "No model is stored.";
    if (await askFirst("Stop this job?", consequence, "Stop the job", () => send("POST", `admin/jobs/${job.id}/cancel`))) await refresh();
  }
  const file = (job) => job.audience?.users && audienceButton(job, { class: "small" });
  const line = (job) =>
    h(
      "li",
      { class: "line", "data-job": job.id }, // so that a region is redrawn when one job replaces another that reads the same
      h("div", { class: "grow" }, h("strong", {}, titleOf(job)), h("small", {}, timing(job, ago)), h("small", {}, outcome(job)), file(job)),
      isOpen(job) && action("Stop job", () => cancel(job), { class: "small quiet" }),
      badge(...STATUSES[job.status]),
    );
  return panel("Latest jobs", h("ol", { class: "lines" }, ...jobs.map(line)));
}
