// Deleting a user's events, tokens, or everything. Each asks first, and says what goes.

import { nameOf } from "../widget/item.js";
import { send } from "./api.js";
import { askFirst } from "./dialog.js";
import { counted, listed, quoted, visibleId } from "./format.js";
import { action, toast } from "./parts.js";

export const NOTHING_STORED = "No events, ratings, answers, picks, interests or traits";

export const MOST_EVENTS = 1_000; // the server gives a user with only the newest

/** Whether the user may have earlier events than these. */
export const isCutShort = (events) => events.length >= MOST_EVENTS;
export const userPath = (id) => `users/${encodeURIComponent(id)}`;

const eventsInWords = (events, all = events) => `${isCutShort(all) ? "at least " : ""}${counted(events.length, "event")}`;

/** What is stored about a user, in words. Empty if nothing is. */
export function storedInWords({ events, ratings, answers, picks, interests, traits }) {
  const picked = picks.filter((each) => each.picked).length;
  const traitCount = Object.keys(traits).length;
  return [
    events.length && eventsInWords(events),
    ratings.length && counted(ratings.length, "rating"),
    answers.length && counted(answers.length, "“don't know” answer"),
    picked && counted(picked, "pick"),
    picks.length > picked && `${counted(picks.length - picked, "cover")} that they passed over`,
    interests.length && counted(interests.length, "interest"),
    traitCount && counted(traitCount, "trait"),
  ].filter(Boolean);
}

const userInWords = ({ user, merged_into }) => `user ${visibleId(merged_into ?? user)}`;

export function eraseButton(stored, erased) {
  const [name, held] = [visibleId(stored.user), storedInWords(stored)];
  const isMerged = stored.merged_into !== null;
  const isKnown = held.length > 0 || isMerged;

  async function erase() {
    const consequence = [
      isMerged && `This also erases ${userInWords(stored)}, into whom this id was merged.`,
      held.length ? `It removes ${listed(held)}.` : `${NOTHING_STORED} are stored under this id.`,
      "Any questionnaires, tokens, served lists, places in audiences and rows in unfinished uploads go, as does any id that was merged into theirs.",
      "It cannot be undone.",
      held.length && "The next training leaves them out.",
    ];
    if (!(await askFirst(`Erase user ${name}?`, consequence.filter(Boolean).join(" "), "Erase", () => send("DELETE", userPath(stored.user))))) return;
    erased();
    toast(isKnown ? `User ${name} is erased.` : `${NOTHING_STORED} were found to erase under the id ${name}.`);
  }

  return action(isKnown ? "Erase this user" : "Erase this id anyway", erase, { class: "danger" });
}

export function endTokensButton(stored) {
  async function end() {
    const consequence =
      "No browser that holds one can then get their lists, send their events or go on with their questionnaires. " +
      "That includes ids that were merged into theirs. Your site can make new tokens, and nothing that is stored is deleted.";
    const work = () => send("DELETE", `visitor-tokens?${new URLSearchParams({ user: stored.user })}`);
    if (await askFirst(`End all tokens of ${userInWords(stored)}?`, consequence, "End the tokens", work)) toast(`All tokens of ${userInWords(stored)} are ended.`);
  }
  return action("End their tokens", end);
}

/** All of a user's events, or with `like` those of its item and type. `deleted` is called afterwards. */
export async function deleteEvents(stored, deleted, like) {
  const only = like ? { item: like.item, type: like.type } : {};
  const matching = stored.events.filter(({ item, type }) => !like || (item === like.item && type === like.type));
  const title = like ? `Delete their ${quoted(like.type)} events of ${nameOf(like)}?` : `Delete all events of ${userInWords(stored)}?`;
  const consequence =
    `This deletes ${eventsInWords(matching, stored.events)}, and any such that came since you looked. It cannot be undone. ` +
    `Their ${like ? "other events, " : ""}ratings, answers, picks and traits stay, as does what placements' reports have counted. The next training leaves out what is deleted.`;
  let count;
  const work = async () => ({ deleted: count } = await send("DELETE", `events?${new URLSearchParams({ user: stored.user, ...only })}`));
  if (!(await askFirst(title, consequence, "Delete", work))) return;
  toast(`${counted(count, "event")} ${count === 1 ? "was" : "were"} deleted.`);
  await deleted();
}
