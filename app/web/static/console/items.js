// The catalogue: searching, editing, hiding and deleting items.

import { h, icon } from "../widget/dom.js";
import { detailsOf, nameOf } from "../widget/item.js";
import { get, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { counted } from "./format.js";
import { editItem, pathOf, setHidden } from "./item-editor.js";
import { action, badge, field, fill, itemLine, linkButton, muted, problem, row, toast } from "./parts.js";

const PAGE = 20;
const PAUSE_MS = 200;

export async function itemsScreen() {
  const list = h("ul", { class: "lines" });
  const found = h("p", { class: "muted small", role: "status" });
  const foot = h("div");
  let timer, latest;

  async function load(offset = 0) {
    const q = input.value.trim();
    const mine = (latest = get(`items?${new URLSearchParams({ q, n: PAGE, offset, ...(onlyHidden.checked && { hidden: true }) })}`));
    let page;
    try {
      page = await mine;
    } catch (failure) {
      if (mine === latest) fill(foot, problem(failure, action("Try again", () => load(offset))));
      if (mine === latest && !offset) [list, found].forEach((stale) => fill(stale));
      return;
    }
    if (mine !== latest) return;
    const lines = page.items.map((item) => line(item, input));
    if (offset) list.append(...lines);
    else fill(list, ...lines);
    const [shown, hasMore] = [list.children.length, page.next_offset !== null];
    const none = onlyHidden.checked ? "No hidden item was found." : q ? "No item has all of those words." : "There are no items yet.";
    found.textContent = shown ? `${hasMore ? "The first " : ""}${counted(shown, "item")}` : none;
    fill(
      foot,
      hasMore && action("Show more", () => load(page.next_offset)),
      !shown && !q && !onlyHidden.checked && linkButton("Upload items", "#upload", "primary"),
    );
    if (offset) lines[0]?.querySelector("button").focus();
  }

  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(load, PAUSE_MS);
  };
  const input = h("input", { type: "search", "aria-label": "Search items", placeholder: "Title or id", maxlength: 256, oninput });
  const onlyHidden = h("input", { type: "checkbox", onchange: () => load() });
  const search = row(h("div", { class: "field grow-wide" }, icon("search"), input), field("Only hidden items", onlyHidden));
  await load();
  return [
    muted("A hidden item is never asked about or recommended. Changes apply at once, without retraining."),
    h("section", { class: "panel" }, search, found, list, foot),
  ];
}

function line(item, searchBox) {
  const name = nameOf(item);
  const control = (verb, work) => action(verb, work, { class: "small quiet", "aria-label": `${verb} ${name}` });

  function replace(saved, focused, news) {
    const next = line(saved, searchBox);
    element.replaceWith(next);
    next.querySelectorAll("button")[focused].focus();
    toast(`${nameOf(saved)} ${news}.`);
  }

  async function edit() {
    const saved = await editItem(item.item);
    if (saved) replace(saved, 0, "is saved");
  }

  async function toggle() {
    replace(await setHidden(item.item, !item.hidden), 1, item.hidden ? "is shown again" : "is hidden");
  }

  async function remove() {
    const consequence =
      "Its title and details are lost, and no upload brings it back. Its ratings stay. To take it away for a while, hide it.";
    if (!(await askFirst(`Delete ${name}?`, consequence, "Delete", () => send("DELETE", pathOf(item.item))))) return;
    (element.nextElementSibling?.querySelector("button") ?? searchBox).focus();
    element.remove();
    toast(`${name} is deleted.`);
  }

  const element = itemLine(
    item,
    [item.title ? `Id ${item.item}` : "No title", detailsOf(item)].filter(Boolean).join(" · "),
    row(item.hidden && badge("Hidden"), control("Edit", edit), control(item.hidden ? "Show" : "Hide", toggle), control("Delete", remove)),
  );
  element.classList.toggle("is-hidden", item.hidden);
  return element;
}
