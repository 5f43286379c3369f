// The retraining schedule: where it stands, pausing and resuming.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { intervalInWords, relative } from "./format.js";
import { action, muted, panel, toast } from "./parts.js";
import { atLeast } from "./roles.js";

const IDLE = {
  no_ratings: "There are no ratings to learn from, and no events that mean interest.",
  too_little_data: "The first model waits for 1,000 ratings and events. You can train one sooner.",
  up_to_date: "There is nothing new to learn from.",
  declined: "The model of the latest data was refused, rolled back or left inactive, so the schedule waits until the data changes again.",
};

export function scheduleInWords({ status, idle_reason, every_seconds, next_at, workers }) {
  if (!workers) return "Automatic retraining waits for a worker.";
  if (status === "off") return "Automatic retraining is off.";
  if (status === "paused") return "Automatic retraining is paused.";
  const now = {
    training: "A training is under way.",
    idle: IDLE[idle_reason],
    waiting: next_at && `The next is ${relative(next_at)}.`,
    due: "The next is due now.",
  };
  return `Retrains at most every ${intervalInWords(every_seconds)}. ${now[status]}`;
}

function scheduleButton(label, route, news, refresh) {
  return action(label, async () => {
    await send("POST", `admin/schedule/${route}`);
    toast(news);
    await refresh();
  });
}

export const resumeButton = (refresh) => scheduleButton("Resume the schedule", "resume", "The schedule is resumed.", refresh);

export function schedulePanel({ schedule, workers, retrains }, refresh) {
  const isOff = schedule.status === "off";
  const howToStart = workers
    ? ["To turn it on, remove ", h("code", {}, "FORETASTE_RETRAIN_EVERY=off"), " from the workers' settings and restart them."]
    : ["No worker is running. Start one with ", h("code", {}, "foretaste worker"), "."];
  const note = isOff
    ? muted(...howToStart)
    : muted(schedule.pause_reason ?? "A scheduled model goes live only if it is not clearly worse.");
  const controls = () => [
    retrains.some(({ job }) => job.scheduled) && muted("Pausing also stops the scheduled training that is under way."),
    schedule.paused ? resumeButton(refresh) : !isOff && scheduleButton("Pause the schedule", "pause", "The schedule is paused.", refresh),
  ];
  return panel(
    "Schedule",
    h("p", {}, scheduleInWords(schedule)),
    note,
    isOff && schedule.paused && muted(`It is also paused. ${schedule.pause_reason}`),
    ...(atLeast("owner") ? controls() : []),
  );
}
