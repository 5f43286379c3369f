// Runs one <foretaste-recommendations>: fetches a placement's list, shows it as cards, and reports their clicks.

import { listOf } from "./attributes.js";
import { card } from "./card.js";
import { h, icon } from "./dom.js";
import { loadSheets } from "./styles.js";
import { colourProbe } from "./theme.js";
import { post, resend, sendEvent, visitorOf } from "./visitor.js";
import { speaker } from "./wording.js";

let loading = null;
let sheets;

/** Gives the class, once all that it needs has loaded. */
export async function prepare() {
  loading ??= loadSheets("../tokens.css", "theme.css", "item.css", "shelf.css").finally(() => (loading = null));
  sheets ??= await loading;
  return Shelf;
}

class Shelf {
  #host;
  #emptySheets;
  #frame = h("div", { class: "frame", part: "frame" });
  #turn = 0;

  constructor(host) {
    this.#host = host;
    this.#emptySheets = [...host.shadowRoot.adoptedStyleSheets];
    host.shadowRoot.replaceChildren(h("div", { class: "sizer" }, colourProbe(host, this.#frame), this.#frame));
  }

  async show() {
    const [host, turn] = [this.#host, ++this.#turn];
    const [placement, visitor] = [host.getAttribute("placement")?.trim(), visitorOf(host)];
    // An attribute that is there but empty is still to be filled in by the page.
    const isWaiting = ["token", "item", "items"].some((name) => host.getAttribute(name)?.trim() === "");
    if (!placement || isWaiting) return this.#draw(null);
    const n = host.getAttribute("n")?.trim();
    const body = { item: host.getAttribute("item") ?? undefined, items: listOf(host, "items"), n: n ? Number(n) : undefined };
    try {
      await resend(visitor);
      const list = await post(visitor, `placements/${encodeURIComponent(placement)}`, body);
      if (turn !== this.#turn) return;
      this.#draw(list, visitor);
      this.#tell("list", list);
    } catch (failure) {
      if (turn !== this.#turn) return;
      this.#draw(null);
      this.#report(failure);
    }
  }

  #draw(list, visitor) {
    const host = this.#host;
    host.shadowRoot.adoptedStyleSheets = list?.items.length ? sheets : this.#emptySheets;
    if (!list?.items.length) return this.#frame.replaceChildren();
    const wording = this.#wording();
    const say = speaker(wording, host.closest("[lang]")?.lang || "en");
    const heading = host.getAttribute("heading")?.trim();
    const clicked = (entry) => {
      const { recommendation } = list;
      if (visitor.token) sendEvent(visitor, { type: "click", item: entry.item, recommendation }).catch((failure) => this.#report(failure));
      this.#tell("click", { recommendation, item: entry });
    };
    const cards = list.items.map((entry) => card(entry, host.getAttribute("link"), say, wording, clicked));
    const isGrid = host.getAttribute("layout")?.trim().toLowerCase() === "grid";
    const row = h("ol", { role: "list", class: isGrid ? "grid" : "row", part: "list", "aria-label": heading || say("shelf") }, ...cards);
    const top = h("div", { class: "top" }, heading && h("h2", { part: "heading" }, heading), !isGrid && arrows(row, say));
    this.#frame.replaceChildren(top, row);
  }

  #wording() {
    try {
      return JSON.parse(this.#host.getAttribute("wording"));
    } catch {
      this.#report({ status: 0, code: "bad_wording", detail: "`wording` is not JSON, so English is used." });
      return null;
    }
  }

  /** A visitor is shown nothing, so the owner is told in the browser's console. */
  #report({ status, code, detail }) {
    console.warn(`Foretaste, placement ${this.#host.getAttribute("placement")}: ${detail}`);
    this.#tell("error", { status, code, detail });
  }

  #tell(name, more) {
    const detail = { placement: this.#host.getAttribute("placement"), ...more };
    this.#host.dispatchEvent(new CustomEvent(`foretaste-${name}`, { detail, bubbles: true, composed: true }));
  }
}

/** For a mouse, which cannot swipe. They show only while the row overflows. */
function arrows(row, say) {
  const arrow = (key, way) => {
    const onclick = () => row.scrollBy({ left: way * row.clientWidth * (row.matches(":dir(rtl)") ? -0.8 : 0.8) });
    return h("button", { type: "button", class: key, "aria-label": say(key), onclick }, icon("next"));
  };
  const both = h("div", { class: "arrows", hidden: true }, arrow("earlier", -1), arrow("later", 1));
  new ResizeObserver(() => (both.hidden = row.scrollWidth <= row.clientWidth + 1)).observe(row);
  return both;
}
