// The search screen: trying a query, the queries that found nothing, and the synonyms.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { guardEdits } from "./dialog.js";
import { ago, count, counted, quoted } from "./format.js";
import { action, field, fill, form, muted, panel, problem, row, select, submit, table, toast } from "./parts.js";
import { atLeast } from "./roles.js";
import { trialPanel } from "./search-trial.js";

const FOUND = { nothing: "Nothing", part: "Only items with some of the words" };
const SEPARATOR = /[;\t]|(?<!\d),|,(?!\d)/; // but not the comma within a number

export async function searchScreen({ signal }) {
  const [{ placements }, stored] = await Promise.all([get("admin/placements"), get("admin/synonyms")]);
  if (!atLeast("marketer")) return [h("div", { class: "pair editing" }, await missesPanel(), synonymsList(stored))];
  const trial = trialPanel(placements);
  const synonyms = synonymsPanel(stored, signal, trial.update);
  return [trial.element, h("div", { class: "pair editing" }, await missesPanel({ tryOut: trial.ask, addSynonym: synonyms.begin }), synonyms.element)];
}

/** Without `remedies`, it only lists the queries. */
async function missesPanel(remedies) {
  const found = select(Object.entries(FOUND), "nothing", { onchange: () => load().catch((failure) => fill(list, problem(failure))) });
  const list = h("div");
  const control = (verb, query, work) => action(verb, () => work(query), { class: "small quiet", "aria-label": `${verb} ${quoted(query)}` });

  async function load() {
    const wanted = found.value;
    const { queries } = await get(`admin/missed-searches?found=${wanted}`);
    const cells = ({ query, searches, users, last_searched: last }) => [
      h("span", {}, h("bdi", {}, query), h("small", { class: "block" }, `Latest: ${ago(last)}`)),
      h("span", {}, count(searches), users > 0 && h("small", { class: "block" }, counted(users, "user"))),
      ...(remedies ? [row(control("Try", query, remedies.tryOut), control("Add synonym", query, remedies.addSynonym))] : []),
    ];
    if (wanted === found.value) fill(list, queries.length ? table("Queries", ["Query", "Searches", ...(remedies ? ["Remedy"] : [])], queries.map(cells)) : muted("There are none to show."));
  }

  await load();
  return panel("Missed searches", muted("The 50 commonest of the last 30 days at most.", remedies && " Your trials here are not among them.", !atLeast("owner") && " A query may be personal, so you see only those that five people made."), field("Queries that found", found), list);
}

function synonymsList({ synonyms }) {
  const line = (words) => h("li", { class: "line", dir: "auto" }, words.join(", "));
  return panel("Synonyms", muted(synonyms.length ? "The words of a line mean the same." : "There are none."), h("ul", { class: "lines" }, ...synonyms.map(line)));
}

function synonymsPanel(stored, signal, saved) {
  const written = () => stored.synonyms.map((words) => words.join(", ")).join("\n");
  const text = h("textarea", { rows: 12, dir: "auto", autocapitalize: "off", spellcheck: "false", placeholder: "sofa, couch, settee\ntv, television" }, written());
  const notice = h("div");
  guardEdits(() => text.value.trim() !== written(), signal);

  async function save() {
    const lines = text.value.split("\n").map((line, index) => ({ number: index + 1, words: line.split(SEPARATOR).map((word) => word.trim()).filter(Boolean) })).filter(({ words }) => words.length);
    const lone = lines.find(({ words }) => words.length < 2);
    if (lone) throw `Line ${lone.number} has only ${quoted(lone.words[0])}. Put a comma between words that mean the same.`;
    try {
      stored = await send("PUT", "admin/synonyms", { synonyms: lines.map(({ words }) => words), revision: stored.revision });
    } catch (failure) {
      const [{ field: path = "", detail } = {}] = failure.errors ?? [];
      const line = lines[path.match(/\d+/)?.[0]];
      if (failure.status === 409) throw "Someone else has changed the synonyms meanwhile. Copy your lines, and reload the page.";
      throw line ? `Line ${line.number}: ${detail}` : failure;
    }
    text.value = written();
    toast("The synonyms are saved.");
    saved();
  }

  function begin(query) {
    text.value = `${text.value.trimEnd()}\n${query.replace(new RegExp(SEPARATOR, "g"), " ")}, `.trimStart();
    text.focus();
    text.scrollTop = text.scrollHeight;
  }

  const hint = "Words or phrases that mean the same, on one line, with commas between them. Plurals, slips and units need none.";
  return { begin, element: panel("Synonyms", form({}, save, notice, field("One group on each line", text, hint), notice, submit("Save"))) };
}
