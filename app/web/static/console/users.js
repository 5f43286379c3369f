// One user: what is stored, and what is recommended and predicted.

import { h } from "../widget/dom.js";
import { nameOf } from "../widget/item.js";
import { download, get, send } from "./api.js";
import { count, counted, dayOrMoment, fixed, listed, quoted, short, visibleId } from "./format.js";
import { itemLine, pagedLines, reasonOf } from "./item-lines.js";
import { action, badge, field, fill, form, idText, muted, panel, problem, row, stats, submit } from "./parts.js";
import { predictionPanel } from "./user-prediction.js";
import { MOST_EVENTS, NOTHING_STORED, deleteEvents, endTokensButton, eraseButton, isCutShort, storedInWords, userPath } from "./user-removal.js";
import { traitsPanel } from "./user-traits.js";

const LIST_LENGTH = 10;
const NO_IDS = ["", ".", ".."]; // a browser would read these as steps of the path

const isStored = (user) => storedInWords(user).length > 0;

export async function usersScreen({ argument }) {
  const input = h("input", { required: true, maxlength: 256, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const result = h("div", { class: "stack" });

  /** Takes the user's id out of the address, so that a reload does not bring them back. */
  const clearAddress = () => result.isConnected && history.replaceState(null, "", "#users");

  function erased() {
    clearAddress();
    fill(result);
    input.value = "";
    input.focus();
  }

  /** A pasted id often brings a space along, which makes it someone else's. */
  async function offerTrimmed(id) {
    const trimmed = id.trim();
    if (trimmed === id || NO_IDS.includes(trimmed) || !isStored(await get(userPath(trimmed)))) return null;
    const other = `user ${visibleId(trimmed)}`;
    const lookUpOther = () => ((input.value = trimmed), lookUp(trimmed));
    const warning = h("p", {}, `This id begins or ends with a space, so it is not that of ${other}.`);
    return h("div", { class: "notice" }, warning, action(`Look up ${other}`, lookUpOther));
  }

  async function lookUp(id) {
    if (id !== argument) clearAddress();
    if (NO_IDS.includes(id)) return fill(result, problem("No user can have that id."));
    const [panels, nearMiss] = await Promise.all([get(userPath(id)).then((user) => profile(user, erased, () => lookUp(id))), offerTrimmed(id)]);
    fill(result, nearMiss, ...panels);
    result.querySelector("h2").focus();
  }

  if (argument) await lookUp((input.value = argument));
  return [
    muted("Look someone up by the exact id that your site or your files use."),
    h("section", { class: "panel" }, form({ class: "inline" }, () => lookUp(input.value), result, field("User id", input), submit("Look up"))),
    result,
  ];
}

const exportButton = ({ user }) => action("Download their data", () => download(`${userPath(user)}/export`, `user-${user}.json`));

async function profile(stored, erased, changed) {
  const { user, ratings, answers, events, picks, interests, traits, merged_into } = stored;
  const title = `User ${visibleId(user)}`;
  const merged = merged_into !== null && muted(`This id was merged into user ${visibleId(merged_into)}, whose data this is.`);
  const buttons = row(exportButton(stored), endTokensButton(stored), eraseButton(stored, erased));
  if (!isStored(stored)) {
    const nothing = [`${NOTHING_STORED} are stored under this id.`, !merged && " Capitals, spaces and leading zeros count."];
    return [panel(title, merged, muted(...nothing), buttons), traitsPanel(stored, changed)];
  }
  const mean = ratings.reduce((sum, { rating }) => sum + rating, 0) / ratings.length;
  const hasRated = ratings.length + answers.length > 0;
  const picked = picks.filter((each) => each.picked);
  const traitCount = Object.keys(traits).length;
  const figures = stats(
    events.length && ["Events", `${count(events.length)}${isCutShort(events) ? "+" : ""}`],
    hasRated && ["Ratings", count(ratings.length)],
    ratings.length && ["Average rating", fixed(mean, 1)],
    hasRated && ["“Don't know” answers", count(answers.length)],
    picks.length && ["Picks", count(picked.length), `Of ${counted(picks.length, "cover")} shown`],
    interests.length && ["Interests", count(interests.length), listed(interests)],
    traitCount && ["Traits", count(traitCount)],
  );
  const [{ models }, ...lists] = await Promise.all([
    get("admin/models"),
    recommended(user),
    events.length && timelinePanel(events, (like) => deleteEvents(stored, changed, like)),
    ratings.length && itemsPanel("Their ratings", "The highest first.", ratings.toSorted((a, b) => b.rating - a.rating)),
    picked.length && itemsPanel("Their picks", "The covers that they tapped in a questionnaire.", picked),
  ]);
  const canPredict = models.some((each) => each.active && each.ratings);
  return [panel(title, merged, figures, buttons), traitsPanel(stored, changed), canPredict && predictionPanel(user, ratings), h("div", { class: "pair" }, ...lists)];
}

const score = (value, meaning) => h("span", { class: "score" }, h("strong", {}, value), h("small", {}, meaning));

async function recommended(user) {
  const title = "Their list";
  try {
    const { model_version, recommendations } = await send("POST", "recommendations", { user, n: LIST_LENGTH });
    const line = (entry) =>
      itemLine(
        entry,
        reasonOf(entry),
        entry.rating !== null && score(fixed(entry.rating, 1), "predicted"),
      );
    const source = model_version ? `What version ${model_version} recommends.` : "No model is being served yet, so this list goes by what is popular, and by their interests and picks.";
    const note = recommendations.length ? source : "Nothing is left to recommend.";
    return panel(title, muted(note), h("ol", { class: "lines" }, ...recommendations.map(line)));
  } catch (failure) {
    return panel(title, problem(failure));
  }
}

/** `records` are ratings or picks. */
async function itemsPanel(title, note, records) {
  const line = ({ rating, timestamp }, item) => itemLine(item, timestamp ? dayOrMoment(timestamp) : undefined, rating !== undefined && score(short(rating), "rated"));
  const { list, more } = await pagedLines(records, line, "Show more");
  return panel(title, muted(note), list, more);
}

/** `remove(like)` deletes the events of an item and a type, and `remove()` all. */
async function timelinePanel(events, remove) {
  function line({ type, timestamp, value }, item) {
    const details = [dayOrMoment(timestamp), value !== null && `value ${value}`].filter(Boolean).join(" · ");
    const label = `Delete ${quoted(type)} events of ${nameOf(item)}`;
    return itemLine(item, details, row(badge(idText(type)), action("Delete", () => remove({ ...item, type }), { class: "small quiet", "aria-label": label })));
  }

  const { list, more } = await pagedLines(events.toReversed(), line, "Show earlier events");
  list.classList.add("timeline");
  const order = isCutShort(events) ? `The newest ${count(MOST_EVENTS)}, the newest first.` : "The newest first.";
  return panel("Their timeline", muted(order), list, row(more, action("Delete all their events", () => remove(), { class: "danger" })));
}
