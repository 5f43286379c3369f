// About how long an experiment will take, before it starts.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { ifSound } from "./faults.js";
import { explain, field, fill, select } from "./parts.js";
import { isExperiment, startsComparison } from "./placement-changes.js";
import { valueOf } from "./placement-settings.js";

const LIFTS = [1, 2, 5, 10, 20, 50].map((percent) => [percent / 100, `${percent}% more`]);
const UNSAVED = "An estimate needs this placement's own traffic. To get one, save it without variants, and put it on your page for some days.";

/** `stored` is undefined for a new placement. */
export function estimatePart(stored, read) {
  const lift = select(LIFTS, 0.05);
  const result = h("p", { class: "notice estimate", "aria-live": "polite" }, stored ? "Working out how long it will take…" : UNSAVED);
  const element = h("div", { class: "stack tight", hidden: true }, stored && field("Smallest lift worth finding", lift), result);
  let asked;

  async function update() {
    const definition = ifSound(read);
    const shares = (definition?.variants ?? []).map(({ share }) => share).filter((share) => share >= 0.0001);
    element.hidden = shares.length < 2 || (isExperiment(stored) && !startsComparison(stored, definition));
    if (!stored || element.hidden) return;
    const body = { lift: Number(lift.value), shares, ...Object.fromEntries(["goal", "measure", "follow_up_days"].map((name) => [name, valueOf(definition, name)])) };
    const own = JSON.stringify(body);
    if (own === asked) return;
    asked = own;
    const said = await send("POST", `admin/placements/${stored.name}/estimates`, body).then(({ detail }) => detail, explain);
    if (own === asked) fill(result, said);
  }

  return { element, update };
}
