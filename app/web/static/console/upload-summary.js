// What an import understood from a file.

import { h } from "../widget/dom.js";
import { columns } from "./charts.js";
import { count, counted, scaleInWords, short } from "./format.js";
import { muted, stats, table, withCode } from "./parts.js";
import { columnPickers, fieldName, FIELDS } from "./upload-columns.js";
import { inWords } from "./upload-options.js";

const CHANGES = {
  added: "added",
  updated: "updated",
  deleted: "deleted",
  unchanged: "left unchanged",
};
const WHY_STALE = {
  ratings: "left out as out of date, or an erased user's",
  events: "left out as an erased user's",
  items: "left out",
};

export function changesOf({ kind, counts, deleted_earlier, dry_run }) {
  const gone = Math.min(deleted_earlier, counts.stale);
  const stored = Object.entries(CHANGES).map(([name, verb]) => [counts[name], verb]);
  const all = [...stored, [gone, "left out as deleted earlier"], [counts.stale - gone, WHY_STALE[kind]]];
  const parts = all.filter(([number]) => number).map(([number, verb]) => `${count(number)} ${verb}`);
  return `${dry_run ? "Importing it would give" : "Done"}: ${parts.join(", ")}.`;
}

export function understood(summary, useColumns) {
  const { kind, format, rows, users, items, scale, histogram, types, ignored_columns, not_rated, no_user, skipped, rejects } = summary;
  const { attributes = [] } = summary;
  const notes = [
    ...summary.assumptions.map((note) => withCode(inWords(note))),
    ignored_columns.length && `Columns that are left out: ${ignored_columns.join(", ")}.`,
    kind === "items" && ignored_columns.length && !attributes.length && "To filter by them, set “Attributes” in the options to all, or name some.",
    not_rated && `${counted(not_rated, "row")} left out as not rated.`,
    no_user && `${counted(no_user, "row")} left out for having no user.`,
    skipped && `${counted(skipped, "bad row")} will be skipped.`,
    ...rejects.map(({ line, reason }) => withCode(`Line ${line}: ${inWords(reason)}`)),
  ].filter(Boolean);
  const bars = histogram.map(({ low, high, count }) => ({ label: low === high ? short(low) : `${short(low)}+`, value: count }));
  return [
    users === null ? stats(["Items", count(items)]) : stats([kind === "events" ? "Events" : "Ratings", count(rows)], ["Users", count(users)], ["Items", count(items)]),
    h("h3", {}, "The first rows"),
    muted(`Read as ${format}. Check that each field comes from the right column.`),
    ...sample(summary, useColumns),
    attributes.length && h("h3", {}, "Attributes"),
    attributes.length && table("Attributes that were found", ["Name", "Type", "Example"], attributes.map(({ name, type, example }) => [name, type, example])),
    scale && h("h3", {}, `The scale: ${scaleInWords(scale)}`),
    scale?.inferred && muted("This was worked out from the file. If people can give other ratings too, set “Scale” in the options."),
    bars.length && h("div", { class: "narrow" }, columns("How often each rating is given", bars, count)),
    types.length && h("div", { class: "narrow" }, table("Events by type", ["Type", "Events"], types.map((each) => [each.type, count(each.count)]))),
    notes.length && h("ul", { class: "notice notes" }, ...notes.map((note) => h("li", {}, note))),
  ];
}

function sample({ kind, headings, column_numbers: found, ignored_columns, sample: rows }, useColumns) {
  const picker = columnPickers(headings, found, useColumns);
  const fields = Object.keys(found);
  const missing = ignored_columns.length ? FIELDS[kind].filter((field) => !(field in found)) : [];
  return [
    table("The first rows", fields.map(fieldName), rows.map((values) => fields.map((field) => values[field]))),
    h("div", { class: "pickers" }, ...fields.map(picker)),
    missing.length && h("div", { class: "stack tight" }, h("small", {}, "Optional fields that were not found:"), h("div", { class: "pickers" }, ...missing.map(picker))),
  ];
}
