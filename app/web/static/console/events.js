// Events by day and type, what each type means, and what is trending.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { chartFigures, columns } from "./charts.js";
import { count, counted, dayName, fixed, visibleId } from "./format.js";
import { itemLine } from "./item-lines.js";
import { action, cardTable, explain, field, fill, idText, linkButton, muted, panel, problem, row, select, toast } from "./parts.js";
import { atLeast } from "./roles.js";

const MEANINGS = [
  ["interest", "Interest"],
  ["dislike", "Dislike"],
  ["ignored", "Ignored"],
];
const TYPE_ROLES = [
  ["", "None"],
  ["purchase", "Purchase"],
  ["return", "Return"],
];
const PERIODS = [30, 90, 365].map((days) => [days, `${days} days`]);
const TRENDING = 10;

export async function eventsScreen() {
  const [{ event_types: types }, { models }] = await Promise.all([get("admin/event-types"), get("admin/models")]);
  types.sort((a, b) => b.count - a.count);
  const trending = h("div", { class: "region" });
  const showTrending = async () => fill(trending, atLeast("owner") && (await trendingPanel()));
  const meanings = types.length && typesPanel(types, models.find(({ active }) => active), showTrending);
  if (!types.some((each) => each.count)) {
    const promise = ["Events are what people do: views, carts, purchases. Upload a log of them, or send them to ", h("code", {}, "POST /v1/events"), "."];
    return [panel("No events yet", muted(...promise), atLeast("owner") && linkButton("Upload events", "#upload", "primary")), meanings];
  }
  const [days] = await Promise.all([daysPanel(types), showTrending()]);
  return [days, meanings, trending];
}

async function daysPanel(types) {
  const content = h("div", { class: "stack" });
  let [days, earlierDay, until] = [[], null, null];
  const goTo = (day) => {
    until = day;
    return load();
  };
  const [earlier, latest] = [action("Earlier events", () => goTo(earlierDay)), action("Latest events", () => goTo(null))];

  function draw() {
    if (!days.length) return fill(content, muted("Every event is dated in the future."));
    const chosen = types[type.selectedIndex - 1]?.type;
    const of = (day, name) => (Object.hasOwn(day.types, name) ? day.types[name] : 0);
    const bars = days.map((day) => ({ label: dayName(day.day), value: chosen === undefined ? day.events : of(day, chosen) }));
    const total = bars.reduce((sum, { value }) => sum + value, 0);
    const names = types.map((each) => each.type).filter((name) => days.some((day) => of(day, name)));
    const cells = (day) => [dayName(day.day), count(day.events), ...names.map((name) => count(of(day, name)))];
    fill(
      content,
      muted(`${counted(total, "event")} in the ${days.length} days to ${dayName(days.at(-1).day, "numeric")}. Days are in UTC.`),
      columns("Events by day", bars, count, { height: 190, labels: 5 }),
      chartFigures("Figures by day", ["Day", "All", ...names.map(visibleId)], days.toReversed().map(cells)),
    );
  }

  async function load() {
    const query = () => `days=${period.value}${until ? `&until=${until}` : ""}`;
    const asked = query();
    try {
      const found = await get(`admin/event-days?${asked}`);
      if (query() !== asked) return;
      ({ days, earlier: earlierDay } = found);
      [earlier.hidden, latest.hidden] = [!earlierDay, !until];
      draw();
    } catch (failure) {
      fill(content, problem(failure, action("Try again", load)));
    }
  }

  const type = select([["", "All types"], ...types.map((each, index) => [index, visibleId(each.type)])], "", { onchange: draw });
  const period = select(PERIODS, PERIODS[0][0], { onchange: load });
  await load();
  return panel("By day", h("div", { class: "choices" }, field("Type", type), field("Period", period)), content, row(earlier, latest));
}

function typesPanel(types, active, changed) {
  const worths = new Map(active?.event_types?.map(({ type, worth }) => [type, worth]));
  const labelIn = (choices, value) => new Map(choices).get(value ?? "");
  const settings = (each) => (atLeast("owner") ? typeControls(each, changed) : [labelIn(MEANINGS, each.meaning), labelIn(TYPE_ROLES, each.role)]);
  const cells = (each) => [idText(each.type), ...settings(each), count(each.count), fixed(worths.get(each.type), 2)];
  const worth = worths.size
    ? `Worth is what version ${active.version} learned that one event says about a person. The usual event is worth 1.`
    : "What each type is worth is learned in training.";
  return panel(
    "Types",
    muted("An interest speaks for an item, a dislike speaks against it, and an ignored event counts for nothing. ", worth),
    muted("Purchases are what is bought again, and make up baskets. A return cancels the latest purchase of its item, and never speaks for it."),
    cardTable("Types of events", ["Type", "Meaning", "Role", "Events", "Worth"], types.map(cells)),
  );
}

/** Saves each choice in turn, since arrow keys make several in a row. */
function typeControls(shown, changed) {
  const name = visibleId(shown.type);
  let saving = Promise.resolve();

  function controlOf(key, label, choices, news) {
    let stored = shown[key] ?? "";

    async function save() {
      const wanted = control.value;
      if (wanted === stored) return;
      try {
        // A write replaces the whole type, so it starts from what is stored at that moment.
        const { meaning, role, public: isPublic } = (await get("admin/event-types")).event_types.find(({ type }) => type === shown.type);
        await send("PUT", `admin/event-types/${encodeURIComponent(shown.type)}`, { meaning, role, public: isPublic, [key]: wanted || null });
        stored = wanted;
        toast(`“${name}” now ${news(wanted)}. Retrain so that the model learns from it.`);
        changed();
      } catch (failure) {
        control.value = stored;
        toast(explain(failure), "bad");
      }
    }

    const control = select(choices, stored, { "aria-label": `${label} of ${name}`, class: "snug", onchange: () => (saving = saving.then(save)) });
    return control;
  }

  return [
    controlOf("meaning", "Meaning", MEANINGS, (meaning) => `means ${meaning}`),
    controlOf("role", "Role", TYPE_ROLES, (role) => (role ? `has the role ${role}` : "has no role")),
  ];
}

async function trendingPanel() {
  const title = "Trending";
  try {
    const { items, until } = await send("POST", "trending", { n: TRENDING });
    const note = items.length ? `What most people turned to in the time up to ${dayName(until, "numeric")}.` : "No listed item has an event that means interest.";
    return panel(title, muted(note), h("ol", { class: "lines" }, ...items.map((entry) => itemLine(entry))));
  } catch (failure) {
    return panel(title, problem(failure));
  }
}
