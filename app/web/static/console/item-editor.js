// Changing one item. Only what was touched is sent, so a feed's or a colleague's changes stay.

import { h, isSitePath, webAddress } from "../widget/dom.js";
import { get, send } from "./api.js";
import { attributeEditor, linesIn } from "./attribute-editor.js";
import { ask, unlessLeft } from "./dialog.js";
import { visibleId } from "./format.js";
import { itemPath } from "./item-lines.js";
import { numberInput, numberOf } from "./numbers.js";
import { field, muted } from "./parts.js";

const TEXTS = { title: "Title", subtitle: "Subtitle", url: "Link", image_url: "Image address" };
const UNUSABLE = {
  url: "The questionnaire will not link to this address, as it does not begin with https://, http:// or a single /.",
  image_url: "Foretaste will not show this image, as its address does not begin with https://, http:// or a single /.",
};

// An unusable address is saved all the same, since the shop's own site may read it from the API.
const warningOf = (name, value) => (value && !webAddress(value) && !isSitePath(value) && UNUSABLE[name]) || "";

/** What is wrong with an item's addresses, if anything. Tries to load its image. */
export async function addressTrouble({ url, image_url }) {
  const warnings = [warningOf("url", url), warningOf("image_url", image_url)];
  if (webAddress(image_url)) {
    const image = h("img", { referrerpolicy: "no-referrer", src: image_url });
    await image.decode().catch(() => warnings.push("No image could be loaded from its image address."));
  }
  return warnings.filter(Boolean).join(" ");
}

const change = (id, changes) => send("PATCH", itemPath(id), changes);

export const setHidden = (id, hidden) => change(id, { hidden });

/** Gives the saved item, or null. Only fields that were touched are changed. */
export async function editItem(id) {
  const item = await unlessLeft(get(itemPath(id)));
  if (!item) return null;
  const changes = {};
  const text = ([name, label]) => {
    const warning = h("small", { class: "warning", "aria-live": "polite" }, warningOf(name, item[name]));
    const oninput = ({ target }) => {
      changes[name] = target.value.trim() || null;
      warning.textContent = warningOf(name, changes[name]);
    };
    const entry = field(label, h("input", { value: item[name], dir: "auto", oninput }));
    if (name in UNUSABLE) entry.append(warning);
    return entry;
  };
  const oninput = ({ target }) => (changes.categories = linesIn(target.value));
  const describe = ({ target }) => (changes.description = target.value.trim() || null);
  const volume = numberInput(item.volume ?? "", { isOptional: true });
  const placed = h("div", { class: "form-row plain" }, text(["group", "Group"]), text(["series", "Series"]), field("Volume", volume));
  const before = volume.value;
  const attributes = attributeEditor(item.attributes);
  let saved = null;
  await ask({
    title: "Edit item",
    content: [
      muted(`Id ${visibleId(id)}`),
      ...Object.entries(TEXTS).map(text),
      field("Categories", h("textarea", { rows: 4, oninput }, item.categories.join("\n")), "One on each line."),
      field("Description", h("textarea", { rows: 4, dir: "auto", oninput: describe }, item.description ?? "")),
      placed,
      muted("Items with one group are one product, such as its sizes or editions. A series is offered in the order of its volumes."),
      attributes.element,
    ],
    verb: "Save",
    work: async () => (saved = await change(id, { ...changes, ...(volume.value !== before && { volume: numberOf(volume) }), attributes: attributes.changes() })),
  });
  return saved;
}
