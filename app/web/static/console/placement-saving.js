// Saving a placement's form. It asks before it overwrites a colleague's change, ends a comparison, or stores a rule that does nothing.

import { h } from "../widget/dom.js";
import { get, getOrNull, send } from "./api.js";
import { ask, closeDialogs } from "./dialog.js";
import { Fault, clearFaults, faultOf } from "./form-faults.js";
import { listed, quoted } from "./format.js";
import { action, fill, muted, signalInput, toast } from "./parts.js";
import { changeLine, differences, isExperiment, isInherited, isUnchanged, labelOf, loadTitles, sayPart, showsNothing, startsComparison, withPartsOf, withoutLoneVariant } from "./placement-changes.js";
import { placementForm } from "./placement-form.js";
import { checkNotes } from "./placement-notes.js";
import { valueOf } from "./placement-settings.js";

const BLANK = { kind: "recommendations", n: 10, public: true, goal: "click", measure: "rate", follow_up_days: 7 };
const JUDGING = ["measure", "follow_up_days"];

/** Spells out the measure and the follow-up. Sending them restarts a legacy comparison, now judged by outcomes. */
export const withJudging = (definition) => ({ ...definition, ...Object.fromEntries(JUDGING.map((name) => [name, valueOf(definition, name)])) });
/** Whether the comparison began under an earlier release, which counted only what came through the list. */
export const isLegacyReport = (report) => report?.follow_up_days === null;

export const readPlacement = (name) => getOrNull(`admin/placements/${name}`);

/** Warnings of what replacing the placement `now`, if there is one, by `next` does to its visitors and its running comparison. */
export function sideEffects(now, next, { report, endsComparison, isReverting }) {
  const warning = (text) => h("p", { class: "notice" }, text);
  const blank = showsNothing(next) && (!now || !showsNothing(now)) && warning("Nobody will see a list here: the placement will show nothing to every visitor.");
  if (endsComparison) {
    const sequel = isExperiment(next) ? " A new one starts from nothing." : showsNothing(next) ? "" : " Everyone gets a list with the same settings.";
    const unjudged = report.judged_by === "outcomes" && report.follow_up_days ? ", but visitors who are still in their follow-up are never judged" : "";
    return [warning(`${isReverting ? "This" : "Saving"} ends the running comparison.${sequel} The old report is kept${unjudged}.`), blank];
  }
  const changes = isExperiment(now) ? differences(now, next) : [];
  const mixed = changes.filter((name) => isInherited(next, name)).map((name) => quoted(labelOf(name)));
  const judging = changes.filter((name) => ["goal", ...JUDGING].includes(name));
  const recount = judging.includes("follow_up_days") ? " Its visitors are counted again. If some of their events are no longer kept, it starts again from nothing." : "";
  const advice = isReverting ? "" : " To start a new comparison instead, also rename a variant.";
  return [
    blank,
    mixed.length > 0 && warning(`You are changing ${listed(mixed)} while the comparison runs. Its verdict will mix what visitors did before and after.${advice}`),
    judging.length > 0 && warning(`You are changing how the running comparison is judged. Choosing that after seeing its results raises the chance of a false winner.${recount}`),
  ];
}

