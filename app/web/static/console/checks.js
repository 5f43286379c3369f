// What needs attention, as one list: the server's checks, the overview's next steps, and feeds in trouble.
// The checks are slow, so the other two are shown first. They run again only on request, or when those two change.

import { h } from "../widget/dom.js";
import { get, now } from "./api.js";
import { feedTroubles } from "./feeds.js";
import { counted, fieldLabel, moment } from "./format.js";
import { action, badge, explain, idText, linkButton, panel, problem, row, withCode } from "./parts.js";
import { atLeast } from "./roles.js";
import { resumeButton } from "./schedule.js";
import { retrain } from "./training.js";
import { switchButton } from "./versions.js";
import { region } from "./watching.js";

const STATUSES = { problem: ["Problem", "bad"], warning: ["Warning", "warn"] };
const TITLES = {
  item_ids: "Ids of items",
  item_details: "Details of items",
  events_arriving: "Arrival of events",
  model_quality: "Quality of the model",
  placement_rules: "Rules of placements",
};
const ABOUT_PLACEMENTS = ["placement_rules", "empty_lists", "clicks"]; // their examples are names of placements

async function train() {
  await retrain();
  location.hash = "models";
}

// An owner's button for each `code` of a next step.
const REMEDIES = {
  import_ratings: () => linkButton("Upload ratings or events", "#upload", "primary"),
  import_items: () => linkButton("Upload items", "#upload"),
  train: () => action("Train a model", train, { class: "primary" }),
  retrain: () => action("Retrain now", train, { class: "primary" }),
  review_job: () => linkButton("See the models", "#models"),
  resume_schedule: resumeButton,
};

const titleOf = ({ name }) => TITLES[name] ?? fieldLabel(name);
const feedsLink = () => linkButton("See the feeds", "#feeds");

/** The server words a finding alike in both places, though a check may go on differently after its first clause. */
const repeats = (check, step) => check.detail.includes(step.detail.split(/[.,] /)[0]);

/** `update(overview, feeds)` is to be called whenever those have been read. */
export function attentionPanel(refresh) {
  const [list, passed, failure] = [region(), region(), region()];
  const state = h("p", { class: "muted small", "aria-live": "polite" });
  let [checks, turn] = [[], 0];
  let overview, feeds, checkedFor;

  async function check() {
    const own = ++turn;
    state.textContent = "Checking…";
    const reply = await get("admin/checks").catch((error) => ({ checks: [], error }));
    if (own !== turn) return;
    checks = reply.checks;
    state.textContent = reply.error ? "" : `Checked ${moment(now())}.`;
    failure.show(reply.error && problem(h("span", {}, "The checks could not be run. ", explain(reply.error))));
    draw();
  }

  function draw() {
    const found = findings(checks, overview, feedTroubles(feeds), refresh);
    const allWell = checks.length > 0 && h("p", { class: "notice good" }, "Nothing needs your attention.");
    list.show(found.length ? h("ol", { class: "stack tight findings" }, ...found.map(findingLine)) : allWell);
    passed.show(passedList(checks.filter(({ status }) => status === "ok")));
  }

  function update(...latest) {
    [overview, feeds] = latest;
    const troubles = JSON.stringify([overview.next_steps, feedTroubles(feeds).names]);
    if (troubles !== checkedFor) {
      [checkedFor, checks] = [troubles, []];
      check();
    }
    draw();
  }

  const foot = h("div", { class: "row apart" }, state, action("Check again", check, { class: "small" }));
  return { element: panel("What needs attention", failure.element, list.element, passed.element, foot), update };
}

/** Problems first. A next step that a check repeats is left out, and gives that check its button. */
function findings(checks, { next_steps: steps, model }, troubledFeeds, refresh) {
  const buttonFor = ({ code, version }) => atLeast("owner") && (version ? switchButton(version, version < model?.version, refresh, "primary") : REMEDIES[code]?.(refresh));
  // An owner is told why a feed failed, which the check may not say.
  const isToldAlready = ({ name, examples }) => name === "feeds" && examples.length > 0 && examples.every((each) => troubledFeeds.names.includes(each));
  const failing = checks.filter((check) => check.status !== "ok" && !isToldAlready(check));
  const ofCheck = (check) => ({
    ...check,
    title: titleOf(check),
    detail: withCode(check.detail),
    buttons: [...steps.filter((step) => repeats(check, step)).map(buttonFor), check.name === "feeds" && atLeast("owner") && feedsLink()],
  });
  const all = [
    ...troubledFeeds.sentences.map((detail) => ({ status: "problem", title: "Feeds", detail, buttons: [feedsLink()] })),
    ...failing.map(ofCheck),
    ...steps.filter((step) => !failing.some((check) => repeats(check, step))).map((step) => ({ status: "warning", title: "Next step", detail: withCode(step.detail), buttons: [buttonFor(step)] })),
  ];
  return Object.keys(STATUSES).flatMap((wanted) => all.filter(({ status }) => status === wanted));
}

function findingLine({ name, status, title, detail, examples = [], remedy, buttons }) {
  const example = (each) => (ABOUT_PLACEMENTS.includes(name) ? h("a", { href: `#placements/${each}` }, each) : h("code", {}, idText(each)));
  const text = h(
    "div",
    { class: "stack tight" },
    row(badge(...STATUSES[status]), h("h3", {}, title)),
    h("p", {}, detail),
    examples.length && h("p", { class: "row small" }, "Such as:", ...examples.map(example)),
    remedy && h("p", {}, h("strong", {}, "What to do: "), withCode(remedy)),
  );
  return h("li", { class: `notice ${STATUSES[status][1]}` }, text, ...buttons);
}

function passedList(passed) {
  const line = (check) => h("li", {}, h("strong", {}, `${titleOf(check)}: `), withCode(check.detail));
  return passed.length ? h("details", {}, h("summary", {}, `${counted(passed.length, "check")} passed`), h("ul", { class: "stack tight small" }, ...passed.map(line))) : null;
}
