// Training, the schedule, the stored versions and the latest jobs, kept up to date.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { historyPanel } from "./history.js";
import { schedulePanel } from "./schedule.js";
import { ITEMS } from "./sources.js";
import { fateOf, kindOf, progressPanel, startPanel } from "./training.js";
import { versionsPanel } from "./versions.js";
import { region, watch } from "./watching.js";

const LATEST_JOBS = 8;

async function read() {
  // The retrains come first: one that ends meanwhile is then followed, and its version is not missed.
  const overview = await get("admin/overview");
  const [{ models }, { jobs }] = await Promise.all([get("admin/models"), get(`admin/jobs?n=${LATEST_JOBS}`)]);
  await ITEMS.load(jobs.flatMap(({ audience }) => audience?.items.slice(0, 1) ?? []));
  return { overview, models, jobs };
}

export async function modelsScreen({ signal, refresh }) {
  const [training, fate, schedule, versions, history] = Array.from({ length: 5 }, region);

  function draw({ overview, models, jobs }) {
    const [retrain] = overview.retrains;
    if (retrain) training.showBuilt(retrain.job.id, () => progressPanel(retrain.job, fate.element, signal, refresh));
    else {
      const { data, can_train, model } = overview;
      const key = String([data.ratings > 0, can_train, models.length > 0, model && kindOf(model)]);
      training.showBuilt(key, () => startPanel(overview, models.length > 0, refresh));
    }
    fate.show(retrain && fateOf(retrain));
    schedule.show(schedulePanel(overview, refresh));
    versions.show(models.length ? versionsPanel(models, refresh) : null);
    const others = jobs.filter(({ id }) => id !== retrain?.job.id);
    history.show(others.length ? historyPanel(others, refresh) : null);
  }

  const warning = await watch(read, draw, signal);
  return [warning, h("div", { class: "pair" }, training.element, schedule.element), versions.element, history.element];
}
