// One user: what is stored, what is recommended and predicted, and erasure.

import { h } from "../widget/dom.js";
import { nameOf } from "../widget/item.js";
import { get, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { count, counted, fixed, moment, short } from "./format.js";
import { pathOf } from "./item-editor.js";
import { action, field, fill, form, itemLine, muted, panel, problem, stats, submit, toast } from "./parts.js";
import { predictionPanel } from "./prediction.js";

const PAGE = 10;

const userPath = (id) => `users/${encodeURIComponent(id)}`;

export function usersScreen() {
  const input = h("input", { required: true, maxlength: 256, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const result = h("div", { class: "stack" });

  function erased() {
    fill(result);
    input.value = "";
    input.focus();
  }

  async function lookUp() {
    // A browser would read these as steps of the path.
    if ([".", ".."].includes(input.value)) return fill(result, problem("No user can have that id."));
    fill(result, ...(await profile(await get(userPath(input.value)), erased)));
    result.querySelector("h2").focus();
  }

  return [
    muted("Look someone up by the exact id that your site or your ratings file uses."),
    h("section", { class: "panel" }, form({ class: "inline" }, lookUp, result, field("User id", input), submit("Look up"))),
    result,
  ];
}

async function profile({ user, ratings, answers }, erased) {
  async function erase() {
    const consequence =
      `This removes ${counted(ratings.length, "rating")}, their “don't know” answers and their questionnaires, ` +
      "and cannot be undone. The next training leaves them out.";
    if (!(await askFirst(`Erase user ${user}?`, consequence, "Erase", () => send("DELETE", userPath(user))))) return;
    erased();
    toast(`User ${user} is erased.`);
  }

  const title = `User ${user}`;
  const eraser = action("Erase this user", erase, { class: "danger" });
  if (!ratings.length && !answers.length) {
    // They may still have a linked questionnaire without answers.
    return [panel(title, muted("No ratings or answers are stored under this id. Capitals, spaces and leading zeros count."), eraser)];
  }
  const mean = ratings.reduce((sum, { rating }) => sum + rating, 0) / ratings.length;
  const figures = stats(
    ["Ratings", count(ratings.length)],
    ratings.length && ["Average rating", fixed(mean, 1)],
    ["“Don't know” answers", count(answers.length)],
  );
  const lists = await Promise.all([recommended(user), rated(ratings)]);
  return [panel(title, figures, eraser), predictionPanel(user, ratings), h("div", { class: "pair" }, ...lists)];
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
    const source = model_version ? `What version ${model_version} recommends.` : "The most rated items, as no model is trained yet.";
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
    const entry = await get(pathOf(item)).catch((failure) => {
      if (failure.status !== 404) throw failure;
      return { item, title: `${item} (deleted)` };
    });
    return itemLine(entry, timestamp ? moment(timestamp) : undefined, score(short(rating), "rated"));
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
