// One user: what is stored, and what is recommended and predicted.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { count, counted, dayOrMoment, fixed, listed, short, visibleId } from "./format.js";
import { entryOf } from "./item-editor.js";
import { action, field, fill, form, itemLine, muted, panel, problem, row, stats, submit } from "./parts.js";
import { reasonOf } from "./reasons.js";
import { predictionPanel } from "./prediction.js";
import { isCutShort, timelinePanel } from "./timeline.js";
import { NOTHING, deleteEvents, endTokensButton, eraseButton, holdings, userPath } from "./user-removal.js";
import { traitsPanel } from "./user-traits.js";

const PAGE = 10;
const NO_IDS = ["", ".", ".."]; // a browser would read these as steps of the path

const isStored = (user) => holdings(user).length > 0;

export async function usersScreen({ argument }) {
  const input = h("input", { required: true, maxlength: 256, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const result = h("div", { class: "stack" });

  /** Or a reload would bring back the user whom a link led to. */
  const dropLinked = () => result.isConnected && history.replaceState(null, "", "#users");

  function erased() {
    dropLinked();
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
    if (id !== argument) dropLinked();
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

async function profile(stored, erased, changed) {
  const { user, ratings, answers, events, picks, interests, traits, merged_into } = stored;
  const title = `User ${visibleId(user)}`;
  const merged = merged_into !== null && muted(`This id was merged into user ${visibleId(merged_into)}, whose data this is.`);
  const buttons = row(endTokensButton(stored), eraseButton(stored, erased));
  if (!isStored(stored)) {
    const nothing = [`${NOTHING} are stored under this id.`, !merged && " Capitals, spaces and leading zeros count."];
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
    const { model_version, recommendations } = await send("POST", "recommendations", { user, n: PAGE });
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

/** `entries` are ratings or picks. */
async function itemsPanel(title, note, entries) {
  const waiting = [...entries];
  const list = h("ol", { class: "lines" });

  async function line({ item, rating, timestamp }) {
    return itemLine(await entryOf(item), timestamp ? dayOrMoment(timestamp) : undefined, rating !== undefined && score(short(rating), "rated"));
  }

  async function showMore() {
    list.append(...(await Promise.all(waiting.slice(0, PAGE).map(line))));
    waiting.splice(0, PAGE);
    more.hidden = !waiting.length;
  }

  const more = action("Show more", showMore);
  await showMore();
  return panel(title, muted(note), list, more);
}
