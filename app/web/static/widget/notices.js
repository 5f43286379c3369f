// What is said when there is no question to show, or when something has gone wrong.

import { h } from "./dom.js";

/** Fills the widget. `key` names its heading, and `${key}Hint` its text. */
export function notice(say, key, values, action) {
  const parts = say.split(`${key}Hint`, "`", values);
  const hint = h("p", {}, ...parts.map((part, index) => (index % 2 ? h("code", {}, part) : part)));
  return h("div", { class: "notice" }, h("h2", {}, say(key)), hint, action);
}

/** Stands above whatever is on the screen. */
export function warning(text, action) {
  return h("div", { class: "warning" }, h("p", {}, text), action);
}

/** The key of the notice for a questionnaire with nothing to show, or null if it has something. */
export function whyEmpty(state) {
  const { scale, steps, step, done, unknown_categories: unknown } = state;
  if (!scale && step === "rating") return "empty";
  if (!done || wasAnswered(state)) return null;
  if (unknown?.length) return "unknownCategories";
  return !scale && steps.includes("rating") ? "empty" : "noItems";
}

/** A skip counts, so that a visitor who skipped everything still has their list after a reload. */
export function wasAnswered({ answers, screens, skipped }) {
  return answers.length + screens + skipped.length > 0;
}

/** The key of the notice for a start that only the site's owner can mend, or null if trying again may help. */
export function whyNotStarted({ status, isBadInput, field }) {
  if (status === 401 || status === 403) return "needsKey";
  if (status === 404 || status === 405) return "badServer";
  if (!isBadInput) return null;
  return field === "max_questions" ? "badMaxQuestions" : "badOptions";
}
