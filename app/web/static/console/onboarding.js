// How questionnaires go: how many are started and finished, and where people give up.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { columns } from "./charts.js";
import { count, counted, percent } from "./format.js";
import { linkButton, muted, panel, stats, table } from "./parts.js";

const dayName = (day) => new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });

function figures(title, headings, rows) {
  return h("details", {}, h("summary", {}, "Show the figures"), table(title, headings, rows));
}

export async function onboardingScreen() {
  const { total, days, funnel } = await get("admin/onboarding");
  if (!total.started) {
    const promise = "Once people answer the questionnaire, this shows how many finish it and where the others give up.";
    return [panel("No questionnaires yet", muted(promise), linkButton("Open the questionnaire", "./", "primary"))];
  }
  const ofStarted = (number) => `${percent(number / total.started)} of those started`;
  return [
    panel(
      "Questionnaires so far",
      stats(
        ["Started", count(total.started)],
        ["Finished", count(total.finished), ofStarted(total.finished)],
        ["Linked to a user", count(total.linked), ofStarted(total.linked)],
        ["Given up", count(total.dropped), "Deleted, or left for an hour"],
        ["“Don't know”", total.asked ? percent(total.dont_know_share) : "–", `Of ${counted(total.asked, "answer")}`],
      ),
    ),
    funnelPanel(funnel),
    daysPanel(days),
  ];
}

function funnelPanel(funnel) {
  const worst = funnel.reduce((most, step) => (step.dropped > most.dropped ? step : most));
  const where = worst.answers ? `after ${counted(worst.answers, "answer")}` : "before the first answer";
  const finding = worst.dropped ? `The commonest place to give up is ${where}.` : "Nobody has given up so far.";
  const bars = funnel.map(({ answers, reached }) => ({ label: count(answers), value: reached }));
  const rows = funnel.map(({ answers, reached, finished, dropped }) => [answers, reached, finished, dropped].map(count));
  return panel(
    "How far people get",
    muted(`Questionnaires that reached each number of answers. ${finding}`),
    columns("Questionnaires by the answers that they reached", bars, count, { height: 190, labels: 9 }),
    figures("Figures by answers", ["Answers", "Got this far", "Finished here", "Gave up here"], rows),
  );
}

function daysPanel(days) {
  const bars = days.map(({ day, started }) => ({ label: dayName(day), value: started }));
  const cells = ({ day, started, finished, linked, asked, dont_know_share }) => [
    dayName(day),
    ...[started, finished, linked].map(count),
    asked ? percent(dont_know_share) : "–",
  ];
  return panel(
    `The last ${days.length} days`,
    muted("Questionnaires started on each day, in UTC."),
    columns("Questionnaires started", bars, count, { labels: 5 }),
    figures("Figures by day", ["Day", "Started", "Finished", "Linked", "“Don't know”"], days.toReversed().map(cells)),
  );
}
