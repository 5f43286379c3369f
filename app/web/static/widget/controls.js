// The rating control that fits a scale: thumbs, stars, half stars, numbers or a slider.

import { button, h, icon } from "./dom.js";

const MOST_BUTTONS = 11;

function kindOf({ min, max, step, values }) {
  if (step === null || values.length > MOST_BUTTONS) return slider;
  if (values.length === 2) return thumbs;
  const fitsStars = (step === 1 && min === 1) || (step === 0.5 && (min === 0.5 || min === 1));
  return fitsStars && Number.isInteger(max) && max <= 5 ? stars : numbers;
}

/**
 * Gives {element, reset(given), describe(rating)}. `rate` is called with the chosen rating.
 * `given` is the rating that the item already has, or null.
 */
export function ratingControl(scale, say, rate) {
  return kindOf(scale)(scale, say, rate);
}

function markGiven(buttons, values, given) {
  buttons.forEach((each, index) => (each.ariaCurrent = values[index] === given ? "true" : null));
}

function thumbs({ min, max }, say, rate) {
  const describe = (rating) => say(rating === max ? "like" : "dislike");
  const thumb = (rating, side) => button({ class: side }, () => rate(rating), icon("thumb"), describe(rating));
  const attributes = { class: "thumbs", role: "group", "aria-labelledby": "prompt title" };
  const buttons = [thumb(min, "down"), thumb(max, "up")];
  const reset = (given) => markGiven(buttons, [min, max], given);
  return { element: h("div", attributes, ...buttons), reset, describe };
}

function stars({ min, max, step, values }, say, rate) {
  const describe = (rating) => say("stars", { rating, max });
  const part = (rating) => {
    if (!Number.isInteger(rating)) return "first-half";
    return step === 1 || rating === min ? "whole" : "second-half";
  };
  const buttons = values.map((rating) => {
    const label = describe(rating);
    return button({ class: part(rating), "aria-label": label, title: label }, () => rate(rating), icon("star"));
  });
  return { element: toolbar("stars", buttons, say), reset: (given) => markGiven(buttons, values, given), describe };
}

function numbers({ max, values }, say, rate) {
  const describe = (rating) => say("number", { rating, max });
  const buttons = values.map((rating) =>
    button({ "aria-label": describe(rating) }, () => rate(rating), say.write(rating)),
  );
  return { element: toolbar("numbers", buttons, say), reset: (given) => markGiven(buttons, values, given), describe };
}

function slider({ min, max, step }, say, rate) {
  const describe = (rating) => say("number", { rating, max });
  // A round step that gives a scale without one at least a hundred positions.
  const notch = step ?? Number(`1e${Math.floor(Math.log10((max - min) / 100))}`);
  const output = h("span", { class: "value", "aria-hidden": "true" });
  const show = () => (output.textContent = say.write(input.valueAsNumber));
  const submit = () => rate(input.valueAsNumber);
  const input = h("input", {
    type: "range",
    min,
    max,
    step: notch,
    "aria-labelledby": "prompt title",
    oninput: show,
    onkeydown: (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // the widget may stand inside a form
      if (!event.repeat) submit();
    },
  });
  const track = h("div", {}, input, ends(say));
  return {
    element: h("div", { class: "slider" }, track, output, button({ class: "primary" }, submit, say("rate"))),
    reset(given) {
      input.value = given ?? (min + max) / 2;
      show();
    },
    describe,
  };
}

function ends(say) {
  return h("p", { class: "ends" }, h("span", {}, say("lowest")), h("span", {}, say("highest")));
}

/** One tab stop. Arrows move without answering, which radio buttons would not allow. */
function toolbar(kind, buttons, say) {
  const stopAt = (chosen) => buttons.forEach((each) => (each.tabIndex = each === chosen ? 0 : -1));
  const onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const right = event.target.matches(":dir(rtl)") ? -1 : 1;
    const moves = { ArrowRight: at + right, ArrowLeft: at - right, ArrowUp: at + 1, ArrowDown: at - 1 };
    const to = { ...moves, Home: 0, End: buttons.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons[to]?.focus();
  };
  stopAt(buttons[0]);
  const onfocusin = (event) => stopAt(event.target);
  const attributes = { class: kind, role: "toolbar", "aria-labelledby": "prompt title", onkeydown, onfocusin };
  return h("div", { class: "scale" }, h("div", attributes, ...buttons), ends(say));
}
