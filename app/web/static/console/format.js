// Numbers, times and ids as words.

import { now } from "./api.js";

const LOCALE = "en";
const DATE = { year: "numeric", month: "short", day: "numeric" };
const UNITS = { day: 86_400, hour: 3_600, minute: 60, second: 1 };

export const count = (number) => number.toLocaleString(LOCALE);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const short = (number) => String(Number(number.toPrecision(4)));
export const fixed = (number, digits = 3) => number?.toFixed(digits) ?? "–";
export const quoted = (text) => `“${visibleId(text)}”`;
export const fieldLabel = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const listed = (phrases) => new Intl.ListFormat("en-GB").format(phrases);

/** In the browser's time zone, which it names, since charts and files go by UTC. */
export const moment = (time) => new Date(time).toLocaleString(LOCALE, { ...DATE, hour: "numeric", minute: "2-digit", timeZoneName: "short" });

export const dayName = (day, year) => new Date(day).toLocaleDateString(LOCALE, { ...DATE, year, timeZone: "UTC" });

/** The time of an event or a rating. One that came with only a date is stored at midnight in UTC, and has no time to convert. */
export const dayOrMoment = (time) => (Date.parse(time) % (1000 * UNITS.day) ? moment(time) : dayName(time, "numeric"));

/** A whole percentage. Only exactly none is 0%, and only exactly all is 100%. */
export function percent(share) {
  const rounded = Math.round(share * 100);
  if (rounded === 0 && share > 0) return "<1%";
  return rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

/** A percentage to three digits. */
export const exactPercent = (share) => (share === null ? "–" : `${Number((100 * share).toPrecision(3))}%`);

/** With cents, or whatever the currency has. An amount that would round to nothing gets more digits. */
export function money(amount, currency) {
  if (amount === null) return "–";
  const style = currency ? { style: "currency", currency } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return amount.toLocaleString(LOCALE, { ...style, ...(amount && Math.abs(amount) < 0.01 && { maximumSignificantDigits: 2 }) });
}

/** In full, as in "1 hour 30 minutes", or in the largest `units` only. */
export function duration(seconds, units = Infinity) {
  let left = Math.floor(seconds);
  const parts = Object.entries(UNITS).map(([unit, size]) => {
    const whole = Math.floor(left / size);
    left %= size;
    return whole && counted(whole, unit);
  });
  const first = parts.findIndex(Boolean);
  return parts.slice(first, first + units).filter(Boolean).join(" ") || "0 seconds";
}

/** What follows "every": "hour", or "2 days". */
export const intervalInWords = (seconds) => duration(seconds).replace(/^1 (?=\w+$)/, "");

/** To the minute, or beyond a day to the hour. */
export const roughly = (seconds) => (seconds < 60 ? "less than a minute" : duration(seconds - (seconds % 60), 2));

/** For a time in the past. One that a clock puts slightly ahead is "just now". */
export function ago(time) {
  const seconds = (now() - new Date(time)) / 1000;
  return seconds < 60 ? "just now" : `${roughly(seconds)} ago`;
}

export function relative(time) {
  const seconds = (new Date(time) - now()) / 1000;
  return seconds > 0 ? `in ${roughly(seconds)}` : ago(time);
}

/** Marks spaces and invisible characters, so that "5 " does not read as "5". */
export function visibleId(id) {
  const code = (letter) => `[U+${letter.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}]`;
  return id.replace(/^ +| +$| {2,}/g, (spaces) => "␣".repeat(spaces.length)).replace(/[^\S ]|\p{Default_Ignorable_Code_Point}/gu, code);
}

export function scaleInWords({ min, max, step }) {
  return `${min} to ${max}, ${step === null ? "on a slider" : `in steps of ${step}`}`;
}
