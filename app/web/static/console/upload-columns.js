// Choosing each field's column. Columns are written by number, since a heading may hold any character.

import { h } from "../widget/dom.js";
import { select } from "./parts.js";

export const FIELDS = {
  ratings: ["user", "item", "rating", "timestamp"],
  events: ["user", "item", "type", "timestamp", "value", "id", "recommendation", "order"],
  items: ["item", "title", "subtitle", "url", "image_url", "categories", "description", "group", "series", "volume"],
};
// A log's column of one of these names may well mean something else.
const MAY_BE_NONE = ["type", "value", "id", "recommendation", "order", "description"];

export const fieldName = (field) => field[0].toUpperCase() + field.slice(1).replace("_", " ");

const written = (numbers = []) => numbers.map((number) => `#${number}`).join("+");
const parts = (column) => column.split("+").filter((part) => part.startsWith("#"));

/** What pickers wrote into the option "Columns", in the form of a summary's `column_numbers`. */
export function pickedIn(text) {
  const picks = [...(text ?? "").matchAll(/(?:^|,)(\w+)=(#\d+(?:\+#\d+)*)(?=,|$)/g)];
  return Object.fromEntries(picks.map(([, field, column]) => [field, column.match(/\d+/g).map(Number)]));
}

/** Gives a function that makes a field's picker. Taking another field's column swaps the two. */
export function columnPickers(headings, found, useColumns) {
  const chosen = Object.fromEntries(Object.entries(found).map(([field, numbers]) => [field, written(numbers)]));
  const controls = {};
  const isRepeated = (heading) => headings.indexOf(heading) !== headings.lastIndexOf(heading);
  const labels = headings.map((heading, index) => (isRepeated(heading) ? `${heading} (column ${index + 1})` : heading));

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
    return h("div", { class: "picker" }, fieldName(field), controls[field]);
  };
}
