// A row of cards that scrolls, and fits the room that was kept for it.

import { h, icon } from "./dom.js";

// In em, the largest first. Once the text needs more room, cards get wide and only their covers shrink.
const WIDEST = 13;
const SIZES = [...[13, 12, 11, 10, 9.5, 9, 8.5, 8].map((width) => [width, width]), ...[8, 7, 6, 5, 4, 3].map((cover) => [WIDEST, cover])];
const MOST_OF_WIDTH = 0.42; // so that a third card shows at the edge of a phone

/** Buttons that scroll the row, for a mouse, which cannot swipe. */
export function arrows(row, say) {
  const arrow = (key, way) => {
    const onclick = () => row.scrollBy({ left: way * row.clientWidth * (row.matches(":dir(rtl)") ? -0.8 : 0.8) });
    return h("button", { type: "button", class: key, "aria-label": say(key), onclick }, icon("next"));
  };
  return h("div", { class: "arrows" }, arrow("earlier", -1), arrow("later", 1));
}

/** Takes the largest covers with which the frame is no higher than its room. Arrows show only if the row overflows. */
export function fit(frame) {
  const row = frame.querySelector(".row");
  if (!row?.clientWidth) return;
  const style = getComputedStyle(frame);
  const widest = Math.max(8, (MOST_OF_WIDTH * row.clientWidth) / parseFloat(style.fontSize));
  // A site that sets the cards' width gets covers that fill it.
  const sizes = SIZES.filter(([, cover]) => cover <= widest).slice(0, style.getPropertyValue("--foretaste-card-width") ? 1 : Infinity);
  for (const [card, cover] of sizes) {
    row.style.setProperty("--card", `var(--foretaste-card-width, ${card}em)`);
    row.style.setProperty("--cover", `${(100 * cover) / card}%`);
    row.style.setProperty("--initial", `${Math.min(3, cover / 2.6)}em`);
    frame.querySelector(".arrows").hidden = row.scrollWidth <= row.clientWidth + 1;
    if (frame.offsetHeight <= Math.ceil(parseFloat(style.minHeight))) return;
  }
}
