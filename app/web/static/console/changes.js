// The log of changes: who changed what and when, and putting a placement back as it was.

import { h } from "../widget/dom.js";
import { get, send } from "./api.js";
import { ask, unlessLeft } from "./dialog.js";
import { counted, duration, fieldLabel, moment, quoted } from "./format.js";
import { action, debounced, field, fill, idText, muted, problem, select, toast } from "./parts.js";
import { changeList, isExperiment, isSame, loadTitles, settingsList, startsComparison } from "./placement-changes.js";
import { readPlacement, sideEffects } from "./placement-saving.js";
import { sayAll } from "./placement-settings.js";
import { atLeast } from "./roles.js";

const PAGE = 20;
// Each has a `label` for the filter and a `noun` for sentences. The server tells of one with a `role` only to that role.
const SUBJECTS = {
  placement: { label: "Placements", noun: "the placement" },
  synonyms: { label: "Synonyms", noun: "the synonyms" },
  event_type: { label: "Types of events", noun: "the type of event" },
  scale: { label: "The rating scale", noun: "the rating scale" },
  version: { label: "Versions of the model", noun: "version" },
  schedule: { label: "The schedule", noun: "the schedule" },
  feed: { label: "Feeds", noun: "the feed", role: "owner" },
  key: { label: "Keys", noun: "the key", role: "owner" },
};
const VIA = { command: "by a command on the server", worker: "through a job" };

/** Its address may name a subject and a name, as #changes/placement/home does. */
export async function changesScreen({ argument, detail }) {
  const offered = Object.entries(SUBJECTS).filter(([, { role = "viewer" }]) => atLeast(role));
  const subject = select([["", "Everything"], ...offered.map(([value, { label }]) => [value, label])], argument, { onchange: filter });
  const name = h("input", { type: "search", value: detail, maxlength: 256, autocomplete: "off", autocapitalize: "off", oninput: debounced(filter) });
  const [list, foot] = [h("ol", { class: "log" }), h("div")];
  const found = h("p", { class: "muted small", role: "status" });
  let [shown, turn] = [[], 0];

  function filter() {
    if (!list.isConnected) return;
    history.replaceState(null, "", `#${["changes", subject.value, encodeURIComponent(name.value.trim())].join("/").replace(/\/+$/, "")}`);
    load();
  }

  /** From the newest again, unless there is an `offset`. */
  async function load(offset = 0) {
    const own = ++turn;
    const query = Object.entries({ subject: subject.value, name: name.value.trim(), n: PAGE, offset }).filter(([, value]) => value);
    try {
      const { changes, next_offset: next } = await get(`admin/changes?${new URLSearchParams(query)}`);
      await Promise.all(changes.filter(isOfPlacement).map(({ before, after }) => loadTitles(...[before, after].filter(Boolean))));
      if (own === turn) draw(changes, offset, next);
    } catch (failure) {
      if (own !== turn) return;
      if (!offset) [list, found].forEach((stale) => fill(stale));
      fill(foot, problem(failure, action("Try again", () => load(offset))));
    }
  }

  function draw(changes, offset, next) {
    if (!offset) shown = [];
    // Changes that were made since the last page push some of its entries onto this one.
    const fresh = changes.filter(({ id }) => !shown.includes(id));
    const lines = fresh.map((change) => entry(change, reverted));
    shown.push(...fresh.map(({ id }) => id));
    list[offset ? "append" : "replaceChildren"](...lines);
    const none = subject.value || name.value.trim() ? "No change matches that filter." : "Nothing has been changed yet.";
    found.textContent = shown.length ? `${next === null ? "" : "The newest "}${counted(shown.length, "change")}` : none;
    fill(foot, next !== null && action("Show earlier changes", () => load(next)));
    if (offset) (lines[0] ?? list.lastElementChild).focus();
  }

  async function reverted() {
    await load();
    list.firstElementChild?.focus();
  }

  await load();
  const filters = h("div", { class: "choices" }, field("Changes to", subject), field("Exact name", name));
  return [muted("Who changed which setting, the newest first."), h("section", { class: "panel" }, filters, found, list, foot)];
}

const isOfPlacement = ({ subject }) => subject === "placement";

