// How an item is shown: its name, its details and its cover.

import { h, itemAddress } from "./dom.js";

const PATTERNS = 4;

export function nameOf(entry) {
  return entry.title || entry.item;
}

export function detailsOf(entry) {
  return [entry.subtitle, ...(entry.categories ?? []).slice(0, 3)].filter(Boolean).join(" · ");
}

export function linkTo(entry) {
  const href = itemAddress(entry.url);
  return href ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, nameOf(entry)) : nameOf(entry);
}

/** The image, over a drawn cover that shows while it loads, if it fails, or where there is none. */
export function cover(entry) {
  let seed = 0;
  for (const letter of nameOf(entry)) seed = (Math.imul(seed, 31) + letter.codePointAt(0)) >>> 0;
  const src = itemAddress(entry.image_url);
  const element = h(
    "span",
    {
      class: `cover pattern-${(seed >>> 9) % PATTERNS}`,
      "data-initial": nameOf(entry).replace(/^(the|an?) /i, "").match(/[\p{L}\p{N}]/u)?.[0],
      "aria-hidden": "true",
    },
    src && h("img", { alt: "", referrerpolicy: "no-referrer", onerror: (event) => event.target.remove(), src }),
  );
  element.style.setProperty("--hue", 140 + (seed % 260)); // dark yellows look muddy
  return element;
}
