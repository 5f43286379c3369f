// Why an entry is in a list, for the owner.

import { nameOf } from "../widget/item.js";
import { counted, dayName } from "./format.js";

const WHY = { next_in_series: "Next in the series", due_again: "Time to restock", bought_before: "Bought before", pinned: "Pinned", exact_match: "Exact match", partial_match: "Has only some of the words" };

/** Undefined if there is nothing to say. */
export function reasonOf({ why, because, times_bought: times, last_bought: last, due_at: due }) {
  const bought = times ? [`${counted(times, "purchase")}, the last on ${dayName(last, "numeric")}`, due && `due on ${dayName(due, "numeric")}`] : [];
  const main = WHY[why] ?? (because?.length && `Because of ${because.map(nameOf).join(", ")}`);
  return [main, ...bought].filter(Boolean).join(" · ") || undefined;
}
