// What the tags of placements share: their wording, their currency, and how they report clicks and faults.

import { moneyFormat } from "./attribute-lines.js";
import { serverOf, textOf } from "./attributes.js";
import { emit } from "./dom.js";
import { ownServer } from "./loading.js";
import { lists } from "./page-rows.js";
import { keepOnly, letGo, sendEvent } from "./visitor.js";
import { speaker } from "./wording.js";

/** {server, token} as they are at the call. Without a tag, there is no token. */
export async function visitorOf(host = document.createElement("span")) {
  const [server, token] = [serverOf(host, null), textOf(host, "token")];
  return { server: server ?? (await ownServer()), token };
}

/** Like `visitorOf`. The tab then forgets any visitor whom no tag of the page has. */
export async function currentVisitor(host) {
  const visitors = await Promise.all([host, ...lists].map(visitorOf));
  keepOnly(visitors);
  return visitors[0];
}

export function dropToken(host, token) {
  visitorOf(host).then(({ server }) => letGo({ server, token: token.trim() }), () => {});
}

/** How entries are shown: {link, buttons, currency, say, wording}. */
export function styleOf(host) {
  const wording = wordingOf(host);
  const say = speaker(wording, host.closest("[lang]")?.lang || "en");
  return { link: host.getAttribute("link"), buttons: host.hasAttribute("buttons"), currency: currencyOf(host), say, wording };
}

export function reportClick(host, visitor, { recommendation }, entry) {
  // A late failure would be taken for one of the next person's token.
  const failed = (failure) => textOf(host, "token") === visitor.token && report(host, failure);
  if (visitor.token) sendEvent(visitor, { type: "click", item: entry.item, recommendation }).catch(failed);
  tell(host, "click", { recommendation, item: entry });
}

/** A visitor is shown no cause, so the owner is told in the browser's console. */
export function warn(host, detail) {
  console.warn(`Foretaste, placement ${host.getAttribute("placement")}: ${detail}`);
}

export function report(host, { status, code, detail }) {
  warn(host, detail);
  tell(host, "error", { status, code, detail });
}

export function tell(host, name, more) {
  emit(host, name, { placement: host.getAttribute("placement"), ...more });
}

function currencyOf(host) {
  const currency = textOf(host, "currency");
  if (moneyFormat("en", currency)) return currency;
  report(host, { status: 0, code: "bad_currency", detail: "`currency` must be a code of three letters, such as EUR." });
  return null;
}

function wordingOf(host) {
  try {
    return JSON.parse(host.getAttribute("wording"));
  } catch {
    report(host, { status: 0, code: "bad_wording", detail: "`wording` is not JSON, so English is used." });
    return null;
  }
}
