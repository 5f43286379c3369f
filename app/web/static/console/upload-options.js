// What a person may say about a file. The server's messages name these as the command's flags.

import { h } from "../widget/dom.js";
import { field, form, select, signalInput, submit, toast } from "./parts.js";

const AUTOMATIC = ["", "Automatic"];
const PLATFORMS = [
  ["shopify", "Shopify", "items", "events"],
  ["woocommerce", "WooCommerce", "items"],
  ["magento", "Magento", "items"],
  ["google", "Google Merchant feed", "items"],
  ["ga4", "Google Analytics 4", "events"],
  ["segment", "Segment or RudderStack", "events"],
  ["snowplow", "Snowplow", "events"],
  ["gorse", "Gorse", "items", "events"],
];
const SEPARATORS = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space" };
const LARGEST_RECIPE = 40_000; // bytes; the server takes 10,000 characters

/** The button that confirms a mirror that was held back. */
export const FORCE = "Import and hide missing items";

const listIn = (text) => text.split(";").map((value) => value.trim()).filter(Boolean);

// `read` makes an option's value of its control's text, and `write` does the reverse. `hints` are by the kind of file.
const OPTIONS = {
  format: {
    label: "Format",
    choices: [AUTOMATIC, ...PLATFORMS, ["none", "None: a plain table"]],
    hint: "The platform that the file was exported from.",
  },
  separator: {
    label: "Separator",
    choices: [AUTOMATIC, ["comma", "Comma"], ["semicolon", "Semicolon"], ["tab", "Tab"], ["pipe", "Pipe"], ["space", "Space"], ["::", "::"]],
    write: (mark) => SEPARATORS[mark] ?? mark,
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
  columns: {
    label: "Columns",
    hint: "By name or number, such as item=sku, or all in order, with - to leave one out.",
    hints: { users: "The user's column, by name or number, such as user=customer." },
  },
  set: {
    label: "Fixed values",
    hint: "A field and its value for all rows, such as user=ann. Put ; between several.",
    hints: { items: "A field and its value for all rows, such as categories=Tea. Put ; between several." },
    read: listIn,
    write: (pairs) => pairs.join("; "),
  },
  attributes: {
    label: "Attributes",
    only: ["items", "users"],
    suggestions: ["all"],
    hint: "Further columns to keep for filters and rules: all, or headings such as price,stock.",
    hints: { users: "The columns to keep as traits, such as country,age. All are kept unless you name some." },
  },
  attribute_types: {
    label: "Attribute types",
    only: ["items", "users"],
    hint: "Such as stock=number,added=time. A type is number, boolean, time, list or text.",
    hints: { users: "Of traits, such as age=number,zip=text. A type is number, boolean, time, list or text." },
  },
  decimal: { label: "Decimal mark", choices: [AUTOMATIC, ["point", "Point: 1,234.5"], ["comma", "Comma: 1.234,5"]] },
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
    read: (text) => listIn(text).map((value) => (value === '""' ? "" : value)),
  },
  rating_words: { label: "Rating words", only: ["ratings"], hint: "The value of each word, such as like=1,dislike=0." },
  date_order: {
    label: "Date order",
    choices: [AUTOMATIC, ["day-first", "Day first: 31/01/2025"], ["month-first", "Month first: 01/31/2025"]],
  },
  time_unit: {
    label: "Time unit",
    only: ["ratings", "events"],
    choices: [AUTOMATIC, ["s", "Seconds"], ["ms", "Milliseconds"], ["us", "Microseconds"], ["ns", "Nanoseconds"]],
  },
  recipe: { label: "Own recipe", only: ["items", "events"], isRecipe: true, hint: "The text of a TOML file. It takes the place of “Format”." },
  source: { label: "Source", only: ["items"], hint: "A name for where the items come from. All files without one count as one source." },
  mirror: { label: "Mirror", only: ["items"], isTick: true, hint: "Hides the items that the source once brought and this file lacks." },
  restore_deleted: { label: "Restore deleted items", only: ["items"], isTick: true, hint: "Brings back the deleted items that the file has." },
  keep_rounded_ids: { label: "Keep rounded ids", isTick: true, hint: "Takes ids such as 9.78031E+12 as they are written." },
  skip_bad_rows: { label: "Skip bad rows", isTick: true, hint: "You can download them afterwards." },
};
// What looks like a flag inside a quotation is the file's own text.
const QUOTATION_OR_FLAG = /(?<!\S)(?:'[^']*'|--(?:no-)?([a-z-]+))/g;

