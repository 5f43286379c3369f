// The retraining schedule: where it stands, pausing and resuming.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { duration, relative } from "./format.js";
import { action, muted, panel, toast } from "./parts.js";

export function scheduleInWords({ status, every_seconds, next_at }) {
  if (status === "off") return "Automatic retraining is off.";
  if (status === "paused") return "Automatic retraining is paused.";
  const now = {
    training: "One is under way.",
    idle: "There is nothing new to learn from.",
    waiting: next_at && `Next: ${relative(next_at)}.`,
    due: "One is due now.",
  };
  return `Retrains at most every ${duration(every_seconds).replace(/^1 /, "")}. ${now[status]}`;
}

function scheduleButton(label, route, news, refresh) {
  return action(label, async () => {
    await send("POST", `admin/schedule/${route}`);
    toast(news);
    await refresh();
  });
}

export const resumeButton = (refresh) => scheduleButton("Resume the schedule", "resume", "The schedule is resumed.", refresh);

export function schedulePanel(schedule, refresh) {
  const isOff = schedule.status === "off";
  const note = isOff
    ? muted("To turn it on, set ", h("code", {}, "FORETASTE_RETRAIN_EVERY=1d"), " and restart Foretaste.")
    : muted(schedule.pause_reason ?? "A scheduled model goes live only if it is not clearly worse.");
  return panel(
    "Schedule",
    h("p", {}, scheduleInWords(schedule)),
    note,
    isOff && schedule.paused && muted(`It is also paused. ${schedule.pause_reason}`),
    schedule.paused ? resumeButton(refresh) : !isOff && scheduleButton("Pause the schedule", "pause", "The schedule is paused.", refresh),
  );
}
