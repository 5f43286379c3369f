// A placement's definition as a form. What nobody changes is given back just as it was stored.

import { h } from "../widget/dom.js";
import { Fault, clearFaults, ifSound } from "./faults.js";
import { checkAllFilters, checkNotes, note } from "./matches.js";
import { isSame } from "./placement-changes.js";
import { estimatePart } from "./placement-estimate.js";
import { SETTINGS, isHeeded, nameControl, settingControl, valueOf } from "./placement-settings.js";
import { variantCards } from "./placement-variants.js";
import { changed } from "./rows.js";

const PAUSE_MS = 250;
const SELDOM = ["grouped", "in_order", "exclude_events", "model_version"];
const OLD = "The running comparison counts only what came through the list. If you change “Judge by” or the follow-up, it starts again.";

/** It shows `shown`, which may differ from what is `stored`. `read()` gives the definition, or throws a Fault. */
export function placementForm(shown, { stored, types, versions, usedNames, isOldExperiment }) {
  const scope = { types, versions, value: (key) => valueOf({ [key]: controls[key].read() }, key) };
  const controls = Object.fromEntries(Object.keys(SETTINGS).map((key) => [key, settingControl(key, shown[key], scope)]));
  const name = nameControl(shown.name, { readonly: Boolean(stored), placeholder: "home" });
  const variants = variantCards(shown.variants ?? [], scope, { usedNames, onHoldout: judgeByRevenue, onLone: adopt });
  const estimate = estimatePart(stored, read);
  const isUsual = (key) => isSame(ifSound(() => scope.value(key)), valueOf({}, key));
  let timer;

  /** Without its name, so that a preview does not wait for one. */
  function read() {
    const given = Object.entries(controls).map(([key, control]) => [key, control.read()]);
    const kept = given.filter(([key, value]) => value != null || (value === null && shown[key] === null));
    const definition = { ...Object.fromEntries(kept), variants: variants.read() };
    checkBy(definition);
    return definition;
  }

  /** The server would refuse it too, but could not say at which control. */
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

  /** Nobody can click a holdout's list. */
  function judgeByRevenue() {
    if (ifSound(() => scope.value("goal")) !== "click") return;
    const [commonest] = types.filter(({ role }) => role === "purchase").sort((a, b) => b.count - a.count);
    controls.goal.set(commonest?.type ?? "purchase");
    const measure = controls.measure.element.querySelector("select");
    measure.value = "value";
    changed(measure);
  }

  function follow() {
    variants.follow();
    const kinds = [scope.value("kind"), ...variants.kinds()];
    for (const [key, { element: own }] of Object.entries(controls)) own.hidden = !kinds.some((kind) => isHeeded(key, kind)) && isUsual(key);
    const hasHoldout = kinds.includes("none");
    byClicks.textContent = hasHoldout ? "A holdout has no list to click. Pick a goal such as a purchase." : "Clicks are always judged by the share of visitors who clicked the list.";
    byClicks.hidden = !(ifSound(() => scope.value("goal")) === "click" && (hasHoldout || scope.value("measure") === "value"));
  }

  const update = () => (checkNotes(element), estimate.update());
  const oninput = () => {
    clearFaults(element);
    follow();
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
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
    h("div", { "data-label": "Filters" }, note(async () => checkAllFilters(scope))),
    heading("Order"),
    ...of("boost", "pin", "at_most", "rotation"),
    h("details", { open: !SELDOM.every(isUsual) }, h("summary", {}, "More settings"), h("div", { class: "stack" }, ...of(...SELDOM))),
    heading("Experiment"),
    variants.element,
    isOldExperiment && h("p", { class: "notice" }, OLD),
    line(...of("goal", "measure")),
    byClicks,
    ...of("follow_up_days", "currency"),
    estimate.element,
  );
  follow();
  update();
  return { element, read, name };
}