/** `save()` gives the placement's name, or nothing if the user turned back. */
export function savingForm({ stored, report, types, versions, refresh }) {
  const element = h("div");
  let fields;

  function show(definition) {
    const usedNames = (report?.comparisons ?? []).flatMap(({ variants }) => variants.map(({ name }) => name));
    fields = placementForm(definition, { stored, types, versions, usedNames, isLegacyExperiment: isLegacyReport(report) && isExperiment(stored) });
    fill(element, fields.element);
  }

  /** Asks the user, unless they have left this screen meanwhile. */
  function agreed(title, verb, ...content) {
    if (!element.isConnected) return toast("The placement was not saved, since it needed an answer from you.", "bad");
    return ask({ title, verb, content, work: async () => {}, isDestructive: true });
  }

  /** Puts a colleague's changes into the form, if the user agrees. */
  async function join(mine, now) {
    const [before, theirs] = [withoutLoneVariant(stored), withoutLoneVariant(now)];
    const changes = differences(before, theirs);
    const clashes = changes.filter((name) => differences(before, mine).includes(name) && differences(theirs, mine).includes(name));
    const option = (name, whose, definition) => h("label", {}, h("input", { type: "radio", name, value: whose, required: true }), h("span", {}, h("strong", {}, `${whose}: `), sayPart(definition, name, before)));
    const question = (name) => h("li", {}, h("fieldset", {}, h("legend", {}, `${labelOf(name)}: you both changed this`), option(name, "Theirs", theirs), option(name, "Yours", mine)));
    await loadTitles(before, theirs, mine);
    const list = h("ul", { class: "changes" }, ...changes.map((name) => (clashes.includes(name) ? question(name) : changeLine(before, theirs, name))));
    const discard = action("Discard my changes", () => (closeDialogs(), refresh()), { class: "small danger" });
    const advice = muted(clashes.length ? "Choose which to keep. All other changes, theirs and yours, are kept." : "Their changes and yours do not clash, so both can be kept.");
    if (changes.length && !(await agreed("Someone changed this placement meanwhile", "Save together", list, advice, discard))) return false;
    const taken = changes.filter((name) => !list.querySelector(`[name=${name}][value=Yours]:checked`));
    if (isLegacyReport(report)) report = await get(`admin/placements/${now.name}/report`);
    stored = now;
    show(withPartsOf(mine, theirs, taken));
    signalInput(element);
    return true;
  }

  async function confirmSaving(mine, now, endsComparison) {
    const warnings = await checkNotes(fields.element, { isFresh: true });
    const idle = warnings.length > 0 && h("ul", { class: "notice notes" }, ...warnings.map((text) => h("li", {}, text)));
    const doubts = [...sideEffects(now, mine, { report, endsComparison }), idle].filter(Boolean);
    if (endsComparison) return agreed("End the running comparison?", "Save and end it", ...doubts);
    return !doubts.length || agreed("Check this before you save", "Save anyway", ...doubts);
  }

  async function attempt(isConfirmed) {
    const mine = { name: fields.name.read(), ...fields.read() };
    const now = await readPlacement(mine.name);
    if (now && !stored) throw new Fault(fields.name.input, `There is a placement ${quoted(mine.name)} already.`);
    if (now && !isUnchanged(stored, now)) return (await join(mine, now)) && attempt(false);
    if (stored && !now) {
      const text = h("p", {}, "Its reports went with it. You can create it again, with the settings in this form.");
      if (!(await agreed(`Someone deleted ${quoted(mine.name)} meanwhile`, "Create it again", text))) return false;
    }
    const isRejudged = isLegacyReport(report) && JUDGING.some((name) => differences(stored, mine).includes(name));
    const endsComparison = isExperiment(now) && (startsComparison(now, mine) || isRejudged);
    if (!isConfirmed) {
      if (!(await confirmSaving(mine, now, endsComparison))) return false;
      if (now || !stored) return attempt(true); // a dialog may have stood open for long
    }
    const body = !isLegacyReport(report) ? mine : isExperiment(now) && !endsComparison ? withPartsOf(mine, {}, JUDGING) : withJudging(mine);
    try {
      await send("PUT", `admin/placements/${mine.name}`, { ...body, revision: now?.revision ?? 0 });
    } catch (failure) {
      if (failure.status === 409 && (await readPlacement(mine.name))?.revision !== now?.revision) return attempt(false);
      throw failure;
    }
    return mine.name;
  }

  /** A failure as the form would say it. */
  function reworded(failure) {
    const fault = faultOf(failure, fields.element);
    return fault instanceof Fault ? fault.words : fault;
  }

  async function save() {
    clearFaults(element);
    try {
      return await attempt(false);
    } catch (failure) {
      faultOf(failure, fields.element).show?.();
      throw reworded(failure);
    }
  }

  const start = () => (stored ? withoutLoneVariant(stored) : BLANK);
  const isEdited = () => differences(start(), fields.read()).length > 0 || (!stored && fields.name.input.value !== "");
  show(start());
  return { element, name: stored?.name, save, reworded, read: () => fields.read(), isEdited };
}
