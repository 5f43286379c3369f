// What a person may say about a file. The server's messages name these as the command's flags.

import { h } from "../widget/dom.js";
import { field, form, select, submit } from "./parts.js";

const AUTOMATIC = ["", "Automatic"];
const OPTIONS = {
  separator: {
    label: "Separator",
    choices: [AUTOMATIC, ["comma", "Comma"], ["semicolon", "Semicolon"], ["tab", "Tab"], ["pipe", "Pipe"], ["space", "Space"], ["::", "::"]],
  },
  header: {
    label: "First row",
    choices: [AUTOMATIC, ["true", "Names the columns"], ["false", "Is data"]],
    read: (text) => (text ? text === "true" : null),
  },
  encoding: {
    label: "Encoding",
    suggestions: ["utf-8", "cp1252", "latin-1", "utf-16"],
    hint: "UTF-8 unless given. Excel on Windows often saves cp1252.",
    read: (text) => text || "utf-8",
  },
  columns: { label: "Columns", hint: "By name or number, such as item=sku, or all in order, with - to leave one out." },
  attributes: {
    label: "Attributes",
    only: ["items"],
    suggestions: ["all"],
    hint: "Further columns to keep for filters and rules: all, or headings such as price,stock.",
  },
  sheet: { label: "Sheet", hint: "The name of a workbook's sheet." },
  type: {
    label: "Type",
    only: ["events"],
    suggestions: ["view", "cart", "purchase"],
    hint: "For rows that name no type. It is view unless given.",
  },
  scale: {
    label: "Scale",
    only: ["ratings"],
    suggestions: ["1:5:1", "0.5:5:0.5", "1:10:1", "0:1:1", "0:100"],
    hint: "Lowest:highest:step, such as 1:5:1. It replaces the stored scale.",
  },
  not_rated: {
    label: "Not rated",
    only: ["ratings"],
    hint: 'Values that mean no rating, with ; between them: 0; N/A. Write "" for an empty cell.',
    read: (text) => text.split(";").map((value) => value.trim()).filter(Boolean).map((value) => (value === '""' ? "" : value)),
  },
  rating_words: { label: "Rating words", only: ["ratings"], hint: "The value of each word, such as like=1,dislike=0." },
  date_order: {
    label: "Date order",
    only: ["ratings", "events"],
    choices: [AUTOMATIC, ["day-first", "Day first: 31/01/2025"], ["month-first", "Month first: 01/31/2025"]],
  },
  time_unit: {
    label: "Time unit",
    only: ["ratings", "events"],
    choices: [AUTOMATIC, ["s", "Seconds"], ["ms", "Milliseconds"], ["us", "Microseconds"], ["ns", "Nanoseconds"]],
  },
  keep_rounded_ids: { label: "Keep rounded ids", isTick: true, hint: "Takes ids such as 9.78031E+12 as they are written." },
  skip_bad_rows: { label: "Skip bad rows", isTick: true, hint: "You can download them afterwards." },
};
// What stands in quotes is the file's own text, so it is passed over.
const QUOTATION_OR_FLAG = /(?<!\S)(?:'[^']*'|--(?:no-)?([a-z-]+))/g;

const optionOf = (flag) => flag.replaceAll("-", "_");

export function inWords(message) {
  return message.replace(QUOTATION_OR_FLAG, (whole, flag = "") => {
    if (whole === "--no-header") return "“First row” as “Is data”";
    return Object.hasOwn(OPTIONS, optionOf(flag)) ? `“${OPTIONS[optionOf(flag)].label}”` : whole;
  });
}

function entry({ label, hint, choices, suggestions, isTick }) {
  const control = choices ? select(choices, "") : h("input", { type: isTick ? "checkbox" : "text", autocapitalize: "off" });
  const element = field(label, control, hint);
  if (suggestions) {
    element.append(h("datalist", { id: `${control.id}-list` }, ...suggestions.map((value) => h("option", { value }))));
    control.setAttribute("list", `${control.id}-list`);
  }
  return { control, element };
}

export function optionsForm(kind, readAgain) {
  const entries = Object.entries(OPTIONS)
    .filter(([, { only = [kind] }]) => only.includes(kind))
    .map(([name, option]) => ({ name, ...option, ...entry(option) }));
  const notice = h("div");
  const grid = h("div", { class: "fields" }, ...entries.map(({ element }) => element));
  const element = h(
    "details",
    { class: "panel" },
    h("summary", {}, "Options for reading the file"),
    form({}, readAgain, notice, grid, notice, submit("Read again")),
  );
  const valueOf = ({ control, isTick, read = (text) => text || null }) => (isTick ? control.checked : read(control.value.trim()));
  return {
    element,
    values: () => Object.fromEntries(entries.map((each) => [each.name, valueOf(each)])),

    /** Marks the options that an error advises, and puts them first. */
    pointAt(names) {
      for (const each of entries) each.element.classList.toggle("named", names.includes(each.name));
      grid.prepend(...grid.querySelectorAll(".named"));
    },

    useColumns(columns) {
      entries.find(({ name }) => name === "columns").control.value = columns;
      element.open = true;
      element.dispatchEvent(new Event("input"));
    },
  };
}
