// A version's held-out quality beside the baselines.

import { h } from "../widget/dom.js";
import { comparison } from "./charts.js";
import { counted, fixed } from "./format.js";
import { badge, muted, panel } from "./parts.js";

const TITLE = "Is it doing any good?";
const FEWEST_USERS = 30;
const LEVEL_WITHIN = 0.005; // of the baseline

const RATING_MEASURES = [
  {
    name: "rmse",
    title: "Prediction error",
    meaning: "How far a predicted rating is from the real one (RMSE). Lower is better.",
    baselines: [["bias_rmse", "Simple averages"]],
    direction: -1,
  },
  {
    name: "ndcg",
    title: "List quality",
    meaning: "How well the top ten finds what a person likes, from 0 to 1 (nDCG). Higher is better.",
    baselines: [["most_liked_ndcg", "The same favourites for everyone"]],
    direction: 1,
  },
];

const nextMeasure = (metric, title, meaning) => ({
  name: `next_${metric}`,
  title,
  meaning,
  baselines: [
    [`recent_popularity_${metric}`, "What was popular lately"],
    [`own_history_${metric}`, "Their own earlier items"],
  ],
  direction: 1,
});

const NEXT_MEASURES = [
  nextMeasure("ndcg", "Next-item quality", "How high the top ten puts what a person turned to next, from 0 to 1 (nDCG). Higher is better."),
  nextMeasure("hit_rate", "Next-item hits", "How often the top ten holds what a person turned to next, from 0 to 1. Higher is better."),
];

/** Those that any of the versions has. */
export const measuresOf = (versions, among = [...RATING_MEASURES, ...NEXT_MEASURES]) =>
  among.filter(({ name }) => versions.some(({ metrics }) => name in metrics));

/** Says how `value` stands against `other`. */
export function verdict({ direction }, value, other) {
  if (!other || value === undefined) return null;
  const gain = (direction * (value - other)) / other;
  if (Math.abs(gain) < LEVEL_WITHIN) return badge("About the same");
  const size = `${(100 * Math.abs(gain)).toFixed(Math.abs(gain) < 0.1 ? 1 : 0)}%`;
  return gain > 0 ? badge(`${size} better`, "good") : badge(`${size} worse`, "bad");
}

export function qualityPanel({ version, metrics }) {
  const [rated, next] = [RATING_MEASURES, NEXT_MEASURES].map((among) => measuresOf([{ metrics }], among));
  if (!rated.length && !next.length) {
    return panel(TITLE, muted("There were too few users to set some aside as a test, so quality was not measured."));
  }
  const part = (measure, users) => {
    const baselines = measure.baselines.map(([key, label]) => ({ label, value: metrics[key], isBaseline: true }));
    const [ours, theirs] = [metrics[measure.name], Math.max(...baselines.map(({ value }) => value))];
    return h(
      "div",
      { class: "stack" },
      h("div", { class: "stack tight" }, h("div", { class: "row" }, h("h3", {}, measure.title), users < FEWEST_USERS ? badge("Too few users to tell") : verdict(measure, ours, theirs)), h("small", {}, measure.meaning)),
      comparison([{ label: `Version ${version}`, value: ours }, ...baselines], fixed),
    );
  };
  const test = (measures, how, users) => [muted(how), h("div", { class: "pair roomy" }, ...measures.map((measure) => part(measure, users)))];
  const byRatings = () => `Tested on ${counted(metrics.held_out_users, "user")}, each treated as a new user with a few ratings.`;
  const byTime = () =>
    `Tested on what ${counted(metrics.next_users, "user")} did after a cut in time, repeats included. The verdict is against the better baseline.`;
  return panel(TITLE, ...(rated.length ? test(rated, byRatings(), metrics.held_out_users) : []), ...(next.length ? test(next, byTime(), metrics.next_users) : []));
}
