// What an import understood from a file.

import { h, isSitePath } from "../widget/dom.js";
import { cover, detailsOf, nameOf } from "../widget/item.js";
import { columns } from "./charts.js";
import { count, counted, fieldLabel, percent, scaleInWords, short } from "./format.js";
import { muted, stats, table, withCode } from "./parts.js";
import { FIELDS, columnPickers, isMapped, mappedPickers } from "./upload-columns.js";
import { withOptionLabels } from "./upload-options.js";

const FEW_IN_CATALOG = 0.8;
const MANY_COLUMNS = 12;
const CHANGES = {
  added: "added",
  updated: "updated",
  deleted: "deleted",
  unchanged: "left unchanged",
};
// A user may be known by their events long before they have traits.
const USER_CHANGES = { ...CHANGES, added: "given their first traits" };
const WHY_STALE = {
  ratings: "left out as out of date, or an erased user's",
  events: "left out as an erased user's",
  items: "left out",
  users: "left out as erased, or in part as over the limit on traits",
};

export function changesOf({ kind, counts, deleted_earlier = 0, hidden, shown_again, dry_run }) {
  const gone = Math.min(deleted_earlier, counts.stale);
  const stored = Object.entries(kind === "users" ? USER_CHANGES : CHANGES).map(([name, verb]) => [counts[name], verb]);
  const all = [...stored, [gone, "left out as deleted earlier"], [counts.stale - gone, WHY_STALE[kind]]];
  const parts = all.filter(([number]) => number).map(([number, verb]) => `${kind === "users" ? counted(number, "user") : count(number)} ${verb}`);
  const are = (number) => (dry_run ? "would be" : number === 1 ? "was" : "were");
  return [
    `${dry_run ? "Importing it would give" : "Done"}: ${parts.join(", ") || "nothing added or updated"}.`,
    hidden && `${counted(hidden, "item")} that the file lacks ${are(hidden)} hidden.`,
    shown_again && `${counted(shown_again, "item")} that mirroring had hidden ${are(shown_again)} shown again.`,
  ].filter(Boolean).join(" ");
}

export function summaryParts(summary, options) {
  const { kind, format, recipe, scale, histogram, types, ignored_columns, left_out, skipped, rejects } = summary;
  const { attributes = [] } = summary;
  const notes = [
    ...left_out.map((each) => each.count && `${counted(each.count, "row")} left out ${each.reason}.`),
    ...summary.assumptions.map((note) => withCode(withOptionLabels(note))),
    ignored_columns.length && unusedColumns(ignored_columns),
    kind === "items" && ignored_columns.length && !attributes.length && "To filter by them, set “Attributes” in the options to all, or name some.",
    skipped && `${counted(skipped, "bad row")} will be skipped.`,
    ...rejects.map(({ line, reason }) => withCode(`Line ${line}: ${withOptionLabels(reason)}`)),
  ].filter(Boolean);
  const bars = histogram.map(({ low, high, count }) => ({ label: low === high ? short(low) : `${short(low)}+`, value: count }));
  return [
    h("p", {}, "Read as ", h(recipe ? "strong" : "span", {}, format), recipe === "own" && ", by your own recipe", "."),
    figures(summary),
    catalogShare(summary),
    ...firstCards(summary),
    ...(summary.sample.length ? sample(summary, options) : []),
    ...(attributes.length ? attributesFound(summary) : []),
    scale && h("h3", {}, `The scale: ${scaleInWords(scale)}`),
    scale?.inferred && muted("This was worked out from the file. If people can give other ratings too, set “Scale” in the options."),
    bars.length && h("div", { class: "narrow" }, columns("How often each rating is given", bars, count)),
    types.length && h("div", { class: "narrow" }, table("Events by type", ["Type", "Events"], types.map((each) => [each.type, count(each.count)]))),
    notes.length && h("ul", { class: "notice notes" }, ...notes.map((note) => h("li", {}, note))),
  ];
}

function figures({ kind, rows, users, items, visible }) {
  if (kind === "items") return stats(["Items", count(items)], visible < items && ["For visitors to see", count(visible), `The file hides or deletes the other ${count(items - visible)}.`]);
  if (kind === "users") return stats(["Users", count(users)], rows > users && ["Rows", count(rows), "Of a user's rows, the last to fill a cell counts."]);
  return stats([kind === "events" ? "Events" : "Ratings", count(rows)], ["Users", count(users)], ["Items", count(items)]);
}

/** Traits come without examples, which would be somebody's. */
function attributesFound({ kind, attributes }) {
  const [title, headings] = kind === "users" ? ["Traits", ["Name", "Type"]] : ["Attributes", ["Name", "Type", "Example"]];
  const cells = ({ name, type, example }) => [name, type, example].slice(0, headings.length);
  return [
    h("h3", {}, title),
    kind === "users" && muted("An empty cell removes that trait from its user. Traits that the file has no column for stay."),
    table(`${title} that were found`, headings, attributes.map(cells)),
  ];
}

function unusedColumns(names) {
  if (names.length <= MANY_COLUMNS) return `Columns that are left out: ${names.join(", ")}.`;
  return h("details", {}, h("summary", {}, `${count(names.length)} columns are left out`), `${names.join(", ")}.`);
}

function catalogShare({ in_catalog, types }) {
  const all = types.reduce((sum, each) => sum + each.count, 0);
  if (in_catalog === null || !all) return null;
  const share = `Events whose item is in the catalogue: ${count(in_catalog)} of ${count(all)} (${percent(in_catalog / all)}).`;
  if (in_catalog / all >= FEW_IN_CATALOG) return h("p", {}, share);
  const advice = "Import your products first. If you have, check that both files give an item the same id. Events of unknown items are imported too, and those items have no title.";
  return h("p", { class: "notice" }, `${share} ${advice}`);
}

function firstCards({ cards, visible }) {
  if (!cards.length) return [];
  const card = (entry) => h("li", {}, cover(entry), h("strong", { dir: "auto" }, nameOf(entry)), h("small", { dir: "auto" }, detailsOf(entry)));
  return [
    h("h3", {}, cards.length < visible ? `The first ${cards.length} that visitors can see` : "What visitors can see"),
    cards.some(({ image_url }) => isSitePath(image_url)) && muted("Pictures that are paths on your shop's site are loaded only on its own pages."),
    h("ul", { class: "tiles products" }, ...cards.map(card)),
  ];
}

function sample(summary, options) {
  const { kind, headings, columns: labels, column_numbers: found, ignored_columns, sample: rows } = summary;
  const picker = isMapped(summary, options) ? mappedPickers(summary, options) : columnPickers(headings, found, options.useColumns);
  const fields = kind === "users" ? FIELDS.users : Object.keys(found);
  const shown = kind === "users" ? [...fields, "traits"] : fields;
  const missing = ignored_columns.length ? FIELDS[kind].filter((field) => !fields.includes(field)) : [];
  const cells = (values) => shown.map((field) => h("span", { class: field !== "traits" && "cell" }, values[field]));
  return [
    h("h3", {}, "The first rows"),
    muted("Check that each field comes from the right column."),
    table("The first rows", shown.map(fieldLabel), rows.map(cells)),
    // A fixed value goes before any column.
    h("div", { class: "pickers" }, ...fields.filter((field) => labels[field] !== "--set").map(picker)),
    missing.length && h("div", { class: "stack tight" }, h("small", {}, "Optional fields that were not found:"), h("div", { class: "pickers" }, ...missing.map(picker))),
  ];
}
