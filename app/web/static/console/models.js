// Training, and the stored versions side by side.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { count, fixed, moment } from "./format.js";
import { historyPanel } from "./history.js";
import { isOpen } from "./jobs.js";
import { action, badge, muted, panel, table, toast } from "./parts.js";
import { MEASURES, verdict } from "./quality.js";
import { schedulePanel } from "./schedule.js";
import { MODELS, progressPanel, startPanel } from "./training.js";

const LATEST_JOBS = 8;

export async function modelsScreen({ signal, refresh }) {
  // Jobs come first: one that ends meanwhile is then followed, and its version is not missed.
  const [retrains, latest] = await Promise.all([get("admin/jobs?kind=retrain"), get(`admin/jobs?n=${LATEST_JOBS}`)]);
  const [overview, { models }] = await Promise.all([get("admin/overview"), get("admin/models")]);
  const job = retrains.jobs.findLast(isOpen);
  const others = latest.jobs.filter(({ id }) => id !== job?.id);
  return [
    h(
      "div",
      { class: "pair" },
      job ? progressPanel(job, signal, refresh) : startPanel(overview, refresh),
      schedulePanel(overview.schedule, refresh),
    ),
    models.length && versionsPanel(models, overview.schedule, refresh),
    others.length && historyPanel(others, refresh),
  ];
}

function versionsPanel(models, schedule, refresh) {
  const active = models.find((each) => each.active);

  function switchButton({ version }) {
    const isBack = version < active?.version;
    const [verb, label] = isBack ? ["Roll back", `Roll back to version ${version}`] : ["Activate", `Activate version ${version}`];
    const pause = isBack && schedule.status !== "off" ? " Automatic retraining is paused until you resume it." : "";
    async function activate() {
      const consequence = `Everyone is served by version ${version} as soon as it has loaded, usually in two seconds. No ratings change.${pause}`;
      if (!(await askFirst(`${label}?`, consequence, verb, () => send("POST", `admin/models/${version}/activate`)))) return;
      await refresh();
      toast(`Version ${version} is active.`);
    }
    return action(verb, activate, { class: "small", "aria-label": label });
  }

  const cells = (each) => [
    h("a", { href: `#learned/${each.version}` }, `Version ${each.version}`),
    each.active ? badge("Active", "good") : switchButton(each),
    ...MEASURES.map((measure) => {
      const value = each.metrics[measure.name];
      return h("span", {}, `${fixed(value)} `, !each.active && verdict(measure, value, active?.metrics[measure.name]));
    }),
    MODELS[each.model]?.name ?? each.model,
    count(each.ratings),
    moment(each.created_at),
  ];
  const headings = ["Version", "Use", ...MEASURES.map(({ title }) => title), "Kind", "Ratings", "Trained"];
  return panel(
    "Versions",
    muted("Each is compared with the active one. Versions trained on different data had different tests, so small gaps mean little."),
    h("div", { class: "unbroken" }, table("Stored versions", headings, models.map(cells))),
  );
}
