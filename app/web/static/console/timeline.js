// One user's events, the newest first.

import { h } from "../widget/dom.js";
import { nameOf } from "../widget/item.js";
import { typeName } from "./events.js";
import { count, dayOrMoment, visibleId } from "./format.js";
import { entryOf } from "./item-editor.js";
import { action, badge, itemLine, muted, panel, row } from "./parts.js";

const PAGE = 10;
const NEWEST = 1_000; // that a user comes with

/** Whether the user may have earlier events than these. */
export const isCutShort = (events) => events.length >= NEWEST;

/** `remove(like)` deletes the events of an item and a type, and `remove()` all. */
export async function timelinePanel(events, remove) {
  const waiting = events.toReversed();
  const list = h("ol", { class: "lines timeline" });

  async function line({ item, type, timestamp, value }) {
    const details = [dayOrMoment(timestamp), value !== null && `value ${value}`].filter(Boolean).join(" · ");
    const entry = await entryOf(item);
    const label = `Delete “${visibleId(type)}” events of ${nameOf(entry)}`;
    return itemLine(entry, details, row(badge(typeName(type)), action("Delete", () => remove({ ...entry, type }), { class: "small quiet", "aria-label": label })));
  }

  async function showEarlier() {
    list.append(...(await Promise.all(waiting.slice(0, PAGE).map(line))));
    waiting.splice(0, PAGE);
    earlier.hidden = !waiting.length;
  }

  const earlier = action("Show earlier events", showEarlier);
  await showEarlier();
  const order = isCutShort(events) ? `The newest ${count(NEWEST)}, the newest first.` : "The newest first.";
  return panel("Their timeline", muted(order), list, row(earlier, action("Delete all their events", () => remove(), { class: "danger" })));
}
