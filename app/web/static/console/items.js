// The catalogue: searching, editing, hiding and deleting items.

import { h, icon } from "../widget/dom.js";
import { detailsOf, nameOf } from "../widget/item.js";
import { get, getOrNull, send } from "./api.js";
import { audiencePanel } from "./audience.js";
import { askFirst } from "./dialog.js";
import { counted, quoted, visibleId } from "./format.js";
import { addressTrouble, editItem, setHidden } from "./item-editor.js";
import { itemLine, itemPath, itemScreenAddress } from "./item-lines.js";
import { action, badge, debounced, field, fill, idText, linkButton, muted, problem, row, toast } from "./parts.js";
import { atLeast } from "./roles.js";

const PAGE = 20;
const LARGEST_PAGE = 1_000;

/** Reads from the first item each time: an offset would skip or repeat items once one has been deleted, hidden or renamed. */
async function firstItems(search, wanted) {
  const items = [];
  let [offset, corrected] = [0, null];
  while (offset !== null && items.length < wanted) {
    const page = await get(`items?${new URLSearchParams({ ...search, n: Math.min(wanted - items.length, LARGEST_PAGE), offset })}`);
    items.push(...page.items);
    [offset, corrected] = [page.next_offset, page.corrected];
  }
  return { items, corrected, hasMore: offset !== null };
}

export async function itemsScreen({ argument, signal }) {
  if (argument) return itemPage(argument, signal);
  const list = h("ul", { class: "lines" });
  const found = h("p", { class: "muted small", role: "status" });
  const foot = h("div");
  const within = h("div", { class: "row", hidden: true });
  let [latest, group] = [null, null];

  async function showGroup(name) {
    group = name;
    [input.value, onlyHidden.checked, within.hidden] = ["", false, name === null];
    if (name !== null) fill(within, h("p", {}, "The members of the group ", h("strong", {}, idText(name))), action("Show all items", () => showGroup(null), { class: "small" }));
    await load();
    input.focus();
  }

  /** Shows a page more than the lines that are `kept`. */
  async function load(kept = []) {
    const search = { q: input.value.trim(), ...(onlyHidden.checked && { hidden: true }), ...(group !== null && { group }) };
    const mine = (latest = firstItems(search, kept.length + PAGE));
    let page;
    try {
      page = await mine;
    } catch (failure) {
      if (mine === latest) fill(foot, problem(failure, action("Try again", () => load(kept))));
      if (mine === latest && !kept.length) [list, found].forEach((stale) => fill(stale));
      return;
    }
    if (mine !== latest) return;
    const { items, corrected, hasMore } = page;
    const none = search.hidden ? "No hidden item was found." : search.q ? "No item matches that search." : search.group ? "The group has no members." : "There are no items yet.";
    const recount = () => (found.textContent = `${hasMore ? "The first " : ""}${counted(list.children.length, "item")}${corrected ? ` for ${quoted(corrected)}` : ""}`);
    const lines = items.map((item) => line(item, input, showGroup, () => (list.children.length ? recount() : load())));
    fill(list, ...lines);
    if (items.length) recount();
    else found.textContent = none;
    fill(
      foot,
      hasMore && action("Show more", () => load([...list.children])),
      !items.length && !search.q && !search.hidden && !search.group && atLeast("owner") && linkButton("Upload items", "#upload", "primary"),
    );
    const seen = new Set(kept.map(({ dataset }) => dataset.item));
    const firstNew = seen.size && lines.find(({ dataset }) => !seen.has(dataset.item));
    if (firstNew) (firstNew.querySelector("button") ?? firstNew).focus();
  }

  const input = h("input", { type: "search", "aria-label": "Search items", placeholder: "Words, id or barcode", maxlength: 256, oninput: debounced(load) });
  const onlyHidden = h("input", { type: "checkbox", onchange: () => load() });
  const search = row(h("div", { class: "field grow-wide" }, icon("search"), input), field("Only hidden items", onlyHidden));
  await load();
  return [
    muted("A hidden item is never asked about or recommended.", atLeast("owner") && " Changes apply at once, without retraining."),
    h("section", { class: "panel" }, search, within, found, list, foot),
  ];
}

async function itemPage(id, signal) {
  const item = await getOrNull(itemPath(id));
  const trail = h("p", {}, h("a", { href: "#items" }, "All items"), " / ", idText(id));
  if (!item) return [trail, problem("The catalogue has no such item. It may have been deleted.")];
  const line = itemLine(item, describe(item), item.hidden && badge("Hidden"));
  return [trail, h("section", { class: "panel" }, h("ul", { class: "lines" }, line)), atLeast("owner") && (await audiencePanel(item.item, signal))];
}

const describe = (item) => [item.title ? `Id ${visibleId(item.item)}` : "No title", detailsOf(item), ...placeOf(item)].filter(Boolean).join(" · ");

function placeOf({ group, series, volume }) {
  return [group !== null && `Group ${visibleId(group)}`, series !== null && (volume === null ? `${series}, with no volume` : `${series}, volume ${volume}`)];
}

function line(item, searchBox, showGroup, afterDeleting) {
  const name = nameOf(item);
  const control = (verb, work) => action(verb, work, { class: "small quiet", "aria-label": `${verb} ${name}` });

  function replace(saved, focused, news) {
    const next = line(saved, searchBox, showGroup, afterDeleting);
    element.replaceWith(next);
    next.querySelectorAll("button")[focused].focus();
    toast(`${nameOf(saved)} ${news}.`);
  }

  async function edit() {
    const saved = await editItem(item.item);
    if (!saved) return;
    replace(saved, 0, "is saved");
    const trouble = await addressTrouble(saved);
    if (trouble) toast(`${nameOf(saved)} is saved. ${trouble}`, "bad");
  }

  async function toggle() {
    replace(await setHidden(item.item, !item.hidden), 1, item.hidden ? "is shown again" : "is hidden");
  }

  async function remove() {
    const consequence =
      "Its title and details are lost, and no upload brings it back. Its ratings and events stay. To take it away for a while, hide it.";
    if (!(await askFirst(`Delete ${name}?`, consequence, "Delete", () => send("DELETE", itemPath(item.item))))) return;
    (element.nextElementSibling?.querySelector("button") ?? searchBox).focus();
    element.remove();
    afterDeleting();
    toast(`${name} is deleted.`);
  }

  const members = action("Its group", () => showGroup(item.group), { class: "small quiet", "aria-label": `List the group of ${name}` });
  const audience = h("a", { class: "button small quiet", href: itemScreenAddress(item.item), "aria-label": `Audience of ${name}` }, "Audience");
  const editing = atLeast("owner") ? [control("Edit", edit), control(item.hidden ? "Show" : "Hide", toggle), control("Delete", remove), audience] : [];
  const element = itemLine(
    item,
    describe(item),
    row(item.hidden && badge("Hidden"), item.group !== null && members, ...editing),
  );
  element.tabIndex = -1; // so that it can take the focus if it has no button
  element.dataset.item = item.item;
  element.classList.toggle("is-hidden", item.hidden);
  return element;
}
