// How questionnaires go: how many are started and finished, and where people give up.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { chartFigures, columns } from "./charts.js";
import { count, counted, dayName, percent } from "./format.js";
import { linkButton, muted, panel, stats } from "./parts.js";

const LAST_STEP = 50; // stands for that many answers or more

export async function onboardingScreen() {
  const { total, days, funnel, stages } = await get("admin/onboarding");
  if (!total.started) {
    const promise = "Once people open the questionnaire, this shows how many finish it and where the others give up.";
    const condition = ["If an API key is set, this server's own page needs ", h("code", {}, "FORETASTE_PUBLIC_QUESTIONNAIRES=true"), "."];
    return [panel("No questionnaires yet", muted(promise), muted(...condition), linkButton("Open the questionnaire", "./", "primary"))];
  }
  const { answered } = total;
  const ofStarted = (number) => answered.started && `${percent(number / answered.started)} of those started`;
  return [
    panel(
      "Questionnaires so far",
      muted("Loading the questionnaire's page can be enough to open one. It counts as started once it has an answer. A screen of covers, or a choice of interests, is one answer."),
      stats(
        ["Opened", count(total.started)],
        ["Not answered", count(total.unanswered), `${percent(total.unanswered / total.started)} of those opened`],
        ["Started", count(answered.started), `${percent(answered.started / total.started)} of those opened`],
      ),
    ),
    answered.started &&
      panel(
        "Those that were started",
        stats(
          ["Finished", count(answered.finished), ofStarted(answered.finished)],
          ["Given up", count(answered.dropped), "Deleted unfinished, or left for an hour"],
          ["Still open", count(answered.open), "Answered within the last hour"],
          ["Linked to a user", count(answered.linked), ofStarted(answered.linked)],
          ["“Don't know”", total.asked ? percent(total.dont_know_share) : "–", `Of ${counted(total.asked, "answer")} to questions`],
        ),
      ),
    stages.length && stagesPanel(stages),
    answered.started && funnelPanel(funnel.slice(1)),
    daysPanel(days),
  ];
}

const STAGE_NAMES = { interests: "Interests", rating: "Ratings" };

function stagesPanel(stages) {
  const name = (stage) => STAGE_NAMES[stage] ?? stage.replace("grid", "Screen");
  const bars = stages.map(({ stage, reached }) => ({ label: name(stage), value: reached }));
  const rows = stages.map(({ stage, reached, finished, dropped, open }) => [name(stage), ...[reached, finished, dropped, open].map(count)]);
  return panel(
    "Steps",
    muted("Questionnaires with interests or covers that reached each step. The first includes those that were only opened."),
    columns("Questionnaires by the step that they reached", bars, count, { height: 190, labels: 6 }),
    chartFigures("Figures by step", ["Step", "Got this far", "Finished here", "Left here", "Still open"], rows),
  );
}

function funnelPanel(funnel) {
  const most = Math.max(...funnel.map(({ dropped }) => dropped));
  const [worst, tie] = funnel.filter(({ dropped }) => dropped === most);
  const where = `after ${counted(worst.answers, "answer")}${worst.answers === LAST_STEP ? " or more" : ""}`;
  const place = tie ? "No one place to give up is the commonest." : `The commonest place to give up is ${where}.`;
  const finding = most ? place : "Nobody who started has given up so far.";
  const label = (answers) => `${answers}${answers === LAST_STEP ? "+" : ""}`;
  const bars = funnel.map(({ answers, reached }) => ({ label: label(answers), value: reached }));
  const rows = funnel.map(({ answers, reached, finished, dropped, open }) => [label(answers), ...[reached, finished, dropped, open].map(count)]);
  return panel(
    "How far people get",
    muted(`Questionnaires that reached each number of answers. ${finding}`),
    columns("Questionnaires by the answers that they reached", bars, count, { height: 190, labels: 9 }),
    chartFigures("Figures by answers", ["Answers", "Got this far", "Finished here", "Gave up here", "Still open"], rows),
  );
}

function daysPanel(days) {
  const bars = days.map(({ day, answered }) => ({ label: dayName(day), value: answered.started }));
  const cells = ({ day, started, answered, asked, dont_know_share }) => [
    dayName(day),
    ...[started, answered.started, answered.finished, answered.linked].map(count),
    asked ? percent(dont_know_share) : "–",
  ];
  return panel(
    `The last ${days.length} days`,
    muted("Questionnaires that were started, by the day in UTC when they were opened."),
    columns("Questionnaires started", bars, count, { labels: 5 }),
    chartFigures("Figures by day", ["Day", "Opened", "Started", "Finished", "Linked", "“Don't know”"], days.toReversed().map(cells)),
  );
}
