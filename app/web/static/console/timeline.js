// One user's events, the newest first.

import { h } from "../widget/dom.js";
import { typeName } from "./events.js";
import { count, moment } from "./format.js";
import { entryOf } from "./item-editor.js";
import { action, badge, itemLine, muted, panel } from "./parts.js";

const PAGE = 10;
const NEWEST = 1_000; // that a user comes with

export const eventCount = ({ length }) => (length < NEWEST ? count(length) : `${count(length)}+`);

export async function timelinePanel(events) {
  const waiting = events.toReversed();
  const list = h("ol", { class: "lines timeline" });

  async function line({ item, type, timestamp, value }) {
    const details = [moment(timestamp), value !== null && `value ${value}`].filter(Boolean).join(" · ");
    return itemLine(await entryOf(item), details, badge(typeName(type)));
  }

  async function showEarlier() {
    list.append(...(await Promise.all(waiting.slice(0, PAGE).map(line))));
    waiting.splice(0, PAGE);
    earlier.hidden = !waiting.length;
  }

  const earlier = action("Show earlier events", showEarlier);
  await showEarlier();
  return panel("Their timeline", muted(events.length < NEWEST ? "The newest first." : `The newest ${count(NEWEST)}, the newest first.`), list, earlier);
}
