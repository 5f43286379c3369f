// Shows the sign-in form or, once there is a key, the screen that the address names.

import { h } from "../widget/dom.js";
import { hasKey, keepKey } from "./api.js";
import { askToLeave, closeDialogs, hasEdits } from "./dialog.js";
import { eventsScreen } from "./events.js";
import { feedsScreen } from "./feeds.js";
import { itemsScreen } from "./items.js";
import { learnedScreen } from "./learned.js";
import { modelsScreen } from "./models.js";
import { onboardingScreen } from "./onboarding.js";
import { overviewScreen } from "./overview.js";
import { action, problem } from "./parts.js";
import { placementsScreen } from "./placements.js";
import { searchScreen } from "./search.js";
import { signInForm } from "./sign-in.js";
import { uploadScreen } from "./upload.js";
import { usersScreen } from "./users.js";

// A screen takes {argument, signal, refresh} and gives its elements. `signal` aborts when it is left.
const SCREENS = new Map([
  ["overview", { title: "Overview", build: overviewScreen }],
  ["upload", { title: "Upload", build: uploadScreen }],
  ["feeds", { title: "Feeds", build: feedsScreen }],
  ["items", { title: "Items", build: itemsScreen }],
  ["users", { title: "Users", build: usersScreen }],
  ["events", { title: "Events", build: eventsScreen }],
  ["placements", { title: "Placements", build: placementsScreen }],
  ["search", { title: "Search", build: searchScreen }],
  ["models", { title: "Models", build: modelsScreen }],
  ["learned", { title: "What it learned", build: learnedScreen }],
  ["onboarding", { title: "Onboarding", build: onboardingScreen }],
]);

const [nav, main, signOut] = ["nav", "main", "#sign-out"].map((selector) => document.querySelector(selector));
let visit = new AbortController();

function leave() {
  visit.abort();
  visit = new AbortController();
  nav.hidden = signOut.hidden = !hasKey();
  return visit.signal;
}

function showSignIn(message) {
  leave();
  closeDialogs();
  document.title = "Sign in · Foretaste console";
  main.replaceChildren(signInForm(showScreen, message));
  main.querySelector("input").focus();
}

/** An id in the address is encoded, unless someone typed it there. */
function decoded(step) {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

function showScreen() {
  if (!hasKey()) return showSignIn();
  closeDialogs();
  const [wanted, argument] = location.hash.slice(1).split("/").map(decoded);
  const name = SCREENS.has(wanted) ? wanted : "overview";
  const { title, build } = SCREENS.get(name);
  const heading = h("h1", { tabindex: -1 }, title);
  const content = h("div", { class: "stack" }, h("p", { class: "muted loading" }, "Loading…"));

  async function refresh() {
    if (!content.isConnected) return;
    const signal = leave();
    let elements;
    try {
      elements = await build({ argument, signal, refresh });
    } catch (failure) {
      elements = [problem(failure, action("Try again", refresh))];
    }
    if (signal.aborted) return;
    content.replaceChildren(...elements.filter(Boolean));
    if (document.activeElement === document.body) heading.focus({ preventScroll: true });
  }

  document.title = `${title} · Foretaste console`;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  main.replaceChildren(heading, content);
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
  refresh();
}

/** A change of the address cannot be refused, so the old one is put back until the user agrees. */
async function navigate({ oldURL }) {
  if (!hasEdits()) return showScreen();
  history.pushState(null, "", oldURL);
  closeDialogs();
  if (await askToLeave()) history.back();
}

nav.append(...[...SCREENS].map(([name, { title }]) => h("a", { href: `#${name}` }, title)));
signOut.addEventListener("click", async () => {
  if (hasEdits() && !(await askToLeave())) return;
  keepKey(null);
  location.reload(); // so that nothing read with the key stays in memory
});
addEventListener("key-refused", () => showSignIn("The server no longer accepts that key. Sign in with the current one."));
addEventListener("hashchange", navigate);
showScreen();