const optionOf = (flag) => flag.replaceAll("-", "_");

/** A message of the server's, with the labels of the form's options in place of the command's flags. */
export function withOptionLabels(message) {
  return message.replace(QUOTATION_OR_FLAG, (whole, flag = "") => {
    if (whole === "--no-header") return "“First row” as “Is data”";
    if (whole === "--force") return `“${FORCE}”`;
    return Object.hasOwn(OPTIONS, optionOf(flag)) ? `“${OPTIONS[optionOf(flag)].label}”` : whole;
  });
}

function recipeChooser(control) {
  async function onchange() {
    const [file] = input.files;
    input.value = ""; // so that it can be chosen again once it is corrected
    if (!file) return;
    if (file.size > LARGEST_RECIPE) return toast(`${file.name} is too large to be a recipe.`, "bad");
    control.value = await file.text();
    signalInput(control);
  }
  const input = h("input", { type: "file", class: "unseen", accept: ".toml,text/plain", onchange, oninput: (event) => event.stopPropagation() });
  return h("label", { class: "button small" }, "Choose a recipe's file", input);
}

function controlOf({ choices, isTick, isRecipe, write = String }, kind, given) {
  const text = given === undefined ? "" : write(given);
  if (isTick) return h("input", { type: "checkbox", checked: Boolean(given) });
  if (isRecipe) return h("textarea", { rows: 2, spellcheck: "false", autocapitalize: "off" }, text);
  if (!choices) return h("input", { type: "text", autocapitalize: "off", value: text });
  const offered = choices.filter(([, , ...kinds]) => !kinds.length || kinds.includes(kind));
  return select(offered.some(([value]) => value === text) ? offered : [...offered, [text, text]], text);
}

function entry(option, kind, given) {
  const { label, hint, hints = {}, suggestions, isTick, isRecipe, read = (text) => text || null } = option;
  const control = controlOf(option, kind, given);
  const element = field(label, control, hints[kind] ?? hint);
  if (suggestions) suggest(control, suggestions);
  if (isRecipe) element.append(recipeChooser(control));
  return { control, element, value: () => (isTick ? control.checked : read(control.value.trim())) };
}

/** Adds suggestions to a control that is already in a `field`. */
export function suggest(control, values) {
  control.after(h("datalist", { id: `${control.id}-list` }, ...values.map((value) => h("option", { value }))));
  control.setAttribute("list", `${control.id}-list`);
}

/** The controls for a kind of file, filled in with the options that are `given`. */
export function optionFields(kind, given = {}, without = []) {
  const entries = Object.entries(OPTIONS)
    .filter(([name, { only = [kind] }]) => only.includes(kind) && !without.includes(name))
    .map(([name, option]) => ({ name, ...entry(option, kind, given[name]) }));
  const grid = h("div", { class: "fields" }, ...entries.map(({ element }) => element));
  const values = () => Object.fromEntries(entries.map(({ name, value }) => [name, value()]));
  const first = values();
  return {
    grid,
    values,
    changes: () => Object.fromEntries(Object.entries(values()).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(first[name]))),
    control: (wanted) => entries.find(({ name }) => name === wanted).control,

    /** Marks the options that an error advises, and puts them first. */
    pointAt(names) {
      for (const each of entries) each.element.classList.toggle("named", names.includes(each.name));
      grid.prepend(...grid.querySelectorAll(".named"));
    },
  };
}

export function optionsForm(kind, readAgain) {
  const { grid, values, control, pointAt } = optionFields(kind);
  const notice = h("div");
  const element = h(
    "details",
    { class: "panel" },
    h("summary", {}, "Options for reading the file"),
    form({}, readAgain, notice, grid, notice, submit("Read again")),
  );
  return {
    element,
    values,
    pointAt,
    columns: () => control("columns").value,

    /** Once columns are named, the server no longer detects the format. So the `recipe` that it found is chosen too. */
    useColumns(columns, recipe) {
      control("columns").value = columns;
      if (recipe && recipe !== "own") control("format").value = recipe;
      element.open = true;
      element.dispatchEvent(new Event("input"));
    },
  };
}
