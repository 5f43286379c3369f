// The list that the form would give, as it is typed. Only an owner may see it for a real customer.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { ifValid } from "./form-faults.js";
import { count } from "./format.js";
import { itemLine, reasonOf } from "./item-lines.js";
import { debounced, explain, field, fill, muted, panel, select, setChoices, withCode } from "./parts.js";
import { listPicker, picker } from "./picker.js";
import { ITEMS } from "./picker-sources.js";
import { appliesToKind } from "./placement-settings.js";
import { atLeast } from "./roles.js";
import { searchSummary } from "./search-trial.js";

const SHOWN = 50;
const ROTATED = "Rotation goes by what this placement has shown this customer while it rotated. A preview never counts as shown.";
const NOT_ROTATED = "Rotation shows only for a customer who has been shown the saved placement.";
// For the kinds that are made of a person's past: why a new visitor's row is empty, how to fill it, and why a customer's is empty.
const PERSONAL = {
  "buy-again": ["A new visitor has bought nothing.", "what they may buy again", "This customer has bought nothing that this row may show"],
  recent: ["A new visitor has viewed nothing.", "what they viewed lately", "This customer has viewed nothing lately that this row may show"],
  because: ["A new visitor has liked or viewed nothing.", "what is like one of their items", "Nothing that this row may show is known to be like this customer's latest items"],
};

function whyEmpty({ kind, model_version }, { user, events }) {
  if (kind === "because" && model_version === null) return "This kind of row is empty until a model is trained and in use.";
  const [noPast, shown, reason = "No item passes"] = PERSONAL[kind] ?? [];
  if (!noPast || user || events?.length) return `${reason}, so the tag would take no room.`;
  return `${noPast} ${atLeast("owner") ? "Enter a customer's number" : "Pick some items for a made-up visitor"} to see ${shown}.`;
}

/** `name` is that of the saved placement, if any. Rotation goes by what it has shown. */
export function previewPanel({ name, read, reworded }, purchaseType) {
  const user = h("input", { autocapitalize: "off", maxlength: 256, placeholder: "A new visitor" });
  const item = picker({ label: "Item on the page", placeholder: "Search by title" }, ITEMS);
  const past = listPicker({ label: "A made-up visitor's items", placeholder: "Search by title" }, ITEMS, []);
  const variant = select([], "");
  const [choice, result] = [field("Variant", variant), h("div", { class: "stack tight" })];
  const query = h("input", { type: "search", dir: "auto", maxlength: 256, autocomplete: "off" });
  const typed = field("Query", query);
  const sample = () => ({ user: user.value || undefined, item: ifValid(item.read) ?? undefined });
  const update = debounced(show);
  let turn = 0;
  typed.hidden = true;

  async function listed() {
    const placement = read();
    const names = (placement.variants ?? []).map(({ name }) => name);
    const chosen = names.includes(variant.value) ? variant.value : placement.variants.find(({ kind }) => kind !== "none")?.name;
    if (String(names) !== String([...variant.options].map(({ value }) => value))) setChoices(variant, names.map((name) => [name, name]), chosen);
    choice.hidden = !names.length;
    const own = { ...placement, ...placement.variants?.find(({ name }) => name === variant.value) };
    [typed.hidden, item.element.hidden] = [own.kind !== "search", own.kind === "search"];
    if (own.kind === "none") return [muted("These visitors see nothing, and the tag takes no room on the page.")];
    if (own.kind === "similar-items" && !sample().item) return [muted("Pick the item on the page to see what is similar to it.")];
    const events = past.read().map((each) => ({ item: each, type: own.kind === "buy-again" ? purchaseType : "view" }));
    const request = { ...(typed.hidden ? sample() : { user: sample().user, query: query.value }), ...(events.length && { events }) };
    const list = await send("POST", "admin/placement-previews", { placement: { ...placement, name }, variant: variant.value || undefined, request });
    const usesActiveVersion = own.model_version && appliesToKind("model_version", list.kind) && own.model_version !== list.model_version;
    const warnings = [...(list.warnings ?? []).map((text) => withCode(text.replace(/^same: the/, "The"))), usesActiveVersion && `Until this is saved, the active version stands in for version ${own.model_version}.`];
    const details = (entry) => (reasonOf({ ...entry, because: entry.because?.slice(0, 1) }) ?? Object.entries(entry.attributes ?? {}).map((each) => each.join(": ")).join(" · ")) || undefined;
    return [
      ...warnings.filter(Boolean).map((text) => h("p", { class: "notice" }, text)),
      typed.hidden ? !list.items.length && muted(whyEmpty(list, request)) : muted(searchSummary(list, request.query)),
      list.about && h("h3", { dir: "auto" }, list.about.heading),
      h("ol", { class: "lines" }, ...list.items.slice(0, SHOWN).map((entry) => itemLine(entry, details(entry)))),
      list.items.length > SHOWN && muted(`These are the first ${SHOWN} of ${count(list.items.length)}.`),
      own.rotation && list.items.length && muted(name && request.user ? ROTATED : NOT_ROTATED),
    ];
  }

  async function show() {
    const own = ++turn;
    const elements = await listed().catch((failure) => [h("p", { class: "notice" }, explain(reworded(failure)))]);
    if (own === turn) fill(result, ...elements);
  }

  show();
  for (const each of [item.element, typed, past.element]) each.classList.add("wide");
  const who = h("div", { class: "form-row plain", oninput: update }, item.element, typed, atLeast("owner") ? field("Customer number", user) : past.element, choice);
  return { element: panel("Preview", muted("It follows the form, and is not recorded."), who, result), update, sample };
}
