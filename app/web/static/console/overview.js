// How things stand, and what to do next.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { feedTroubles, readFeeds } from "./feeds.js";
import { count, counted, moment, roughly, scaleInWords } from "./format.js";
import { action, badge, linkButton, muted, panel, row, stats, withCode } from "./parts.js";
import { qualityPanel } from "./quality.js";
import { resumeButton, scheduleInWords } from "./schedule.js";
import { kindOf, retrain } from "./training.js";
import { switchButton } from "./versions.js";
import { region, watch } from "./watching.js";

async function train() {
  await retrain();
  location.hash = "models";
}

const REMEDIES = {
  import_ratings: () => linkButton("Upload ratings or events", "#upload", "primary"),
  import_items: () => linkButton("Upload items", "#upload"),
  train: () => action("Train a model", train, { class: "primary" }),
  retrain: () => action("Retrain now", train, { class: "primary" }),
  review_job: () => linkButton("See the models", "#models"),
  resume_schedule: resumeButton,
};

export async function overviewScreen({ signal, refresh }) {
  const regions = Array.from({ length: 3 }, region);
  const read = () => Promise.all([get("admin/overview"), readFeeds()]);
  const draw = ([overview, feeds]) => partsOf(overview, feeds, refresh).forEach((part, index) => regions[index].show(part));
  return [await watch(read, draw, signal), ...regions.map(({ element }) => element)];
}

function partsOf({ data, scale, model, schedule, retrains, workers, next_steps }, feeds, refresh) {
  const step = ({ code, detail, version }) =>
    h("li", { class: "notice" }, h("p", {}, withCode(detail)), version ? switchButton(version, version < model?.version, refresh, "primary") : REMEDIES[code]?.(refresh));
  const steps = [...feedTroubles(feeds), ...next_steps.map(step)];
  const behind = !data.exact && "An earlier or a partial count";
  const showsRatings = data.ratings > 0 || !data.events;
  const noScale = data.events ? "There are no ratings, and lists need none." : "The first upload of ratings sets the scale.";
  return [
    steps.length
      ? panel("What to do next", h("ol", { class: "stack" }, ...steps))
      : h("p", { class: "notice good" }, "Nothing needs your attention."),
    h(
      "div",
      { class: "pair" },
      panel(
        "Your data",
        stats(
          data.events && ["Events", count(data.events)],
          showsRatings && ["Ratings", count(data.ratings), behind],
          showsRatings && ["Users who rated", count(data.users), behind],
          ["Items", count(data.items)],
        ),
        muted(scale ? `Ratings go from ${scaleInWords(scale)}.` : noScale),
        row(linkButton("Upload a file", "#upload"), data.events && linkButton("See the events", "#events")),
      ),
      panel(
        "Your model",
        ...(model ? activeModel(model) : [muted("None is active yet. Until one is, lists go by what is popular, and by a person's interests and picks.")]),
        muted(`${scheduleInWords(schedule)} ${counted(workers, "worker")} running.`),
        retrains.length && schedule.status !== "training" && muted("A training is under way."),
        model && row(linkButton("See what it learned", "#learned"), model.data_changed && badge("The data has changed since")),
      ),
    ),
    model && qualityPanel(model),
  ];
}

function activeModel(model) {
  const { version, age_seconds, created_at } = model;
  const age = age_seconds < 60 ? "New" : roughly(age_seconds);
  return [stats(["Active", `Version ${version}`, kindOf(model)], ["Age", age, `Trained ${moment(created_at)}`])];
}
