// Ending a running comparison: rolling a variant out, or starting a legacy comparison again.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { ask, closeDialogs, unlessLeft } from "./dialog.js";
import { counted, quoted } from "./format.js";
import { action, muted, toast } from "./parts.js";
import { changeList, differences, isUnchanged, loadTitles, rolledOut } from "./placement-changes.js";
import { readPlacement, withJudging } from "./placement-saving.js";
import { valueOf } from "./placement-settings.js";

export function comparisonActions(stored, isEdited, refresh) {
  const path = `admin/placements/${stored.name}`;

  async function decide({ title, verb, content, work, done }) {
    const reload = action("Show it as it is now", () => (closeDialogs(), refresh()), { class: "small" });
    const stale = h("span", { class: "stack tight" }, "Someone changed or deleted this placement meanwhile, so nothing was done.", reload);
    const unlessStale = async () => {
      if (!isUnchanged(stored, await readPlacement(stored.name))) throw stale;
      await work().catch((failure) => Promise.reject(failure.status === 409 ? stale : failure));
    };
    const unsaved = isEdited() && h("p", { class: "notice" }, "Your unsaved changes in the form will be lost.");
    if (!(await ask({ title, verb, content: [...content, unsaved], work: unlessStale, isDestructive: true }))) return;
    toast(done);
    await refresh();
  }

  /** `doubt` is what the report says against it, if anything. */
  async function rollOut(name, doubt) {
    const after = rolledOut(stored, stored.variants.find((each) => each.name === name));
    if (!(await unlessLeft(loadTitles(stored).then(() => true)))) return;
    const changes = differences(stored, after).filter((each) => each !== "variants");
    const effect = valueOf(after, "kind") === "none" ? "Nobody will see this list any more." : `Everyone will get ${quoted(name)}.`;
    await decide({
      title: `Roll out ${quoted(name)}?`,
      verb: "Roll out",
      content: [
        h("p", {}, `${effect} The comparison ends and its variants are removed. Its report is kept.`),
        doubt && h("p", { class: "notice" }, doubt),
        changeList(stored, after, { names: changes }) ?? muted("The placement's other settings stay as they are."),
      ],
      work: () => send("POST", `${path}/rollout`, { variant: name, revision: stored.revision }),
      done: `${quoted(name)} is rolled out. The comparison's report is kept.`,
    });
  }

  function startAgain() {
    const judged = withJudging(stored);
    return decide({
      title: "Start again, judged by outcomes?",
      verb: "Start again",
      content: [h("p", {}, `This comparison ends, and its report is kept. A new one starts from nothing, with the same variants. It follows each visitor for ${counted(judged.follow_up_days, "day")} after their first list.`)],
      work: () => send("PUT", path, judged),
      done: "A new comparison has started.",
    });
  }

  return { rollOut, startAgain };
}
