// The list of placements, and one placement's report, form, preview and tag.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { counted } from "./format.js";
import { action, badge, form, linkButton, muted, panel, row, submit, table, toast } from "./parts.js";
import { KINDS, placementForm } from "./placement-form.js";
import { previewPanel } from "./placement-preview.js";
import { reportPanel } from "./placement-report.js";
import { tagPanel } from "./placement-tag.js";

const NEW = "+"; // no placement can have this name

export async function placementsScreen({ argument, refresh }) {
  const { placements } = await get("admin/placements");
  const stored = placements.find(({ name }) => name === argument);
  return stored || argument === NEW ? editor(stored, placements, refresh) : [overview(placements)];
}

function overview(placements) {
  const cells = ({ name, kind, public: isPublic, variants }) => [
    h("a", { href: `#placements/${name}` }, name),
    badge(isPublic ? "Public" : "Key only", isPublic ? "good" : ""),
    KINDS[kind],
    variants.length > 1 ? counted(variants.length, "variant") : "None",
  ];
  return panel(
    placements.length ? "Your placements" : "No placements yet",
    muted("A placement is a named list, such as “home” or “cart”. Put it on a page with one tag, and see what it earns."),
    placements.length && h("div", { class: "cards" }, table("Placements", ["Name", "Access", "Kind", "Experiment"], placements.map(cells))),
    linkButton("New placement", `#placements/${NEW}`, "primary"),
  );
}

async function editor(stored, all, refresh) {
  const { models } = await get("admin/models");
  const fields = placementForm(stored, models.map(({ version }) => version));
  const preview = previewPanel(fields.read);
  const notice = h("div");

  async function save() {
    const placement = fields.read();
    if (!stored && all.some(({ name }) => name === placement.name)) throw `There is a placement “${placement.name}” already.`;
    await send("PUT", `admin/placements/${placement.name}`, placement);
    toast(`“${placement.name}” is saved.`);
    if (stored) await refresh();
    else location.hash = `placements/${placement.name}`;
  }

  async function remove() {
    const consequence = "Pages that use it will show nothing in its place, and its reports are deleted.";
    if (await askFirst(`Delete “${stored.name}”?`, consequence, "Delete", () => send("DELETE", `admin/placements/${stored.name}`))) {
      location.hash = "placements";
    }
  }

  const buttons = row(submit("Save"), stored && action("Delete", remove, { class: "danger" }));
  const settings = form({ oninput: preview.update }, save, notice, ...fields.elements, notice, buttons);
  return [
    h("p", {}, h("a", { href: "#placements" }, "All placements"), ` / ${stored?.name ?? "New"}`),
    stored && (await reportPanel(stored, refresh)),
    h("div", { class: "pair editing" }, panel("Settings", settings), h("div", { class: "stack" }, preview.element, stored && tagPanel(stored, preview.sample))),
  ];
}
