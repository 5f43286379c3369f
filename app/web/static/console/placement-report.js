// What a placement's variants have earned, and which of them is better.

import { h } from "../widget/dom.js";
import { get } from "./api.js";
import { columns, intervals } from "./charts.js";
import { count, counted, dayName, exactPercent, money, quoted, visibleId } from "./format.js";
import { action, cardTable, field, fill, idText, muted, panel, problem, row, select, setChoices, withCode } from "./parts.js";
import { isLegacyReport } from "./placement-saving.js";
import { MEASURES } from "./placement-settings.js";

const PERIODS = [7, 30, 90, 365].map((days) => [days, `${days} days`]);
const [WEEK, DAY_MS] = [7, 86_400_000];
const TONES = { better: "good", worse: "bad", too_early: "" };

const total = (variants, name) => variants.reduce((sum, each) => sum + each[name], 0);
const titleOf = ({ name, holdout }, { variants }) => (variants.length === 1 ? "Everyone" : holdout && !/holdout/i.test(name) ? `${name} (holdout)` : name);

function sayComparison({ variants, started_at, ended_at }) {
  const days = new Set([started_at, ended_at].filter(Boolean).map((time) => dayName(time, "numeric")));
  return `${variants.length > 1 ? variants.map(({ name }) => name).join(" / ") : "no experiment"}, ${ended_at ? "" : "since "}${[...days].join(" to ")}`;
}

/** `first` is the running comparison's report, by the placement's own goal. Without `actions`, it offers none. */
export function reportPanel(placement, first, actions) {
  const [verdicts, figures, attribution, forAnalyst] = [1, 2, 3, 4].map(() => h("div", { class: "stack" }));
  // Numbered, since several may have the same names and days.
  const numbered = (each, index) => [each.id, `${first.comparisons.length - index}: ${sayComparison(each)}`];
  const comparison = select(first.comparisons.map(numbered), first.comparison, { onchange: () => choose({}) });
  const goal = select([], "", { onchange: () => choose({ ...chosen, goal: goal.value }) });
  const measure = select(Object.entries(MEASURES), "", { onchange: () => choose({ ...chosen, measure: measure.value }) });
  const period = select(PERIODS, 30, { onchange: () => choose(chosen) });
  const [measureField, periodField] = [field("Compare by", measure), h("div", { class: "choices" }, field("Period", period))];
  let [chosen, own, turn] = [{}, first, 0];

  async function choose(judging) {
    const mine = ++turn;
    chosen = judging;
    try {
      const report = await get(`admin/placements/${placement.name}/report?${new URLSearchParams({ ...chosen, days: period.value, comparison: comparison.value })}`);
      if (mine === turn) draw(report);
    } catch (failure) {
      if (mine !== turn) return;
      for (const each of [figures, attribution, forAnalyst]) fill(each);
      fill(verdicts, problem(failure, action("Try again", () => choose(chosen))));
    }
  }

  function draw(report) {
    const [{ variants }, hadFocus] = [report, document.activeElement === period];
    if (!chosen.goal && !chosen.measure) own = report;
    const types = new Set([own.goal, ...variants.flatMap((each) => Object.keys({ ...each.outcomes, ...each.events }))]);
    setChoices(goal, [...types].map((type) => [type, visibleId(type)]), report.goal);
    measure.value = report.measure;
    measureField.hidden = report.judged_by !== "outcomes";
    const isRunning = report.comparison === first.comparison;
    const isCompared = variants.length > 1;
    const isExploring = isCompared && (report.goal !== own.goal || report.measure !== own.measure);
    const hasBegun = total(variants, "total_users") + total(variants, "lists") > 0;
    const nothing = !isRunning ? "No visitor got a list in this comparison." : first.comparisons.length > 1 ? "No visitor has had a list in this comparison yet. Earlier ones are under “Comparison”." : "No visitor has had this list yet. Put the tag on a page to begin.";
    const rollOutButton = ({ name }) => {
      const doubt = objectionTo(name, own);
      return action(`Roll out ${quoted(name)}`, () => actions.rollOut(name, doubt), { class: doubt ? "small" : "small primary" });
    };
    fill(
      verdicts,
      ...(hasBegun ? variants : []).map(({ verdict }) => verdict && h("p", { class: `notice verdict ${TONES[verdict.outcome]}` }, withCode(verdict.detail))),
      !hasBegun && muted(nothing),
      isCompared && muted(report.method),
      ...warningsOf(report, isExploring, period.value).map((text) => h("p", { class: "notice" }, text)),
      actions && isRunning && isCompared && row(...variants.map(rollOutButton), isLegacyReport(report) && action("Start again, judged by outcomes", actions.startAgain, { class: "small" })),
    );
    fill(figures, ...(hasBegun && !isLegacyReport(report) ? outcomesOf(report) : []));
    fill(attribution, ...(hasBegun ? attributionOf(report, periodField) : []));
    fill(forAnalyst, hasBegun && !isLegacyReport(report) && exportOf(report));
    if (hadFocus) period.focus({ preventScroll: true });
  }

  draw(first);
  const choices = h("div", { class: "choices" }, field("Event", goal), measureField, first.comparisons.length > 1 && h("div", { class: "broad" }, field("Comparison", comparison)));
  return panel("Report", verdicts, choices, figures, attribution, forAnalyst);
}

