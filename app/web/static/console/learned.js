// The screen “What it learned”: one version, in pictures.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { comparison, curve, ratingColumns } from "./charts.js";
import { count, counted, exactPercent, fixed, moment, percent } from "./format.js";
import { itemLine } from "./item-lines.js";
import { action, badge, cardTable, fill, idText, linkButton, muted, panel, problem, select } from "./parts.js";
import { qualityPanel } from "./quality.js";
import { atLeast } from "./roles.js";
import { kindName, kindOf } from "./training.js";

const TASTES_AT_FIRST = 6;
const UNMEASURED = "How common each one is was not measured for this version.";

/** Says what the shares beside tastes or styles are, or why there are none. */
function aboutShares(entries, whyNone) {
  return entries[0].share === null ? whyNone : "A share is of your users, and those who rated more count for more.";
}

export async function learnedScreen({ argument }) {
  const { models } = await get("admin/models");
  if (!models.length) {
    const promise = "Once a model is trained, this shows what it found: tastes and rating styles, and what each type of event is worth.";
    return [panel("Nothing yet", muted(promise), atLeast("owner") && linkButton("Go to training", "#models", "primary"))];
  }
  const listed = argument ? models.find(({ version }) => String(version) === argument) : (models.find(({ active }) => active) ?? models[0]);
  if (!listed) return [problem("That version is not stored. Old ones are deleted in time.", linkButton("See the versions", "#models"))];
  const [origin, pictures] = [muted(), h("div", { class: "stack" })];

  async function draw() {
    const chosen = models[chooser.selectedIndex];
    const { version, created_at, ratings, events, users } = chosen;
    const panels = await get(`admin/models/${version}`).then(
      (model) => [choicePanel, eventsPanel, traitsPanel, tastesPanel, stylesPanel, trainingPanel, qualityPanel].map((panelOf) => panelOf(model)),
      (failure) => [problem(failure, action("Try again", draw))],
    );
    if (chooser.value !== String(version)) return;
    const data = [ratings && counted(ratings, "rating"), events && counted(events, "event")].filter(Boolean).join(" and ");
    origin.textContent = `${kindOf(chosen)} model, trained ${moment(created_at)} on ${data} by ${counted(users, "user")}.`;
    fill(pictures, ...panels);
  }

  // The screen is not built again, so that arrow keys can go on through the versions.
  const onchange = () => {
    history.replaceState(null, "", `#learned/${chooser.value}`);
    draw();
  };
  const choices = models.map(({ version, active }) => [version, `Version ${version}${active ? " (active)" : ""}`]);
  const chooser = select(choices, listed.version, { "aria-label": "Version", class: "snug", onchange });
  await draw();
  return [h("div", { class: "row apart" }, origin, chooser), pictures];
}

function eventsPanel({ event_types }) {
  if (!event_types?.length) return null;
  const bar = ({ type, events, worth }) => ({
    label: h("span", {}, idText(type), " ", h("small", {}, counted(events, "event"))),
    value: worth,
  });
  return panel(
    "What each event is worth",
    muted("How much one event of each type says about what a person wants next. The usual event is worth 1."),
    comparison(event_types.toSorted((a, b) => b.worth - a.worth).map(bar), (worth) => fixed(worth, 2)),
  );
}

function traitsPanel({ traits }) {
  if (!traits?.length) return null;
  const cells = ({ name, people, learnable, helped, gain }) => [
    idText(name),
    helped ? badge("Helped", "good") : badge(learnable ? "Tried, not used" : "Too little data"),
    count(people),
    helped ? exactPercent(gain) : "–",
  ];
  return panel(
    "Which traits helped",
    muted("Lists use a trait only if it clearly helped to foretell the likes of users who were set aside."),
    cardTable("Traits", ["Trait", "Result", "Users", "Gain"], traits.map(cells), "dense"),
    h(
      "small",
      {},
      "“Users” are those who have the trait, among the users with likes or visits whose traits training read. ",
      traits.some(({ helped }) => helped) && "“Gain” is how much of people's likes the trait alone explains beyond popularity, where what popularity explains is 100%. ",
      "A value that fewer than 5 users share is not learned, though numbers such as ages are also tried as ranges. A trait that fewer than 5 have is not listed.",
    ),
  );
}

function choicePanel({ model, compared, ratings }) {
  if (model !== "auto" || !ratings) return null;
  const title = "Which kind it chose";
  if (!compared.length) return panel(title, muted(`There were too few users to compare kinds, so it is of the ${kindName("dm-continuous")} kind.`));
  // Versions keep only these names, such as "75% dm-continuous (14 factors) + 25% dm (16 classes, 16 tastes)".
  const inWords = (name) => name.replace(/dm[\w-]*/g, kindName);
  const bar = ({ name, rmse }, index) => ({
    label: h("span", {}, `${inWords(name)} `, index === 0 && badge("Chosen", "good")),
    value: rmse,
    isBaseline: index > 0,
  });
  return panel(
    title,
    muted("It tried these on users that were set aside, and kept the one with the lowest prediction error."),
    comparison(compared.map(bar), (rmse) => fixed(rmse, 4)),
    compared[0].name.includes("+") && muted("That is a blend of two models. The tastes, styles and training curve below are those of the first."),
  );
}

function tastesPanel({ model, tastes }) {
  if (!tastes.length) return null;
  const items = (title, entries) => (entries.length ? [h("h4", {}, title), h("ol", {}, ...entries.map((entry) => itemLine(entry)))] : []);
  const tile = ({ share, likes, dislikes }, index) =>
    h(
      "li",
      { hidden: index >= TASTES_AT_FIRST, tabindex: -1 },
      h("h3", {}, `Taste ${index + 1}`),
      share !== null && muted(`${percent(share)} share`),
      ...items("Likes more than others do", likes),
      ...items("Likes less than others do", dislikes),
    );
  const tiles = tastes.map(tile);
  const more = action(`Show all ${tastes.length} tastes`, () => {
    for (const each of tiles) each.hidden = false;
    tiles[TASTES_AT_FIRST].focus();
    more.remove();
  });
  return panel(
    "Tastes",
    muted(
      "The patterns in what people like, shown by well-known items. Each person is a mix of them, and look-alikes are shown as one. ",
      aboutShares(tastes, model === "dm-paper" ? UNMEASURED : "Here they are leanings that anyone has more or less of, so they have no shares."),
    ),
    h("ul", { class: "tiles broad" }, ...tiles),
    tastes.length > TASTES_AT_FIRST && more,
  );
}

function stylesPanel({ styles, scale }) {
  if (!styles.length) return null;
  const tile = ({ share, probabilities }, index) => {
    const mean = probabilities.reduce((sum, chance, place) => sum + chance * scale.values[place], 0);
    return h(
      "li",
      {},
      h("h3", {}, `Style ${index + 1}`),
      muted(share !== null && `${percent(share)} share · `, `gives ${fixed(mean, 1)} on average`),
      ratingColumns(`How often style ${index + 1} gives each rating`, probabilities, scale),
    );
  };
  return panel(
    "Rating styles",
    muted(
      "Some people are generous, some harsh, and some give only extremes. Each chart shows how one style rates well-known items. ",
      aboutShares(styles, UNMEASURED),
    ),
    h("ul", { class: "tiles" }, ...styles.map(tile)),
  );
}

function trainingPanel({ history, settings }) {
  if (!history.length) return null;
  return panel(
    "How training went",
    muted("How badly the model fitted the ratings after each round (log loss). It should fall, and then level off."),
    curve("Training loss", history, fixed, "Round", 1 + (settings.anneal_iterations ?? 0)), // annealed rounds are not recorded
  );
}
