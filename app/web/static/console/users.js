// One user: what is stored, what is recommended and predicted, and erasure.

import { h } from "../widget/dom.js";
import { nameOf } from "../widget/item.js";
import { get, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { count, counted, fixed, moment, short, visibleId } from "./format.js";
import { entryOf } from "./item-editor.js";
import { action, field, fill, form, itemLine, muted, panel, problem, stats, submit, toast } from "./parts.js";
import { predictionPanel } from "./prediction.js";
import { eventCount, timelinePanel } from "./timeline.js";

const PAGE = 10;
const NO_IDS = ["", ".", ".."]; // a browser would read these as steps of the path

const userPath = (id) => `users/${encodeURIComponent(id)}`;
const isStored = ({ ratings, answers, events }) => ratings.length + answers.length + events.length > 0;

export function usersScreen() {
  const input = h("input", { required: true, maxlength: 256, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const result = h("div", { class: "stack" });

  function erased() {
    fill(result);
    input.value = "";
    input.focus();
  }

  /** A pasted id often brings a space along, which makes it someone else's. */
  async function offerTrimmed(id) {
    const trimmed = id.trim();
    if (trimmed === id || NO_IDS.includes(trimmed) || !isStored(await get(userPath(trimmed)))) return null;
    const other = `user ${visibleId(trimmed)}`;
    const lookUpOther = () => ((input.value = trimmed), lookUp());
    const warning = h("p", {}, `This id begins or ends with a space, so it is not that of ${other}.`);
    return h("div", { class: "notice" }, warning, action(`Look up ${other}`, lookUpOther));
  }

  async function lookUp() {
    if (NO_IDS.includes(input.value)) return fill(result, problem("No user can have that id."));
    const id = input.value;
    const [panels, nearMiss] = await Promise.all([get(userPath(id)).then((user) => profile(user, erased)), offerTrimmed(id)]);
    fill(result, nearMiss, ...panels);
    result.querySelector("h2").focus();
  }

  return [
    muted("Look someone up by the exact id that your site or your files use."),
    h("section", { class: "panel" }, form({ class: "inline" }, lookUp, result, field("User id", input), submit("Look up"))),
    result,
  ];
}

async function profile({ user, ratings, answers, events, merged_into }, erased) {
  const [name, isKnown] = [visibleId(user), isStored({ ratings, answers, events })];

  async function erase() {
    const ofEvents = events.length ? `${eventCount(events)} event${events.length === 1 ? "" : "s"}, ` : "";
    const whose = merged_into === null ? "This" : `This also erases user ${visibleId(merged_into)}. It`;
    const consequence = isKnown
      ? `${whose} removes ${ofEvents}${counted(ratings.length, "rating")}, their “don't know” answers and their questionnaires, ` +
        "and cannot be undone. The next training leaves them out."
      : "No events, ratings or answers are stored under exactly this id. Erasing it removes only its empty questionnaires, and its rows in unfinished uploads.";
    if (!(await askFirst(`Erase user ${name}?`, consequence, "Erase", () => send("DELETE", userPath(user))))) return;
    erased();
    toast(isKnown ? `User ${name} is erased.` : `No events, ratings or answers were found to erase under the id ${name}.`);
  }

  const title = `User ${name}`;
  const eraser = action(isKnown ? "Erase this user" : "Erase this id anyway", erase, { class: "danger" });
  if (!isKnown) {
    return [panel(title, muted("No events, ratings or answers are stored under this id. Capitals, spaces and leading zeros count."), eraser)];
  }
  const mean = ratings.reduce((sum, { rating }) => sum + rating, 0) / ratings.length;
  const hasRated = ratings.length + answers.length > 0;
  const figures = stats(
    events.length && ["Events", eventCount(events)],
    hasRated && ["Ratings", count(ratings.length)],
    ratings.length && ["Average rating", fixed(mean, 1)],
    hasRated && ["“Don't know” answers", count(answers.length)],
  );
  const lists = await Promise.all([recommended(user), events.length && timelinePanel(events), hasRated && rated(ratings)]);
  const canPredict = hasRated || (await get("admin/models")).models.some((each) => each.active && each.ratings);
  const merged = merged_into !== null && muted(`This id was merged into user ${visibleId(merged_into)}, whose data this is.`);
  return [panel(title, merged, figures, eraser), canPredict && predictionPanel(user, ratings), h("div", { class: "pair" }, ...lists)];
}

const score = (value, meaning) => h("span", { class: "score" }, h("strong", {}, value), h("small", {}, meaning));

async function recommended(user) {
  const title = "Their list";
  try {
    const { model_version, recommendations } = await send("POST", "recommendations", { user, n: PAGE });
    const line = (entry) =>
      itemLine(
        entry,
        entry.because.length ? `Because of ${entry.because.map(nameOf).join(", ")}` : undefined,
        entry.rating !== null && score(fixed(entry.rating, 1), "predicted"),
      );
    const source = model_version ? `What version ${model_version} recommends.` : "No model is being served yet, so this list is not personal.";
    const note = recommendations.length ? source : "Nothing is left to recommend.";
    return panel(title, muted(note), h("ol", { class: "lines" }, ...recommendations.map(line)));
  } catch (failure) {
    return panel(title, problem(failure));
  }
}

async function rated(ratings) {
  const waiting = ratings.toSorted((a, b) => b.rating - a.rating);
  const list = h("ol", { class: "lines" });

  async function line({ item, rating, timestamp }) {
    return itemLine(await entryOf(item), timestamp ? moment(timestamp) : undefined, score(short(rating), "rated"));
  }

  async function showMore() {
    list.append(...(await Promise.all(waiting.slice(0, PAGE).map(line))));
    waiting.splice(0, PAGE);
    more.hidden = !waiting.length;
  }

  const more = action("Show more", showMore);
  await showMore();
  return panel("Their ratings", muted(ratings.length ? "The highest first." : "They have rated nothing."), list, more);
}
