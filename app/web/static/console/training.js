// Starting a retrain, watching it, and cancelling it.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { askFirst } from "./dialog.js";
import { follow, meter, outcome } from "./jobs.js";
import { action, field, fill, form, linkButton, muted, panel, problem, select, submit, toast } from "./parts.js";

const MODELS = {
  dm: { name: "Standard", trait: "quick, with tastes that are easy to read" },
  "dm-continuous": { name: "Continuous", trait: "often more accurate" },
  auto: { name: "Automatic", trait: "tries several, so takes longest" },
  "dm-paper": { name: "Original", trait: "as in the research paper" },
};

export const kindName = (kind) => MODELS[kind]?.name ?? kind;

/** The kind of a version's rating model. One that was trained on events alone has none. */
export const kindOf = ({ model, ratings }) => (ratings ? kindName(model) : "Events");

/** With no `kind`, repeats the active version. The server repeats its kind and sizes, but has to be told the seed. */
export async function retrain(kind = null, activate = true) {
  const seed = kind ? undefined : (await get("admin/overview")).model?.seed;
  await send("POST", "admin/retrain", { model: kind, seed, activate });
}

export function startPanel({ data, can_train, model }, hasVersions, refresh) {
  const title = hasVersions ? "Retrain" : "Train your first model";
  if (!can_train) {
    return panel(title, muted("A model needs ratings, or events that mean interest, to learn from."), linkButton("Upload ratings or events", "#upload", "primary"));
  }
  const kinds = Object.entries(MODELS).map(([value, { name }]) => [value, name]);
  const kind = select(model?.ratings ? [["", `Same as now (${kindOf(model)})`], ...kinds] : kinds);
  const traits = Object.values(MODELS).map(({ name, trait }) => `${name}: ${trait}.`);
  const activate = h("input", { type: "checkbox", checked: true });
  const notice = h("div");
  async function start() {
    await retrain((data.ratings && kind.value) || null, activate.checked);
    await refresh();
  }
  const choice = data.ratings ? field("Kind of model", kind, traits.join(" ")) : muted("It learns from your events. There is nothing to tune.");
  const otherwise = "Otherwise it is only stored. Automatic retraining still replaces the active version, unless you pause it.";
  const fields = [choice, field("Use it as soon as it is ready", activate, otherwise)];
  return panel(title, form({}, start, notice, ...fields, notice, submit("Start training")));
}

/** Says whether a retrain's model will be served. */
export function goLiveNote({ job, may_go_live, reason }) {
  if (!may_go_live) return h("p", { class: "notice" }, `Its model will be stored, but will not go live. ${reason}`);
  return muted(job.scheduled ? "Its model goes live if it is not clearly worse." : "Its model goes live as soon as it is ready.");
}

export function progressPanel(job, goLive, signal, refresh) {
  const progress = meter("Training");
  async function cancel() {
    const consequence = "The work so far is thrown away. What is being served does not change.";
    await askFirst("Stop this training?", consequence, "Stop training", () => send("POST", `admin/jobs/${job.id}/cancel`));
  }
  async function end(ended) {
    if (!ended) return;
    await refresh();
    toast(outcome(ended), ended.error ? "bad" : "");
  }
  follow(job, progress, signal).then(end, (failure) => fill(progress.element, problem(failure, action("Try again", refresh))));
  const note = muted("You can leave this page. People are served as before meanwhile.");
  return panel("Training", note, progress.element, goLive, action("Stop", cancel));
}
