// Numbers and times as words.

const LOCALE = "en";
const UNITS = { day: 86_400, hour: 3_600, minute: 60, second: 1 };

export const count = (number) => number.toLocaleString(LOCALE);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const short = (number) => String(Number(number.toPrecision(4)));
export const fixed = (number, digits = 3) => number?.toFixed(digits) ?? "–";
export const moment = (time) => new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => seconds >= size) ?? ["second", 1];
  return counted(Math.round(seconds / size), unit);
}

export function relative(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  if (Math.abs(seconds) < 60) return "just now";
  return seconds > 0 ? `${duration(seconds)} ago` : `in ${duration(-seconds)}`;
}

export function scaleInWords({ min, max, step }) {
  return `${min} to ${max}, ${step === null ? "on a slider" : `in steps of ${step}`}`;
}
