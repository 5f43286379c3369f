// Changing one item. A write replaces the whole item, so each starts from what is stored at that moment.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { ask } from "./dialog.js";
import { field, muted } from "./parts.js";

const TEXTS = { title: "Title", subtitle: "Subtitle", url: "Link", image_url: "Image address" };

export const pathOf = (id) => `items/${encodeURIComponent(id)}`;

async function change(id, changes) {
  const { item, ...stored } = await get(pathOf(id));
  return send("PUT", pathOf(id), { ...stored, ...changes });
}

export const setHidden = (id, hidden) => change(id, { hidden });

/** Gives the saved item, or null. Only fields that were touched are changed. */
export async function editItem(id) {
  const item = await get(pathOf(id));
  const changes = {};
  const text = ([name, label]) => {
    const oninput = ({ target }) => (changes[name] = target.value.trim() || null);
    return field(label, h("input", { value: item[name], dir: "auto", oninput }));
  };
  const oninput = ({ target }) => (changes.categories = target.value.split("\n").map((name) => name.trim()).filter(Boolean));
  let saved = null;
  await ask({
    title: "Edit item",
    content: [
      muted(`Id ${id}`),
      ...Object.entries(TEXTS).map(text),
      field("Categories", h("textarea", { rows: 4, oninput }, item.categories.join("\n")), "One on each line."),
    ],
    verb: "Save",
    work: async () => (saved = await change(id, changes)),
  });
  return saved;
}
