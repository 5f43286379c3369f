// The first screen: what needs attention, the data, and the model.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { attentionPanel } from "./checks.js";
import { readFeeds } from "./feeds.js";
import { count, counted, moment, roughly, scaleInWords } from "./format.js";
import { badge, linkButton, muted, panel, row, stats } from "./parts.js";
import { qualityPanel } from "./quality.js";
import { atLeast } from "./roles.js";
import { scheduleInWords } from "./schedule.js";
import { kindOf } from "./training.js";
import { region, watch } from "./watching.js";

export async function overviewScreen({ signal, refresh }) {
  const attention = attentionPanel(refresh);
  const [facts, quality] = [region(), region()];
  const read = () => Promise.all([get("admin/overview"), atLeast("owner") ? readFeeds() : []]);

  function draw([overview, feeds]) {
    attention.update(overview, feeds);
    facts.show(h("div", { class: "pair" }, dataPanel(overview), modelPanel(overview)));
    quality.show(overview.model && qualityPanel(overview.model));
  }

  return [await watch(read, draw, signal), attention.element, facts.element, quality.element];
}

function dataPanel({ data, scale }) {
  const behind = !data.exact && "An earlier or a partial count";
  const showsRatings = data.ratings > 0 || !data.events;
  const noScale = data.events ? "There are no ratings, and lists need none." : "The first upload of ratings sets the scale.";
  return panel(
    "Your data",
    stats(
      data.events && ["Events", count(data.events)],
      showsRatings && ["Ratings", count(data.ratings), behind],
      showsRatings && ["Users who rated", count(data.users), behind],
      ["Items", count(data.items)],
    ),
    muted(scale ? `Ratings go from ${scaleInWords(scale)}.` : noScale),
    row(atLeast("owner") && linkButton("Upload a file", "#upload"), data.events && linkButton("See the events", "#events")),
  );
}

function modelPanel({ model, schedule, retrains, workers }) {
  return panel(
    "Your model",
    model ? activeModel(model) : muted("None is active yet. Until one is, lists go by what is popular, and by a person's interests and picks."),
    muted(`${scheduleInWords(schedule)} ${counted(workers, "worker")} running.`),
    retrains.length && schedule.status !== "training" && muted("A training is under way."),
    model && row(linkButton("See what it learned", "#learned"), model.data_changed && badge("The data has changed since")),
  );
}

function activeModel(model) {
  const { version, age_seconds, created_at } = model;
  const age = age_seconds < 60 ? "New" : roughly(age_seconds);
  return stats(["Active", `Version ${version}`, kindOf(model)], ["Age", age, `Trained ${moment(created_at)}`]);
}
