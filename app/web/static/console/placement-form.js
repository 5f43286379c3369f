// A placement's definition as a form. What nobody changes is given back just as it was stored.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { Fault, clearFaults, ifValid } from "./form-faults.js";
import { debounced, explain, field, fill, select, signalInput } from "./parts.js";
import { purchaseTypeOf } from "./picker-sources.js";
import { isExperiment, isSame, startsComparison } from "./placement-changes.js";
import { checkAllFilters, checkNotes, liveNote } from "./placement-notes.js";
import { SETTINGS, appliesToKind, nameControl, settingControl, valueOf } from "./placement-settings.js";
import { variantCards } from "./placement-variants.js";

const SELDOM_USED = ["grouped", "in_order", "exclude_events", "model_version"];
const LEGACY_NOTE = "The running comparison counts only what came through the list. If you change “Judge by” or the follow-up, it starts again.";
const LIFTS = [1, 2, 5, 10, 20, 50].map((percent) => [percent / 100, `${percent}% more`]);
const UNSAVED = "An estimate needs this placement's own traffic. To get one, save it without variants, and put it on your page for some days.";

/** It shows `shown`, which may differ from what is `stored`. `read()` gives the definition, or throws a Fault. */
export function placementForm(shown, { stored, types, versions, usedNames, isLegacyExperiment }) {
  const scope = { types, versions, value: (key) => valueOf({ [key]: controls[key].read() }, key) };
  const controls = Object.fromEntries(Object.keys(SETTINGS).map((key) => [key, settingControl(key, shown[key], scope)]));
  const name = nameControl(shown.name, { readonly: Boolean(stored), placeholder: "home" });
  const variants = variantCards(shown.variants ?? [], scope, { usedNames, onHoldout: judgeByRevenue, onLone: adopt });
  const estimate = estimatePart(stored, read);
  const isUsual = (key) => isSame(ifValid(() => scope.value(key)), valueOf({}, key));

  /** The definition without its name, so that a preview does not wait for one. */
  function read() {
    const given = Object.entries(controls).map(([key, control]) => [key, control.read()]);
    const kept = given.filter(([key, value]) => value != null || (value === null && shown[key] === null));
    const definition = { ...Object.fromEntries(kept), variants: variants.read() };
    checkBy(definition);
    return definition;
  }

  /** The kind `segment` needs `by`. The server would refuse it too, but could not say at which control. */
  function checkBy(definition) {
    for (const [index, variant] of (definition.variants.length ? definition.variants : [{}]).entries()) {
      const { kind, by } = { ...definition, ...variant };
      if (kind !== "segment" || by) continue;
      const own = "by" in variant ? variants.element.querySelectorAll(".variant")[index].querySelector("[data-field=by]") : controls.by.element;
      throw new Fault(own.querySelector("input"), "Pick “categories” or an attribute.");
    }
  }

  function adopt(settings) {
    for (const [key, value] of Object.entries(settings)) {
      const { element: old } = controls[key];
      controls[key] = settingControl(key, value, scope);
      old.replaceWith(controls[key].element);
      controls[key].element.closest("details")?.setAttribute("open", "");
    }
  }

  /** For a new holdout, which has no list to click: replaces the goal `click` by the value of purchases. */
  function judgeByRevenue() {
    if (ifValid(() => scope.value("goal")) !== "click") return;
    controls.goal.set(purchaseTypeOf(types));
    const measure = controls.measure.element.querySelector("select");
    measure.value = "value";
    signalInput(measure);
  }

  function syncControls() {
    variants.syncControls();
    const kinds = [scope.value("kind"), ...variants.kinds()];
    for (const [key, { element: own }] of Object.entries(controls)) own.hidden = !kinds.some((kind) => appliesToKind(key, kind)) && isUsual(key);
    const hasHoldout = kinds.includes("none");
    byClicks.textContent = hasHoldout ? "A holdout has no list to click. Pick a goal such as a purchase." : "Clicks are always judged by the share of visitors who clicked the list.";
    byClicks.hidden = !(ifValid(() => scope.value("goal")) === "click" && (hasHoldout || scope.value("measure") === "value"));
  }

  const update = () => (checkNotes(element), estimate.update());
  const updateSoon = debounced(update);
  const oninput = () => {
    clearFaults(element);
    syncControls();
    updateSoon();
  };
  const of = (...keys) => keys.map((key) => controls[key].element);
  const line = (...elements) => h("div", { class: "form-row plain top" }, ...elements);
  const heading = (text) => h("h3", { class: "part" }, text);
  const byClicks = h("p", { class: "notice" });
  const element = h(
    "div",
    { class: "stack", oninput },
    line(name.element, ...of("kind")),
    line(...of("n", "variety")),
    ...of("by", "relation", "same", "hours", "types", "public", "attributes", "weights"),
    heading("Filters"),
    ...of("categories", "where", "exclude", "candidates"),
    h("div", { "data-label": "Filters" }, liveNote(async () => checkAllFilters(scope))),
    heading("Order"),
    ...of("boost", "pin", "at_most", "rotation"),
    h("details", { open: !SELDOM_USED.every(isUsual) }, h("summary", {}, "More settings"), h("div", { class: "stack" }, ...of(...SELDOM_USED))),
    heading("Experiment"),
    variants.element,
    isLegacyExperiment && h("p", { class: "notice" }, LEGACY_NOTE),
    line(...of("goal", "measure")),
    byClicks,
    ...of("follow_up_days", "currency"),
    estimate.element,
  );
  syncControls();
  update();
  return { element, read, name };
}

/** About how long an experiment will take, before it starts. `stored` is undefined for a new placement. */
function estimatePart(stored, read) {
  const lift = select(LIFTS, 0.05);
  const result = h("p", { class: "notice estimate", "aria-live": "polite" }, stored ? "Working out how long it will take…" : UNSAVED);
  const element = h("div", { class: "stack tight", hidden: true }, stored && field("Smallest lift worth finding", lift), result);
  let asked;

  async function update() {
    const definition = ifValid(read);
    const shares = (definition?.variants ?? []).map(({ share }) => share).filter((share) => share >= 0.0001);
    element.hidden = shares.length < 2 || (isExperiment(stored) && !startsComparison(stored, definition));
    if (!stored || element.hidden) return;
    const body = { lift: Number(lift.value), shares, ...Object.fromEntries(["goal", "measure", "follow_up_days"].map((name) => [name, valueOf(definition, name)])) };
    const own = JSON.stringify(body);
    if (own === asked) return;
    asked = own;
    const said = await send("POST", `admin/placements/${stored.name}/estimates`, body).then(({ detail }) => detail, explain);
    if (own === asked) fill(result, said);
  }

  return { element, update };
}
