// The list that the form would give, for any user, as it is typed.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { ifSound } from "./faults.js";
import { count } from "./format.js";
import { explain, field, fill, itemLine, muted, panel, select, setChoices, withCode } from "./parts.js";
import { picker } from "./picker.js";
import { reasonOf } from "./reasons.js";
import { ITEMS } from "./sources.js";

const PAUSE_MS = 250;
const SHOWN = 50;

export function previewPanel({ read, reworded }) {
  const user = h("input", { autocapitalize: "off", maxlength: 256, placeholder: "A new visitor" });
  const item = picker({ label: "Item on the page", placeholder: "Search by title" }, ITEMS);
  const variant = select([], "");
  const [choice, result] = [field("Variant", variant), h("div", { class: "stack tight" })];
  const sample = () => ({ user: user.value || undefined, item: ifSound(item.read) ?? undefined });
  let [timer, turn] = [null, 0];

  async function listed() {
    const placement = read();
    const names = (placement.variants ?? []).map(({ name }) => name);
    const chosen = names.includes(variant.value) ? variant.value : placement.variants.find(({ kind }) => kind !== "none")?.name;
    if (String(names) !== String([...variant.options].map(({ value }) => value))) setChoices(variant, names.map((name) => [name, name]), chosen);
    choice.hidden = !names.length;
    const own = { ...placement, ...placement.variants?.find(({ name }) => name === variant.value) };
    if (own.kind === "none") return [muted("These visitors see nothing, and the tag takes no room on the page.")];
    if (own.kind === "similar-items" && !sample().item) return [muted("Pick the item on the page to see what is similar to it.")];
    if (own.kind === "buy-again" && !user.value) return [muted("Enter a customer's number to see what they may buy again.")];
    const list = await send("POST", "admin/placement-previews", { placement, variant: variant.value || undefined, request: sample() });
    const isStandIn = own.model_version && own.kind !== "trending" && own.model_version !== list.model_version;
    const warnings = [...(list.warnings ?? []).map((text) => withCode(text.replace(/^same: the/, "The"))), isStandIn && `Until this is saved, the active version stands in for version ${own.model_version}.`];
    const details = (entry) => (reasonOf({ ...entry, because: entry.because?.slice(0, 1) }) ?? Object.entries(entry.attributes ?? {}).map((each) => each.join(": ")).join(" · ")) || undefined;
    return [
      ...warnings.filter(Boolean).map((text) => h("p", { class: "notice" }, text)),
      !list.items.length && muted("No item passes, so the tag would take no room."),
      h("ol", { class: "lines" }, ...list.items.slice(0, SHOWN).map((entry) => itemLine(entry, details(entry)))),
      list.items.length > SHOWN && muted(`These are the first ${SHOWN} of ${count(list.items.length)}.`),
    ];
  }

  async function show() {
    const own = ++turn;
    const elements = await listed().catch((failure) => [h("p", { class: "notice" }, explain(reworded(failure)))]);
    if (own === turn) fill(result, ...elements);
  }

  function update() {
    clearTimeout(timer);
    timer = setTimeout(show, PAUSE_MS);
  }

  show();
  item.element.classList.add("wide");
  const who = h("div", { class: "form-row plain", oninput: update }, item.element, field("Customer number", user), choice);
  return { element: panel("Preview", muted("It follows the form, and is not recorded."), who, result), update, sample };
}
