// Choosing each field's column. Columns are written by number, since a heading may hold any character.

import { h } from "../widget/dom.js";
import { fieldLabel } from "./format.js";
import { select } from "./parts.js";

export const FIELDS = {
  ratings: ["user", "item", "rating", "timestamp"],
  events: ["user", "item", "type", "timestamp", "value", "id", "recommendation", "order"],
  items: ["item", "title", "subtitle", "url", "image_url", "categories", "description", "group", "series", "volume"],
  users: ["user"],
};
// These can be set to "None", since a column of that name may well mean something else.
const MAY_BE_NONE = ["type", "value", "id", "recommendation", "order", "description"];

const written = (numbers = []) => numbers.map((number) => `#${number}`).join("+");
const parts = (column) => column.split("+").filter((part) => part.startsWith("#"));

/** What pickers wrote into the option "Columns", in the form of a summary's `column_numbers`. */
export function pickedIn(text) {
  const picks = [...(text ?? "").matchAll(/(?:^|,)(\w+)=(#\d+(?:\+#\d+)*)(?=,|$)/g)];
  return Object.fromEntries(picks.map(([, field, column]) => [field, column.match(/\d+/g).map(Number)]));
}

const withName = (field, control) => h("div", { class: "picker" }, fieldLabel(field), control);

function labelsOf(headings) {
  const isRepeated = (heading) => headings.indexOf(heading) !== headings.lastIndexOf(heading);
  return headings.map((heading, index) => (isRepeated(heading) ? `${heading} (column ${index + 1})` : heading));
}

/** The FIELD=COLUMN parts of the option "Columns", by field. A part that holds a comma is quoted whole. */
function namedIn(text) {
  const named = (text.match(/(?:"[^"]*"|[^,])+/g) ?? []).map((part) => [part.match(/^[\s"]*(\w+)\s*=/)?.[1].toLowerCase(), part.trim()]);
  return Object.fromEntries(named.filter(([field]) => field));
}

/** Whether fields are made by a recipe or a path into objects, for which a column's number cannot stand. */
export const isMapped = ({ recipe }, options) => Boolean(recipe) || /\w(\.|\[\])/.test(options.columns());

/** As `columnPickers`, for such a file. Only what is picked is written, so the other fields are made as before. */
export function mappedPickers({ headings, columns, recipe }, options) {
  const named = namedIn(options.columns());
  const offered = labelsOf(headings).map((label, index) => [written([index + 1]), label]);

  function choose(field, part) {
    const chosen = { ...namedIn(options.columns()), [field]: part };
    options.useColumns(Object.values(chosen).filter(Boolean).join(","), recipe);
  }

  return function picker(field) {
    const own = [MAY_BE_NONE.includes(field) && ["-", "None"], ...offered].filter(Boolean).map(([column, label]) => [`${field}=${column}`, label]);
    const isTyped = named[field] && !own.some(([part]) => part === named[field]);
    const choices = [
      ["", !named[field] && columns[field] ? `Automatic: ${columns[field]}` : "Automatic"],
      isTyped && [named[field], columns[field] ?? named[field]],
      ...own,
    ].filter(Boolean);
    const onchange = ({ target }) => choose(field, target.value);
    return withName(field, select(choices, named[field] ?? "", { "aria-label": `Column for ${field}`, onchange }));
  };
}

/** Gives a function that makes a field's picker. Taking another field's column swaps the two. */
export function columnPickers(headings, found, useColumns) {
  const chosen = Object.fromEntries(Object.entries(found).map(([field, numbers]) => [field, written(numbers)]));
  const controls = {};
  const labels = labelsOf(headings);

  function choose(field, column) {
    const freed = parts(chosen[field] ?? "").filter((part) => !parts(column).includes(part));
    for (const [other, control] of Object.entries(controls)) {
      const isTaken = other !== field && parts(control.value).some((part) => parts(column).includes(part));
      if (isTaken) chosen[other] = control.value = freed.shift() ?? "";
    }
    chosen[field] = column;
    useColumns(Object.entries(chosen).filter(([, each]) => each).map((pair) => pair.join("=")).join(","));
  }

  return function picker(field) {
    const numbers = found[field] ?? [];
    const choices = [
      ["", "Automatic"],
      MAY_BE_NONE.includes(field) && ["-", "None"],
      numbers.length > 1 && [written(numbers), numbers.map((number) => labels[number - 1]).join(" and ")],
      ...labels.map((label, index) => [written([index + 1]), label]),
    ].filter(Boolean);
    const onchange = ({ target }) => choose(field, target.value);
    controls[field] = select(choices, written(numbers), { "aria-label": `Column for ${field}`, onchange });
    return withName(field, controls[field]);
  };
}
