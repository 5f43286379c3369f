// A user's traits. Only what was touched is sent, so what their site has told meanwhile stays.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { TRAIT_WORDS, attributeEditor } from "./attribute-editor.js";
import { ask } from "./dialog.js";
import { visibleId } from "./format.js";
import { action, idText, muted, panel, table, toast } from "./parts.js";
import { userPath } from "./user-removal.js";

const inWords = (value) => (typeof value === "boolean" ? (value ? "Yes" : "No") : [value].flat().join(", "));

/** `saved` is called afterwards. */
export function traitsPanel({ user, traits, merged_into }, saved) {
  async function edit() {
    const editor = attributeEditor(traits, TRAIT_WORDS);
    const work = () => send("PATCH", `${userPath(user)}/traits`, editor.changes());
    if (!(await ask({ title: `Edit the traits of user ${visibleId(merged_into ?? user)}`, content: [editor.element], verb: "Save", work }))) return;
    toast("The traits are saved.");
    await saved();
  }

  const rows = Object.entries(traits).map(([name, value]) => [idText(name), h("bdi", {}, inWords(value))]);
  return panel(
    "Their traits",
    muted(rows.length ? "Lists use only " : "None are stored. A trait is a fact such as their country. Lists use only ", h("a", { href: "#learned" }, "the traits that helped in training"), "."),
    rows.length && h("div", { class: "narrow traits" }, table("Stored traits", ["Name", "Value"], rows)),
    action("Edit traits", edit),
  );
}