function warningsOf({ variants, split_is_off: isOff, dropped, up_to_date: isUpToDate }, isExploring, days) {
  const empty = ({ name, holdout, lists, empty_lists: some }) =>
    !holdout && some && `${count(some)} of ${counted(lists, "list")}${variants.length > 1 ? ` of ${quoted(name)}` : ""} had no item, so visitors saw nothing. This counts the comparison's last ${days} days.`;
  return [
    isExploring && "This is not the goal and measure that were chosen for the comparison. Trying several raises the chance of a false winner.",
    isOff && "Visitors are not spread as the shares say, so do not trust this comparison. Look for a variant that fails, or for a cache.",
    ...variants.map(empty),
    dropped && `${counted(dropped, "list")} could not be recorded, and ${dropped === 1 ? "is" : "are"} missing here.`,
    !isUpToDate && "The newest lists and events are still being added up.",
    total(variants, "anonymous_lists") && `Lists that named no visitor are in no figure per visitor: ${count(total(variants, "anonymous_lists"))}.`,
  ].filter(Boolean);
}

/** What the verdicts say against giving everyone this variant. */
function objectionTo(name, { variants }) {
  const { verdict, share } = variants.find((each) => each.name === name);
  const outcomes = verdict ? [verdict.outcome] : variants.flatMap((each) => each.verdict?.outcome ?? []);
  const [winning, losing] = verdict ? ["better", "worse"] : ["worse", "better"];
  if (share && outcomes.includes(losing)) return "The report shows that another variant is better.";
  if (!(share && outcomes.length && outcomes.every((each) => each === winning))) return "The report has not shown that this variant is better.";
  const [best] = variants.filter((each) => each.verdict?.outcome === "better").sort((a, b) => b.verdict.difference - a.verdict.difference);
  return Boolean(verdict) && best.name !== name && `${quoted(best.name)} also beat the first variant, and its estimated lift is at least as large.`;
}

function outcomesOf(report) {
  const { variants, goal, currency } = report;
  const inMoney = (amount) => money(amount, currency);
  const isByValue = report.measure === "value";
  const bar = (variant) => {
    const { rate, interval, value_per_user: value, value_interval: ends } = variant.outcomes[goal];
    return { label: titleOf(variant, report), ...(isByValue ? { value, ends } : { value: rate, ends: interval }) };
  };
  const period = report.follow_up_days ? `in the ${counted(report.follow_up_days, "day")} after their first list` : "since their first list";
  return [
    h("h3", { class: "part" }, "What visitors did"),
    muted(`All that they did ${period}, through the list or not, in the whole comparison. Visitors who are not judged are in it too, with what they have done. Returns are taken off purchases, and no total is capped.`),
    h("h4", {}, `${isByValue ? `Value of ${quoted(goal)} per visitor` : `Visitors with a ${quoted(goal)}`}, with 95% intervals`),
    intervals(variants.map(bar), isByValue ? inMoney : exactPercent),
    h("ul", { class: "tiles broad filling outcomes" }, ...variants.map((each) => outcomeTile(each, report, inMoney))),
  ];
}

