// An item as a line of a list: its cover, its name, and why it is there.

import { h } from "../widget/dom.js";
import { cover, detailsOf, nameOf } from "../widget/item.js";
import { getOrNull } from "./api.js";
import { counted, dayName } from "./format.js";
import { action } from "./parts.js";

const PAGE = 10;
const WHY = {
  next_in_series: "Next in the series",
  due_again: "Time to restock",
  bought_before: "Bought before",
  pinned: "Pinned",
  exact_match: "Exact match",
  partial_match: "Has only some of the words",
};

export const itemPath = (item) => `items/${encodeURIComponent(item)}`;
export const itemScreenAddress = (item) => `#${itemPath(item)}`;

export function itemLine(entry, details = detailsOf(entry), ...extras) {
  const text = h("div", { class: "grow" }, h("strong", { dir: "auto" }, nameOf(entry)), details && h("small", {}, details));
  return h("li", { class: "line" }, cover(entry), text, ...extras);
}

/** Why an entry is in its list, or undefined if there is nothing to say. */
export function reasonOf({ why, because, times_bought: times, last_bought: last, due_at: due }) {
  const bought = times ? [`${counted(times, "purchase")}, the last on ${dayName(last, "numeric")}`, due && `due on ${dayName(due, "numeric")}`] : [];
  const main = WHY[why] ?? (because?.length && `Because of ${because.map(nameOf).join(", ")}`);
  return [main, ...bought].filter(Boolean).join(" · ") || undefined;
}

/** A list of `records` that name an `item`, fetched a page at a time. `lineOf(record, item)` draws one, and `more` is the button for the next page. */
export async function pagedLines(records, lineOf, moreLabel) {
  const list = h("ol", { class: "lines" });
  const line = async (record) => lineOf(record, (await getOrNull(itemPath(record.item))) ?? { item: record.item, title: `${record.item} (deleted)` });

  async function showMore() {
    const shown = list.children.length;
    list.append(...(await Promise.all(records.slice(shown, shown + PAGE).map(line))));
    more.hidden = list.children.length === records.length;
  }

  const more = action(moreLabel, showMore);
  await showMore();
  return { list, more };
}
