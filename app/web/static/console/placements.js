// The list of placements, and one placement's report, form, preview and tag.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { askFirst, dropGuard, guardEdits } from "./dialog.js";
import { ifValid } from "./form-faults.js";
import { counted, quoted } from "./format.js";
import { action, badge, cardTable, form, linkButton, muted, panel, row, submit, toast } from "./parts.js";
import { loadCatalogue, purchaseTypeOf } from "./picker-sources.js";
import { loadTitles, settingsList, withoutLoneVariant } from "./placement-changes.js";
import { comparisonActions } from "./placement-decisions.js";
import { previewPanel } from "./placement-preview.js";
import { reportPanel } from "./placement-report.js";
import { savingForm } from "./placement-saving.js";
import { KINDS } from "./placement-settings.js";
import { tagPanel } from "./placement-tag.js";
import { atLeast } from "./roles.js";

const NEW = "+"; // no placement can have this name

export async function placementsScreen({ argument, signal, refresh }) {
  const { placements } = await get("admin/placements");
  const stored = placements.find(({ name }) => name === argument);
  if ((stored || argument === NEW) && atLeast("marketer")) return editor(stored, signal, refresh);
  if (stored) return readOnly(stored);
  const why = argument === NEW ? "Only marketers and owners can make a placement." : argument && `There is no placement ${quoted(argument)}. It may have been deleted.`;
  return [why && h("p", { class: "notice" }, why), overview(placements)];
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
    placements.length && cardTable("Placements", ["Name", "Access", "Shows", "Experiment"], placements.map(withoutLoneVariant).map(cells)),
    atLeast("marketer") && linkButton("New placement", `#placements/${NEW}`, "primary"),
  );
}

function trail(stored) {
  const history = stored && h("a", { href: `#changes/placement/${stored.name}` }, "History of changes");
  return h("div", { class: "row apart" }, h("p", {}, h("a", { href: "#placements" }, "All placements"), ` / ${stored?.name ?? "New"}`), history);
}

async function readOnly(stored) {
  const [report] = await Promise.all([get(`admin/placements/${stored.name}/report`), loadTitles(stored)]);
  const settings = panel("Settings", muted("Those that are not listed are as usual."), settingsList(withoutLoneVariant(stored)));
  return [trail(stored), reportPanel(stored, report), settings];
}

async function editor(stored, signal, refresh) {
  const [{ models }, { event_types: types }, report] = await Promise.all([get("admin/models"), get("admin/event-types"), stored && get(`admin/placements/${stored.name}/report`), loadCatalogue()]);
  const fields = savingForm({ stored, report, types, versions: models.map(({ version }) => version), refresh });
  const preview = previewPanel(fields, purchaseTypeOf(types));
  const notice = h("div");
  const isEdited = () => ifValid(fields.isEdited) ?? true;
  guardEdits(isEdited, signal);

  async function save() {
    const name = await fields.save();
    if (!name) return;
    toast(`“${name}” is saved.`);
    if (stored) await refresh();
    else leaveFor(`placements/${name}`);
  }

  function leaveFor(hash) {
    if (!notice.isConnected) return;
    dropGuard();
    location.hash = hash;
  }

  async function remove() {
    const consequence = "Pages that use it will show nothing in its place, and its reports are deleted.";
    if (await askFirst(`Delete “${stored.name}”?`, consequence, "Delete", () => send("DELETE", `admin/placements/${stored.name}`))) {
      leaveFor("placements");
    }
  }

  const buttons = row(submit("Save"), stored && action("Delete", remove, { class: "danger" }));
  const oninput = () => (notice.replaceChildren(), preview.update());
  const settings = form({ oninput, novalidate: true }, save, notice, fields.element, notice, buttons);
  return [
    trail(stored),
    stored && reportPanel(stored, report, comparisonActions(stored, isEdited, refresh)),
    h("div", { class: "pair editing" }, panel("Settings", settings), h("div", { class: "stack" }, preview.element)),
    stored && tagPanel(stored, preview.sample),
  ];
}