function entry(change, reverted) {
  const { at, who, via, subject, name, action: verb, before } = change;
  const named = name && (isOfPlacement(change) && verb !== "deleted" ? h("a", { href: `#placements/${name}` }, name) : h("strong", {}, idText(name)));
  const did = subject === "version" && verb === "changed" ? "activated" : verb;
  const headline = h("p", {}, h("strong", {}, idText(who)), ` ${did} ${SUBJECTS[subject]?.noun ?? subject} `, named);
  const label = `Put back ${name} as it was before ${moment(at)}`;
  const canRevert = isOfPlacement(change) && before && atLeast("marketer");
  return h(
    "li",
    { tabindex: -1 },
    h("div", { class: "stack tight grow-wide" }, h("div", {}, headline, h("small", { class: "block" }, [moment(at), VIA[via]].filter(Boolean).join(" · "))), differenceOf(change)),
    canRevert && action("Put back", async () => (await revert(change)) && reverted(), { class: "small", "aria-label": label }),
  );
}

function differenceOf(change) {
  const { subject, before, after } = change;
  if (subject === "synonyms") return synonymsDifference(before.synonyms, after.synonyms);
  if (subject === "version") return before?.active_version && h("small", {}, `Before, version ${before.active_version} was active.`);
  if (!isOfPlacement(change)) return fieldsDifference(before, after);
  if (before && after) return changeList(before, after) ?? muted("No setting is different.");
  return h("details", {}, h("summary", {}, after ? "Its settings" : "The settings that it had"), settingsList(after ?? before));
}

/** The log has only the groups that went and those that came. */
function synonymsDifference(went, came) {
  const line = (verb, groups) => groups.length && h("li", {}, h("strong", {}, `${verb}: `), sayAll(groups, (words) => quoted(words.join(", ")), "; "));
  const lines = [line("Added", came), line("Removed", went)];
  return lines.some(Boolean) ? h("ul", { class: "changes" }, ...lines) : muted("Only their order is different.");
}

function inWords(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(inWords).join(", ") || "none";
  if (value?.constructor === Object) return Object.entries(value).map(([name, own]) => `${name} ${inWords(own)}`).join(", ") || "none";
  return /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value) ? moment(value) : String(value ?? "none");
}

/** The fields that differ. For what was created or deleted, those that have a value. */
function fieldsDifference(before, after) {
  const names = Object.keys({ ...before, ...after }).filter((name) => !["id", "name"].includes(name) && !isSame(before?.[name] ?? null, after?.[name] ?? null));
  const say = (fields, name) => (name === "every" ? duration(fields.every) : inWords(fields[name]));
  const line = (name) => h("li", {}, h("strong", {}, `${fieldLabel(name)}: `), say(after ?? before, name), before && after && h("small", { class: "block" }, `Before: ${say(before, name)}`));
  return names.length && h("ul", { class: "changes" }, ...names.map(line));
}

/** Shows what putting the placement back would change now, and asks. Gives whether it was done. */
async function revert({ id, at, name, before }) {
  const state = await unlessLeft(readRevertState(name, before));
  if (!state) return false;
  const { now, report } = state;
  const changes = now && changeList(now, before, { was: "Now" });
  if (now && !changes) return toast(`${quoted(name)} is already as it was before that change.`);
  const endsComparison = isExperiment(now) && startsComparison(now, before);
  const content = [
    h("p", {}, now ? `It gets the settings that it had before ${moment(at)}. Any later changes are undone too.` : "It is created again with these settings. Its old reports do not come back."),
    changes || settingsList(before),
    ...sideEffects(now, before, { report, endsComparison, isReverting: true }),
  ];

  async function work() {
    try {
      await send("POST", `admin/changes/${id}/revert`, { revision: now?.revision ?? 0 });
    } catch (failure) {
      const isStale = failure.status === 409 && (await readPlacement(name))?.revision !== now?.revision;
      throw isStale ? "Someone changed this placement meanwhile, so nothing was done. Cancel, and look again." : failure;
    }
  }

  const isDone = await ask({ title: `Put back ${quoted(name)}?`, verb: endsComparison ? "Put back and end it" : "Put back", content, work, isDestructive: true });
  if (isDone) toast(`${quoted(name)} is put back.`);
  return isDone;
}

async function readRevertState(name, before) {
  const now = await readPlacement(name);
  const [report] = await Promise.all([isExperiment(now) && get(`admin/placements/${name}/report`), loadTitles(before, now ?? {})]);
  return { now, report };
}