function outcomeTile(variant, report, inMoney) {
  const { name, share, total_users: users, judged, waiting, cut_short: cutShort, mixed, outcomes } = variant;
  const isCompared = report.variants.length > 1;
  const mean = report.measure === "value" ? `at ${inMoney(judged.mean)} each${report.cap === null ? "" : " with the cap"}` : `of whom ${exactPercent(judged.mean)} reached the goal`;
  const people = [
    report.judged_by === "outcomes" && `Judged: ${count(judged.users)}${judged.users ? `, ${mean}` : ""}`,
    waiting && `Waiting for their follow-up to end: ${count(waiting)}`,
    cutShort && `Never judged, since the comparison ended in their follow-up: ${count(cutShort)}`,
    mixed && `Also got another variant's list, such as before signing in: ${count(mixed)}`,
  ];
  const cells = ([type, own]) => [idText(type), count(own.count), exactPercent(own.rate), ...[own.value, own.value_per_user].map((amount) => (own.value || own.value_interval ? inMoney(amount) : "–"))];
  return h(
    "li",
    {},
    h("h3", {}, titleOf(variant, report)),
    muted(`${counted(users, "visitor")}.${isCompared ? ` Its share is ${exactPercent(share)}.` : ""}`),
    isCompared && h("ul", { class: "small" }, ...people.filter(Boolean).map((text) => h("li", {}, text))),
    cardTable(`All events of ${name}`, ["Event", "Count", "Of visitors", "Value", "Per visitor"], Object.entries(outcomes).map(cells)),
  );
}

function attributionOf(report, periodField) {
  const { variants, goal } = report;
  const shown = variants.filter(({ holdout }) => !holdout);
  const bar = (each) => ({ label: titleOf(each, report), value: each.events[goal].rate, ends: each.events[goal].interval });
  return [
    h("h3", { class: "part" }, "What came through the list: attribution, not effect"),
    muted("Clicks on the list, and what followed on those items, before returns. Visitors might have bought the same without the list, so this is not what it added."),
    periodField,
    ...(report.judged_by === "events" ? [h("h4", {}, `Visitors with a ${quoted(goal)} through the list, with 95% intervals`), intervals(shown.map(bar), exactPercent)] : []),
    h("ul", { class: "tiles broad filling attribution" }, ...shown.map((each) => attributionTile(each, report))),
  ];
}

/** Pads a young comparison with empty days, so that one day's bar does not fill the chart. */
function atLeastAWeek(days) {
  const missing = Math.max(0, WEEK - days.length);
  const before = (_, index) => ({ day: Date.parse(days[0].day) - (missing - index) * DAY_MS, lists: 0, events: {} });
  return [...Array.from({ length: missing }, before), ...days];
}

function attributionTile(variant, report) {
  const { name, lists, users, events } = variant;
  const [days, { goal }] = [atLeastAWeek(variant.days), report];
  const cells = ([type, own]) => [idText(type), count(own.count), exactPercent(own.rate), own.value ? money(own.value, report.currency) : "–"];
  const of = (day) => (Object.hasOwn(day.events, goal) ? day.events[goal].count : 0);
  const chart = (title, value) => [h("h4", {}, title), columns(`${name}: ${title}`, days.map((day) => ({ label: dayName(day.day), value: value(day) })), count, { height: 110, labels: 4 })];
  return h(
    "li",
    {},
    h("h3", {}, titleOf(variant, report)),
    muted(`${counted(lists, "list")} for ${counted(users, "visitor")}.`),
    cardTable(`Events through the lists of ${name}`, ["Event", "Count", "Of visitors", "Value"], Object.entries(events).map(cells)),
    ...chart("Lists by day", (day) => day.lists),
    ...chart(`${quoted(goal)} by the list's day`, of),
  );
}

function exportOf({ placement, comparison, goal }) {
  const word = /^\w[\w.-]*$/.test(goal) ? goal : `'${goal.replaceAll("'", "'\\''")}'`;
  return h(
    "details",
    {},
    h("summary", {}, "For your analyst"),
    h("div", { class: "stack tight" }, muted("On the server, this writes a row for each visitor, from which the totals can be worked out again."), h("pre", {}, `foretaste export experiment visitors.csv --placement ${placement} --comparison ${comparison} --goal ${word}`)),
  );
}
