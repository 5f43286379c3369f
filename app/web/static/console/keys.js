// The keys of the team and of the site's servers: making, listing and removing them.

import { h } from "../widget/dom.js";
import { get, send, signOut } from "./api.js";
import { askFirst } from "./dialog.js";
import { ago, dayName, listed, moment, quoted } from "./format.js";
import { numberInput, numberOf } from "./numbers.js";
import { action, badge, cardTable, copyButton, field, fill, form, idText, muted, newId, panel, submit, toast, withCode } from "./parts.js";
import { ROLES, roleLabel, signedIn } from "./roles.js";

const MOST_DAYS = 3_650;

export async function keysScreen() {
  const [made, list] = [h("div"), h("div")];
  let madeId;

  async function load() {
    fill(list, listPanel(await get("admin/keys"), removed));
  }

  async function added(key) {
    madeId = key.id;
    fill(made, newKeyPanel(key));
    made.querySelector("button").focus();
    await load();
  }

  async function removed({ id }) {
    if (id === madeId) fill(made);
    await load();
    list.querySelector("h2").focus();
  }

  await load();
  return [muted("Give each person and each server a key of their own. The log of changes then says who did what, and one key can be removed without the others."), made, list, addingPanel(added)];
}

function listPanel({ keys, environment }, removed) {
  const isOwn = ({ id }) => id === signedIn().id;

  async function remove(key) {
    const consequence = isOwn(key)
      ? "This is the key that you are signed in with. You will be signed out, and will need another key to come back."
      : "Whoever uses it is refused from then on. It cannot be brought back.";
    if (!(await askFirst(`Remove the key ${quoted(key.name)}?`, consequence, "Remove", () => send("DELETE", `admin/keys/${key.id}`)))) return;
    if (isOwn(key)) return signOut();
    toast(`The key ${quoted(key.name)} is removed.`);
    await removed(key);
  }

  const cells = (key) => [
    h("span", {}, idText(key.name), " ", isOwn(key) && badge("You", "good")),
    roleLabel(key.role),
    dayName(key.created_at, "numeric"),
    key.last_used_at ? ago(key.last_used_at) : "Never",
    key.expired ? badge("Expired", "bad") : key.expires_at ? moment(key.expires_at) : "Never",
    action("Remove", () => remove(key), { class: "small", "aria-label": `Remove the key ${key.name}` }),
  ];
  const settings = listed(environment.map((name) => `\`${name}\``));
  return panel(
    "All keys",
    keys.length ? cardTable("Keys", ["Name", "Role", "Made", "Last used", "Expires", "Action"], keys.map(cells)) : muted("None has been made yet."),
    environment.length && h("small", {}, withCode(`The server also accepts what is set in ${settings}. Such a key is changed or removed in the server's settings.`)),
  );
}

function addingPanel(added) {
  const name = h("input", { required: true, maxlength: 64, autocomplete: "off", dir: "auto" });
  const days = numberInput("", { min: 1, max: MOST_DAYS, isWhole: true, isOptional: true });
  const choice = ([value, { label, about }]) => field(label, h("input", { type: "radio", name: "role", value, checked: value === "viewer" }), about);
  const roles = h("fieldset", { class: "stack tight" }, h("legend", {}, "Role"), ...Object.entries(ROLES).map(choice));
  const notice = h("div");

  async function add() {
    const key = await send("POST", "admin/keys", { name: name.value.trim(), role: roles.querySelector(":checked").value, days: numberOf(days) ?? undefined });
    adding.reset();
    await added(key);
  }

  const fields = h("div", { class: "fields" }, field("Name", name, "Whose it is, such as Ann or shop-server."), field("Days until it expires", days, "If it is empty, it never does."));
  const adding = form({}, add, notice, fields, roles, notice, submit("Make the key"));
  return panel("Make a key", adding);
}

function newKeyPanel({ name, key }) {
  const code = h("pre", {}, key);
  const warning = h("p", { class: "notice", id: newId() }, "Copy it now, and hand it over safely. It will not be shown again.");
  const copy = copyButton("key", code);
  copy.setAttribute("aria-describedby", warning.id);
  return panel(`The new key ${quoted(name)}`, warning, code, copy);
}
