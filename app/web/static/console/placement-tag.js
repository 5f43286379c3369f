// The tag that puts a placement on a page.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { action, copyButton, muted, panel, row, toast } from "./parts.js";
import { atLeast } from "./roles.js";

const ROOM = `foretaste-recommendations:not(:defined, [token=""], [hidden]) {
  display: block; height: var(--foretaste-list-height, 25em); animation: foretaste-absent 0s 15s forwards;
}
@keyframes foretaste-absent { to { height: 0; } }`;
const ROOM_FOR_SEARCH = "foretaste-search:not(:defined, [hidden]) { display: block; height: 2.75em; }";
const WITH_HEADING = ["buy-again", "recent", "because", "segment"];

const escaped = (text) => text.replace(/[&"<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export function tagPanel({ name, kind, variants, attributes: shown, public: isPublic }, sample) {
  const needsItem = [kind, ...variants.map((each) => each.kind)].includes("similar-items");
  const kinds = (variants.length ? variants : [{}]).map((each) => each.kind ?? kind).filter((each) => each !== "none");
  const hasHeading = kinds.length > 0 && kinds.every((each) => WITH_HEADING.includes(each));
  const tag = kinds.includes("search") ? "foretaste-search" : "foretaste-recommendations";
  const code = h("pre", { class: "tag" });

  function write(token, item) {
    const attributes = Object.entries({ placement: name, token, ...(needsItem && { item: item ?? "{{ item }}" }) });
    code.textContent =
      `<script src="${escaped(new URL("embed/v1.js", document.baseURI).href)}" async></script>\n` +
      `<${tag} ${attributes.map(([key, value]) => `${key}="${escaped(value)}"`).join(" ")}></${tag}>`;
  }

  async function tryOut() {
    const { user = "trial-visitor", item } = sample();
    write((await send("POST", "visitor-tokens", { user, days: 1 })).token, item);
    toast(`The tag now has a token of “${user}”, for a day. Use it for trying only.`);
  }

  write("{{ token }}");
  return panel(
    "The tag",
    muted("Your server gets each visitor's token from ", h("code", {}, "POST /v1/visitor-tokens"), ". Your site must be in ", h("code", {}, "FORETASTE_CORS_ORIGINS"), "."),
    !isPublic && h("p", { class: "notice" }, "This placement is not public, so the tag would show nothing."),
    code,
    row(copyButton("tag", code), atLeast("owner") && action("Fill in a trial token", tryOut)),
    hasHeading && muted("This row brings its own heading, in English, so the tag needs no ", h("code", {}, "heading"), "."),
    [shown, ...variants.map((each) => each.attributes)].flat().some((each) => /price$/i.test(each)) &&
      muted("To show prices in your currency, add it to the tag, such as ", h("code", {}, 'currency="EUR"'), "."),
    muted("In your style sheet, this keeps the tag's room until the script has come, so that your page does not jump."),
    h("pre", {}, kinds.includes("search") ? ROOM_FOR_SEARCH : ROOM),
  );
}
