// What one version learned, in pictures.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { columns, comparison, curve } from "./charts.js";
import { counted, fixed, moment, percent, short } from "./format.js";
import { action, fill, itemLine, linkButton, muted, panel, problem, select } from "./parts.js";
import { qualityPanel } from "./quality.js";

const TASTES_AT_FIRST = 6;

export async function versionScreen({ argument }) {
  const { models } = await get("admin/models");
  if (!models.length) {
    const promise = "Once a model is trained, this shows the tastes and the rating styles that it found among your users.";
    return [panel("Nothing yet", muted(promise), linkButton("Go to training", "#models", "primary"))];
  }
  const listed = argument ? models.find(({ version }) => String(version) === argument) : (models.find(({ active }) => active) ?? models[0]);
  if (!listed) return [problem("That version is not stored. Old ones are deleted in time.", linkButton("See the versions", "#models"))];
  const [origin, pictures] = [muted(), h("div", { class: "stack" })];

  async function draw() {
    const { version, created_at, ratings, users } = models[chooser.selectedIndex];
    const panels = await get(`admin/models/${version}`).then(
      (model) => [tastesPanel(model), stylesPanel(model), trainingPanel(model), qualityPanel(model)],
      (failure) => [problem(failure, action("Try again", draw))],
    );
    if (chooser.value !== String(version)) return;
    origin.textContent = `Trained ${moment(created_at)} on ${counted(ratings, "rating")} by ${counted(users, "user")}.`;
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

function tastesPanel({ tastes }) {
  if (!tastes.length) return null;
  const items = (title, entries) => [h("h4", {}, title), h("ol", {}, ...entries.map((entry) => itemLine(entry)))];
  const tile = ({ share, likes, dislikes }, index) =>
    h(
      "li",
      { hidden: index >= TASTES_AT_FIRST, tabindex: -1 },
      h("h3", {}, `Taste ${index + 1}`),
      share !== null && muted(`${percent(share)} of users`),
      ...items("Likes more than others do", likes),
      ...items("Likes less", dislikes),
    );
  const tiles = tastes.map(tile);
  const more = action(`Show all ${tastes.length} tastes`, () => {
    for (const each of tiles) each.hidden = false;
    tiles[TASTES_AT_FIRST].focus();
    more.remove();
  });
  return panel(
    "Tastes",
    muted("The patterns in what people like, shown by well-known items. Each person is a mix of them."),
    h("ul", { class: "tiles broad" }, ...tiles),
    tastes.length > TASTES_AT_FIRST && more,
  );
}

function stylesPanel({ styles, scale }) {
  if (!styles.length) return null;
  const tile = ({ share, probabilities }, index) => {
    const bars = probabilities.map((value, place) => ({ label: short(scale.values[place]), value }));
    const mean = probabilities.reduce((sum, chance, place) => sum + chance * scale.values[place], 0);
    return h(
      "li",
      {},
      h("h3", {}, `Style ${index + 1}`),
      muted(`${percent(share)} of users · average ${fixed(mean, 1)}`),
      columns(`How often style ${index + 1} gives each rating`, bars, percent, { height: 110, labels: 6 }),
    );
  };
  return panel(
    "Rating styles",
    muted("Some people are generous, some harsh, and some give only extremes. The model keeps that apart from what they like."),
    h("ul", { class: "tiles" }, ...styles.map(tile)),
  );
}

function trainingPanel({ history, compared }) {
  return panel(
    "How training went",
    muted("How badly the model fitted the ratings after each round (log loss). It should fall, and then level off."),
    curve("Training loss", history, fixed, "Round"),
    compared.length && h("h3", {}, "What was tried, by prediction error"),
    compared.length && comparison(compared.map(({ name, rmse }, index) => ({ label: name, value: rmse, isBaseline: index > 0 })), fixed),
  );
}
