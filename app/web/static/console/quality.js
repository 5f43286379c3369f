// A version's held-out quality beside the baselines.

import { h } from "../widget/dom.js";
import { comparison } from "./charts.js";
import { counted, fixed } from "./format.js";
import { badge, muted, panel } from "./parts.js";

const TITLE = "Is it doing any good?";
const FEWEST_USERS = 30;
const LEVEL_WITHIN = 0.005; // of the baseline

const POPULAR = "The most popular items";
const OWN_HISTORY = "Their own earlier items";

// A measure reads a version's metrics into its value, how many users that is of, and its baselines by name.
export const PREDICTION_ERROR = {
  title: "Prediction error",
  meaning: "How far a predicted rating is from the real one (RMSE). Lower is better.",
  direction: -1,
  read: (metrics) => ({ value: metrics.rmse, users: metrics.held_out_users, baselines: { "Simple averages": metrics.bias_rmse } }),
};

const ofKind = (kind) => (metrics) => {
  const own = metrics.lists?.[kind];
  return { value: own?.ndcg, users: own?.users, baselines: { [POPULAR]: own?.popular_ndcg } };
};

const ofNext = (name) => (metrics) => ({
  value: metrics[`next_${name}`],
  users: metrics.next_users,
  baselines: { [POPULAR]: metrics[`recent_popularity_${name}`], [OWN_HISTORY]: metrics[`own_history_${name}`] },
});

// A version of an earlier release has no `metrics.lists`, and so only the first and the last of these.
export const LIST_MEASURES = [
  {
    title: "Lists for a few ratings",
    meaning: "For someone new who has rated a few items.",
    read: (metrics) =>
      metrics.lists ? ofKind("ratings")(metrics) : { value: metrics.ndcg, users: metrics.held_out_users, baselines: { [POPULAR]: metrics.most_liked_ndcg } },
  },
  { title: "Lists for picked covers", meaning: "For someone who has picked what they like from one screen of covers.", read: ofKind("picks") },
  { title: "Lists for one view", meaning: "These follow the item that was viewed, so they may score below the most popular.", read: ofKind("one_view"), followsItem: true },
  { title: "Similar items", meaning: "These stay close to one item, so they may score below the most popular.", read: ofKind("similar"), followsItem: true },
  { title: "Lists for several views", meaning: "For someone who has viewed two to five items.", read: ofKind("several_views") },
  { title: "Lists of what comes next", meaning: "From a person's history before a moment in time, repeats included.", read: ofNext("ndcg") },
];

const NEXT_HITS = { title: "Next-item hits", meaning: "Not an nDCG, but how often the top ten holds what came next.", read: ofNext("hit_rate") };

const RANKERS = {
  fixed: "It ranks by fixed weights: there was too little to learn from, or learning did not clearly help.",
  linear: "It learned from your data how to rank.",
  "hidden-layer": "It learned from your data how to rank.",
};

/** Those that any of the versions has. */
export const measuresOf = (versions, among) => among.filter(({ read }) => versions.some(({ metrics }) => read(metrics).value !== undefined));

export const isTooFew = (users) => users < FEWEST_USERS;

/** Says how `value` stands against `other`, or gives `level`. */
export function verdict({ direction = 1 }, value, other, level = badge("About the same")) {
  if (!other || value === undefined) return null;
  const gain = (direction * (value - other)) / other;
  if (Math.abs(gain) < LEVEL_WITHIN) return level;
  const size = `${(100 * Math.abs(gain)).toFixed(Math.abs(gain) < 0.1 ? 1 : 0)}%`;
  return gain > 0 ? badge(`${size} better`, "good") : badge(`${size} worse`, "bad");
}

function againstBaselines(measure, { value, users, baselines }) {
  const best = Math.max(...Object.values(baselines));
  if (isTooFew(users)) return badge("Too few users to tell");
  return measure.followsItem && value < best ? badge("Follows the item") : verdict(measure, value, best);
}

export function qualityPanel({ version, metrics, ranker }) {
  const [errors, lists] = [[PREDICTION_ERROR], [...LIST_MEASURES, NEXT_HITS]].map((among) => measuresOf([{ metrics }], among));
  if (!errors.length && !lists.length) {
    return panel(TITLE, muted("There were too few users to set some aside as a test, so quality was not measured."));
  }
  const part = (measure) => {
    const found = measure.read(metrics);
    const baselines = Object.entries(found.baselines).map(([label, value]) => ({ label, value, isBaseline: true }));
    const heading = h("div", { class: "row" }, h("h3", {}, measure.title), againstBaselines(measure, found));
    return h(
      "div",
      { class: "stack" },
      h("div", { class: "stack tight" }, heading, h("small", {}, `${measure.meaning} Tested on ${counted(found.users, "user")}.`)),
      comparison([{ label: `Version ${version}`, value: found.value }, ...baselines], fixed),
    );
  };
  return panel(
    TITLE,
    muted(
      "Tested on users who were set aside, with a verdict against the best baseline. ",
      lists.length > 0 && "A list's figure says how high its top ten puts what they went on to choose, from 0 to 1 (nDCG). Higher is better.",
    ),
    h("div", { class: "pair roomy" }, ...[...errors, ...lists].map(part)),
    ranker && muted(RANKERS[ranker]),
  );
}
