// The stored versions side by side, and changing the active one.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { askFirst, unlessLeft } from "./dialog.js";
import { count, fixed, moment } from "./format.js";
import { action, badge, cardTable, muted, panel, toast } from "./parts.js";
import { LIST_MEASURES, PREDICTION_ERROR, isTooFew, measuresOf, verdict } from "./quality.js";
import { atLeast } from "./roles.js";
import { kindOf } from "./training.js";

/** What activating `version` does besides serving it. */
function sideEffects(version, { model, schedule, retrains }) {
  const isBack = version < model?.version;
  const isStopped = ({ job }) => isBack && job.scheduled;
  return [
    isBack && `${schedule.status === "off" ? "Automatic retraining is not running now, and will stay" : "Automatic retraining is"} paused until you resume it under Models.`,
    !isBack && schedule.paused && "Automatic retraining stays paused until you resume it under Models.",
    retrains.some(isStopped) && "The scheduled training that is under way is stopped.",
    retrains.some((each) => each.may_go_live && !isStopped(each)) &&
      "The training that is under way goes on, but its model will not go live unless you activate it.",
  ].filter(Boolean);
}

export function switchButton(version, isBack, refresh, kind = "small") {
  const [verb, label] = isBack ? ["Roll back", `Roll back to version ${version}`] : ["Activate", `Activate version ${version}`];
  async function activate() {
    const overview = await unlessLeft(get("admin/overview"));
    if (!overview) return;
    const serving = `Version ${version} is served as soon as it has loaded, usually in two seconds, except where a placement names another. No ratings or events change.`;
    const consequence = [serving, ...sideEffects(version, overview)].join(" ");
    if (!(await askFirst(`${label}?`, consequence, verb, () => send("POST", `admin/models/${version}/activate`)))) return;
    await refresh();
    toast(`Version ${version} is active.${isBack ? " Automatic retraining is paused until you resume it." : ""}`);
  }
  return action(verb, activate, { class: kind, "aria-label": label });
}

export function versionsPanel(models, refresh) {
  const active = models.find((each) => each.active);
  const [errors, lists] = [[PREDICTION_ERROR], LIST_MEASURES].map((among) => measuresOf(models, among));
  const sizes = [["ratings", "Ratings"], ["events", "Events"]].filter(([name]) => models.some((each) => each[name]));
  const titles = (measures) => measures.map(({ title }) => title);
  const figure = (each) => (measure) => {
    const [own, other] = [each, active ?? each].map(({ metrics }) => measure.read(metrics));
    const isCompared = active && !each.active && !isTooFew(own.users) && !isTooFew(other.users);
    return h("span", {}, `${fixed(own.value)} `, isCompared && verdict(measure, own.value, other.value, null));
  };
  const cells = (each) => [
    h("a", { href: `#learned/${each.version}` }, `Version ${each.version}`),
    each.active ? badge("Active", "good") : atLeast("owner") && switchButton(each.version, each.version < active?.version, refresh),
    ...errors.map(figure(each)),
    kindOf(each),
    ...sizes.map(([name]) => count(each[name])),
    moment(each.created_at),
  ];
  const listCells = (each) => [`Version ${each.version}`, each.active ? badge("Active", "good") : "", ...lists.map(figure(each))];
  const headings = ["Version", "Use", ...titles(errors), "Kind", ...sizes.map(([, title]) => title), "Trained"];
  const caution = "Versions trained on different data, with different seeds or by different releases had different tests, so small gaps mean little.";
  return panel(
    "Versions",
    muted(active ? `Each is compared with the active one, where both were tested on enough users. ${caution}` : "None is active yet."),
    cardTable("Stored versions", headings, models.map(cells)),
    lists.length > 0 && h("h3", {}, "Quality of their lists (nDCG)"),
    lists.length > 0 && cardTable("Quality of lists", ["Version", "Use", ...titles(lists)], models.map(listCells), "dense"),
  );
}
