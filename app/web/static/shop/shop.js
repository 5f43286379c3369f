// The demo's shop. The routes under `demo/` stand in for a shop's own server, which would hold the key.

import { request } from "../console/api.js";
import { detailsOf, nameOf } from "../widget/item.js";
import { recall, remember } from "../widget/storage.js";

const VISITOR = "foretaste demo visitor";
const QUESTIONNAIRE = "foretaste demo questionnaire";
const PRICE = 4;

const [heading, lead, buying, leaving, status] = ["h1", ".lead", "#buying", "#leaving", "[role=status]"].map((each) => document.querySelector(each));
const item = new URLSearchParams(location.search).get("item");
document.querySelector(item ? "#home" : "#film").remove();
const shelves = document.querySelectorAll("foretaste-recommendations");

/** A new questionnaire makes a new visitor. */
async function visitor() {
  const questionnaire = recall(QUESTIONNAIRE);
  const known = recall(VISITOR);
  if (known?.questionnaire === questionnaire) return known;
  const { token } = await request("POST", `demo/visits?${new URLSearchParams(questionnaire ? { questionnaire } : {})}`, {});
  remember(VISITOR, { questionnaire, token });
  return { token };
}

async function showFilm() {
  const film = await request("GET", `demo/films/${encodeURIComponent(item)}`, {});
  document.title = `${nameOf(film)} · The film shop`;
  [heading.textContent, lead.textContent, buying.hidden] = [nameOf(film), detailsOf(film), false];
  // An empty row would take its room first, and then give it back.
  if (!film.series) document.querySelector("[placement=series]").remove();
}

/** The questionnaire names the user, so with it the next visit would be the same person's. */
function forgetVisitor() {
  for (const key of [VISITOR, QUESTIONNAIRE]) remember(key, null);
}

function bought() {
  status.textContent = "The purchase is recorded.";
  for (const shelf of shelves) shelf.refresh();
}

function fail({ detail }) {
  status.textContent = detail;
}

buying.querySelector("button").onclick = async () => {
  await customElements.whenDefined("foretaste-recommendations");
  foretaste.track({ type: "purchase", item, value: PRICE }).then(bought, fail);
};
leaving.hidden = Boolean(item);
leaving.onclick = async () => {
  await customElements.whenDefined("foretaste-recommendations");
  forgetVisitor();
  await foretaste.signOut().catch(() => {}); // the tab has forgotten the token either way
  location.assign("shop");
};
addEventListener("foretaste-list", ({ detail }) => {
  if (detail.placement === "because") document.querySelector("#invitation").hidden = detail.items.length > 0;
});
addEventListener("foretaste-error", ({ detail }) => {
  if (detail.status !== 401) return;
  forgetVisitor();
  status.textContent = "Your visit has ended. Reload the page to start another.";
});

try {
  const [{ token }] = await Promise.all([visitor(), item && showFilm()]);
  document.querySelector("foretaste-search").setAttribute("token", token);
  for (const shelf of shelves) {
    if (item) shelf.setAttribute("item", item);
    shelf.setAttribute("token", token);
  }
  // A film that was opened by its address had no click. The rows say if the token has ended.
  await customElements.whenDefined("foretaste-recommendations");
  if (item) foretaste.track({ type: "view", item }).catch(() => {});
} catch (failure) {
  fail(failure);
}
