// A version's held-out quality beside the baselines.

import { h } from "../widget/dom.js";
import { comparison } from "./charts.js";
import { counted, fixed } from "./format.js";
import { badge, muted, panel } from "./parts.js";

const TITLE = "Is it doing any good?";
const LEVEL_WITHIN = 0.005; // of the baseline

export const MEASURES = [
  {
    name: "rmse",
    title: "Prediction error",
    meaning: "How far a predicted rating is from the real one (RMSE). Lower is better.",
    baseline: ["bias_rmse", "Simple averages"],
    direction: -1,
  },
  {
    name: "ndcg",
    title: "List quality",
    meaning: "How well the top ten finds what a person likes, from 0 to 1 (nDCG). Higher is better.",
    baseline: ["most_liked_ndcg", "The same favourites for everyone"],
    direction: 1,
  },
];

/** Says how `value` stands against `other`. */
export function verdict({ direction }, value, other) {
  if (!other || value === undefined) return null;
  const gain = (direction * (value - other)) / other;
  if (Math.abs(gain) < LEVEL_WITHIN) return badge("About the same");
  const size = `${(100 * Math.abs(gain)).toFixed(Math.abs(gain) < 0.1 ? 1 : 0)}%`;
  return gain > 0 ? badge(`${size} better`, "good") : badge(`${size} worse`, "bad");
}

export function qualityPanel({ version, metrics }) {
  const measured = MEASURES.filter(({ name }) => name in metrics);
  if (!measured.length) {
    return panel(TITLE, muted("There were too few users to set some aside as a test, so quality was not measured."));
  }
  const part = (measure) => {
    const [key, label] = measure.baseline;
    const [ours, theirs] = [metrics[measure.name], metrics[key]];
    return h(
      "div",
      { class: "stack" },
      h("div", { class: "stack tight" }, h("div", { class: "row" }, h("h3", {}, measure.title), verdict(measure, ours, theirs)), h("small", {}, measure.meaning)),
      comparison([{ label: `Version ${version}`, value: ours }, { label, value: theirs, isBaseline: true }], fixed),
    );
  };
  return panel(
    TITLE,
    muted(`Tested on ${counted(metrics.held_out_users, "user")}, each treated as a new user with a few ratings.`),
    h("div", { class: "pair roomy" }, ...measured.map(part)),
  );
}
