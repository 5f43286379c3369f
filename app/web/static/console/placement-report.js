// What a placement's variants have earned, and which of them is better.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { columns, intervals } from "./charts.js";
import { count, counted, dayName, visibleId } from "./format.js";
import { action, field, fill, muted, panel, problem, select, setChoices, table, toast, withCode } from "./parts.js";

const PERIODS = [7, 30, 90, 365].map((days) => [days, `${days} days`]);
const [WEEK, DAY_MS] = [7, 86_400_000];
const TONES = { better: "good", worse: "bad", too_early: "" };

const share = (value) => (value === null ? "–" : `${Number((100 * value).toPrecision(3))}%`);
const total = (variants, name) => variants.reduce((sum, each) => sum + each[name], 0);

export async function reportPanel(placement, refresh) {
  const path = `admin/placements/${placement.name}`;
  const first = await get(`${path}/report`);
  const content = h("div", { class: "stack" });
  // Numbered, since several may start on one day.
  const span = ({ started_at, ended_at }, index) => `${first.comparisons.length - index}: ${ended_at ? "from" : "since"} ${dayName(started_at, "numeric")}`;
  const comparison = select(first.comparisons.map((each, index) => [each.id, span(each, index)]), first.comparison, { onchange: load });
  const goal = select([], "", { onchange: load });
  const period = select(PERIODS, 30, { onchange: load });

  async function load() {
    const query = () => String(new URLSearchParams({ days: period.value, goal: goal.value, comparison: comparison.value }));
    const asked = query();
    try {
      const report = await get(`${path}/report?${asked}`);
      if (query() === asked) draw(report);
    } catch (failure) {
      fill(content, problem(failure, action("Try again", load)));
    }
  }

  function keepOnly(name) {
    const work = async () => {
      const now = await get(path);
      const kept = now.variants.find((each) => each.name === name);
      if (!kept) throw "The variants were changed meanwhile. Reload the page.";
      await send("PUT", path, { ...now, variants: [{ ...kept, share: 1 }] });
      toast(`Everyone now gets “${name}”. The comparison is kept.`);
      await refresh();
    };
    return action("Make it the only one", work, { class: "small", "aria-label": `Make it the only one: ${name}` });
  }

  function draw(report) {
    const { variants } = report;
    setChoices(goal, Object.keys(variants[0].events).map((type) => [type, visibleId(type)]), report.goal);
    const warnings = [
      report.split_is_off && "Users are not spread as the shares say, so do not trust this comparison. Look for a variant that fails, or for a cache.",
      report.dropped && `${counted(report.dropped, "list")} could not be recorded, and ${report.dropped === 1 ? "is" : "are"} missing here.`,
      !report.up_to_date && "The newest lists and events are still being added up.",
      total(variants, "anonymous_lists") && `Lists that named no user are in no share of users: ${count(total(variants, "anonymous_lists"))}.`,
    ];
    const notices = warnings.filter(Boolean).map((text) => h("p", { class: "notice" }, text));
    if (!total(variants, "lists")) return fill(content, ...notices, muted("No list was served in this period. Put the tag on a page to begin."));
    const canChoose = variants.length > 1 && report.comparison === first.comparison;
    fill(
      content,
      ...notices,
      ...variants.map(({ verdict }) => verdict && h("p", { class: `notice verdict ${TONES[verdict.outcome]}` }, withCode(verdict.detail))),
      h("h3", {}, `Users with a “${visibleId(report.goal)}”`),
      muted("With 95% intervals, which hold however often you look. A verdict uses the whole comparison."),
      intervals(variants.map(({ name, events }) => ({ label: name, value: events[report.goal].rate, ends: events[report.goal].interval })), share),
      h("ul", { class: "tiles broad filling" }, ...variants.map((each) => variantTile(each, report.goal, canChoose && keepOnly(each.name)))),
    );
  }

  draw(first);
  const choices = h("div", { class: "form-row plain narrow" }, field("Event", goal), field("Period", period), first.comparisons.length > 1 && field("Comparison", comparison));
  return panel("Report", choices, content);
}

/** Or a first day's bar would fill its chart. A comparison has no list before it starts. */
function atLeastAWeek(days) {
  const missing = Math.max(0, WEEK - days.length);
  const before = (_, index) => ({ day: Date.parse(days[0].day) - (missing - index) * DAY_MS, lists: 0, events: {} });
  return [...Array.from({ length: missing }, before), ...days];
}

function variantTile({ name, share: planned, lists, users, events, days: reported }, goal, choose) {
  const days = atLeastAWeek(reported);
  const cells = ([type, own]) => [h("bdi", {}, visibleId(type)), count(own.count), share(own.rate), own.value ? count(own.value) : "–"];
  const of = (day) => (Object.hasOwn(day.events, goal) ? day.events[goal].count : 0);
  const chart = (title, value) => [h("h4", {}, title), columns(`${name}: ${title}`, days.map((day) => ({ label: dayName(day.day), value: value(day) })), count, { height: 110, labels: 4 })];
  return h(
    "li",
    {},
    h("h3", {}, name),
    muted(`${counted(lists, "list")} for ${counted(users, "user")}. Its share is ${share(planned)}.`),
    table(`Events of ${name}`, ["Event", "Count", "Of users", "Value"], Object.entries(events).map(cells)),
    ...chart("Lists by day", (day) => day.lists),
    ...chart(`“${visibleId(goal)}” by the list's day`, of),
    choose,
  );
}
