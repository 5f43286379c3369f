// One recommended item as a card.

import { attributeLines } from "./attribute-lines.js";
import { h, itemAddress, resolved } from "./dom.js";
import { cover, detailsOf, nameOf } from "./item.js";
import { whyOf } from "./wording.js";

const MIDDLE_BUTTON = 1;

/** `link` is a pattern with {item}. With nowhere to go, a card is plain, unless the page acts on `buttons` itself. */
export function card(entry, { link, buttons, currency, say, wording }, clicked) {
  const [href, { onclick, onauxclick }] = [hrefOf(entry, link), opening(clicked)];
  const title = h("strong", { dir: "auto" }, nameOf(entry));
  const opener = href ? h("a", { href, onclick, onauxclick }, title) : buttons && h("button", { type: "button", onclick }, title);
  const line = (text, kind) => text && h("p", { class: kind, part: kind, dir: "auto" }, text);
  const attributes = attributeLines(entry.attributes, say, wording, currency).map((text) => line(text, "attribute"));
  return h("li", { part: "card" }, cover(entry), opener || title, line(detailsOf(entry), "details"), ...attributes, line(whyOf(entry, say) || reasonOf(entry, say), "reason"));
}

export function hrefOf(entry, link) {
  return link ? resolved(link.replaceAll("{item}", encodeURIComponent(entry.item))) : addressOf(entry.url);
}

/** The listeners by which a link is opened. A double click counts once. */
export function opening(clicked) {
  return { onclick: (event) => event.detail > 1 || clicked(), onauxclick: (event) => event.button === MIDDLE_BUTTON && clicked() };
}

/** A card also takes an address that is relative to the page, such as tea.html. */
function addressOf(url) {
  return itemAddress(url) ?? (/^[^\0- /\\]/.test(url ?? "") ? resolved(url) : null);
}

function reasonOf({ because: [first] = [], interests = [] }, say) {
  if (first) return say(first.type ? "becauseVisited" : "because", { titles: [nameOf(first)] });
  return interests.length ? say("becauseInterest", { names: interests }) : "";
}
