// How things stand, and what to do next.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { count, counted, duration, moment, scaleInWords } from "./format.js";
import { action, badge, linkButton, muted, panel, row, stats } from "./parts.js";
import { qualityPanel } from "./quality.js";
import { resumeButton, scheduleInWords } from "./schedule.js";
import { MODELS } from "./training.js";

const POLL_MS = 5_000;

async function train() {
  await send("POST", "admin/retrain", {});
  location.hash = "models";
}

const REMEDIES = {
  import_ratings: () => linkButton("Upload ratings", "#upload", "primary"),
  import_items: () => linkButton("Upload items", "#upload"),
  train: () => action("Train a model", train, { class: "primary" }),
  retrain: () => action("Retrain now", train, { class: "primary" }),
  review_job: () => linkButton("See the models", "#models"),
  resume_schedule: resumeButton,
};

export async function overviewScreen({ signal, refresh }) {
  const overview = await get("admin/overview");
  watch(overview, signal, refresh);
  const { data, scale, model, schedule, workers, next_steps } = overview;
  const step = ({ code, detail }) => h("li", { class: "notice" }, h("p", {}, ...withCode(detail)), REMEDIES[code]?.(refresh));
  const about = data.exact ? "" : "about ";
  return [
    next_steps.length
      ? panel("What to do next", h("ol", { class: "stack" }, ...next_steps.map(step)))
      : h("p", { class: "notice good" }, "Nothing needs your attention."),
    h(
      "div",
      { class: "pair" },
      panel(
        "Your data",
        stats(["Ratings", about + count(data.ratings)], ["Users", about + count(data.users)], ["Items", count(data.items)]),
        muted(scale ? `Ratings go from ${scaleInWords(scale)}.` : "The first upload of ratings sets the scale."),
        row(linkButton("Upload a file", "#upload")),
      ),
      panel(
        "Your model",
        ...(model ? activeModel(model) : [muted("None is trained yet. Until one is, people are shown the most rated items.")]),
        muted(`${scheduleInWords(schedule)} ${counted(workers, "worker")} running.`),
        model && row(linkButton("See what it learned", "#learned"), model.data_changed && badge("Newer data is waiting")),
      ),
    ),
    model && qualityPanel(model),
  ];
}

function activeModel({ version, model, age_seconds, created_at }) {
  const age = age_seconds < 60 ? "New" : duration(age_seconds);
  return [stats(["Active", `Version ${version}`, MODELS[model]?.name ?? model], ["Age", age, `Trained ${moment(created_at)}`])];
}

/** The server marks commands with backticks. */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** Draws the screen again only when something but the time has changed, so that reading is not disturbed. */
function watch(shown, signal, refresh) {
  const gist = (overview) => JSON.stringify(overview, (name, value) => (["age_seconds", "next_at", "last_job"].includes(name) ? 0 : value));
  const look = async () => {
    if (signal.aborted) return;
    const now = document.hidden ? shown : await get("admin/overview").catch(() => null);
    if (signal.aborted) return;
    if (gist(now) === gist(shown)) setTimeout(look, POLL_MS);
    else refresh();
  };
  setTimeout(look, POLL_MS);
}
