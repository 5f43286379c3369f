// Trying a query as a made-up visitor. It is a preview, so nothing is recorded.

import { h } from "../widget/dom.js";
import { detailsOf } from "../widget/item.js";
import { send } from "./api.js";
import { TRAIT_WORDS, attributeEditor } from "./attribute-editor.js";
import { Fault } from "./form-faults.js";
import { count, counted, quoted } from "./format.js";
import { itemLine, reasonOf } from "./item-lines.js";
import { debounced, explain, field, fill, panel, select, withCode } from "./parts.js";
import { listPicker } from "./picker.js";
import { ATTRIBUTES, CATEGORIES, ITEMS } from "./picker-sources.js";

const EVERYTHING = { label: "All fields, with no rules", placement: { kind: "search" } };

/** The line above a search's results. */
export function searchSummary({ total, corrected }, query) {
  if (!query.trim()) return `With no query, this is the ordinary list of ${counted(total, "item")}.`;
  return total ? `${counted(total, "result")} for ${quoted(corrected ?? query.trim())}.` : `Nothing matches ${quoted(query.trim())}.`;
}

/** The placements and variants that search, which a query can be tried through. */
function searchesOf(placements) {
  const own = placements.flatMap((placement) => (placement.variants.length ? placement.variants : [{}]).map((variant) => ({ placement, variant: variant.name, kind: variant.kind ?? placement.kind })));
  const label = ({ placement, variant }) => `The placement ${quoted(placement.name)}${variant ? `, variant ${quoted(variant)}` : ""}`;
  return [...own.filter(({ kind }) => kind === "search").map((each) => ({ ...each, label: label(each) })), EVERYTHING];
}

export function trialPanel(placements) {
  const searches = searchesOf(placements);
  const query = h("input", { type: "search", dir: "auto", maxlength: 256, autocomplete: "off" });
  const through = select(searches.map(({ label }, index) => [index, label]), 0);
  const viewed = listPicker({ label: "Has viewed", placeholder: "Search by title" }, ITEMS, []);
  const interests = listPicker({ label: "Is interested in" }, CATEGORIES, []);
  const facets = listPicker({ label: "Count by" }, ATTRIBUTES, []);
  const traits = attributeEditor({}, TRAIT_WORDS);
  const [summary, result] = [h("p", { class: "muted", role: "status" }), h("div", { class: "stack tight" })];
  const update = debounced(show);
  let turn = 0;

  async function listed(text) {
    const { placement, variant } = searches[through.value];
    const request = { query: text, events: viewed.read().map((item) => ({ item })), interests: interests.read(), traits: traits.changes(), facets: facets.read(), values_each: 10 };
    const list = await send("POST", "admin/placement-previews", { placement, variant, request });
    const values = (own) => own.map((each) => `${each.value} (${count(each.count)})`).join(", ") || "none";
    return [
      searchSummary(list, text),
      ...(list.warnings ?? []).map((each) => h("p", { class: "notice" }, withCode(each))),
      ...Object.entries(list.facets).map(([name, own]) => h("p", { class: "small" }, h("strong", {}, `${name}: `), values(own))),
      h("ol", { class: "lines" }, ...list.items.map((entry) => itemLine(entry, [reasonOf(entry), detailsOf(entry)].filter(Boolean).join(" · ")))),
    ];
  }

  async function show() {
    const own = ++turn;
    const failed = (failure) => [failure instanceof Fault ? failure.words : explain(failure)];
    const [said, ...elements] = query.value.trim() ? await listed(query.value).catch(failed) : ["Type a query to see its results."];
    if (own !== turn) return;
    fill(summary, said);
    fill(result, ...elements);
  }

  function ask(text) {
    query.value = text;
    query.focus();
    return show();
  }

  show();
  const who = h("details", {}, h("summary", {}, "As a made-up visitor"), h("div", { class: "stack" }, h("div", { class: "fields" }, viewed.element, interests.element), traits.element));
  const asked = h("div", { class: "stack", oninput: update }, h("div", { class: "fields" }, field("Query", query), field("Through", through), facets.element), who);
  traits.element.addEventListener("click", update); // removing a trait types nothing
  return { element: panel("Try a query", asked, summary, result), update, ask };
}
