// Shows the sign-in form or, once there is a key, the screen that the address names.

import { h } from "../widget/dom.js";
import { get, hasKey, signOut } from "./api.js";
import { changesScreen } from "./changes.js";
import { askToLeave, closeDialogs, hasEdits } from "./dialog.js";
import { eventsScreen } from "./events.js";
import { feedsScreen } from "./feeds.js";
import { itemsScreen } from "./items.js";
import { keysScreen } from "./keys.js";
import { learnedScreen } from "./learned.js";
import { modelsScreen } from "./models.js";
import { onboardingScreen } from "./onboarding.js";
import { overviewScreen } from "./overview.js";
import { action, badge, fill, linkButton, problem } from "./parts.js";
import { placementsScreen } from "./placements.js";
import { atLeast, roleLabel, setSignedIn, signedIn } from "./roles.js";
import { searchScreen } from "./search.js";
import { signInForm } from "./sign-in.js";
import { uploadScreen } from "./upload.js";
import { usersScreen } from "./users.js";

// A screen takes {argument, detail, signal, refresh} and gives its elements. Its address is #name/argument/detail,
// and `signal` aborts when it is left. One with a `role` is only for that role and those above it.
const SCREENS = new Map([
  ["overview", { title: "Overview", build: overviewScreen }],
  ["upload", { title: "Upload", build: uploadScreen, role: "owner" }],
  ["feeds", { title: "Feeds", build: feedsScreen, role: "owner" }],
  ["items", { title: "Items", build: itemsScreen }],
  ["users", { title: "Users", build: usersScreen, role: "owner" }],
  ["events", { title: "Events", build: eventsScreen }],
  ["placements", { title: "Placements", build: placementsScreen }],
  ["search", { title: "Search", build: searchScreen }],
  ["models", { title: "Models", build: modelsScreen }],
  ["learned", { title: "What it learned", build: learnedScreen }],
  ["onboarding", { title: "Onboarding", build: onboardingScreen }],
  ["changes", { title: "Changes", build: changesScreen }],
  ["keys", { title: "Keys", build: keysScreen, role: "owner" }],
]);

const [nav, main, who, signOutButton] = ["nav", "main", "#signed-in", "#sign-out"].map((selector) => document.querySelector(selector));
let visit = new AbortController();

const isOffered = ({ role = "viewer" }) => atLeast(role);

function leave() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

/** Shows who is signed in, and links to their screens. */
function drawFrame() {
  const me = signedIn();
  nav.hidden = who.hidden = !me;
  signOutButton.hidden = !hasKey();
  fill(who, me && h("bdi", { title: me.name }, me.name), me && badge(roleLabel(me.role)));
  fill(nav, ...[...SCREENS].map(([name, screen]) => isOffered(screen) && h("a", { href: `#${name}` }, screen.title)));
}

/** With a key that was kept over a reload, first asks whose it is. */
async function start() {
  if (!hasKey()) return showSignIn();
  try {
    if (!signedIn()) setSignedIn(await get("admin/me"));
  } catch (failure) {
    if (hasKey()) fill(main, h("h1", {}, "Console"), problem(failure, action("Try again", start)));
  }
  drawFrame();
  showScreen();
}

function showSignIn(message) {
  leave();
  setSignedIn(null);
  drawFrame();
  closeDialogs();
  document.title = "Sign in · Foretaste console";
  main.replaceChildren(signInForm(start, message));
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

function forbiddenScreen() {
  const words = `This screen is only for owners, and you are signed in as a ${signedIn().role}.`;
  return [h("div", { class: "notice" }, h("p", {}, words), linkButton("Go to the overview", "#overview"))];
}

function showScreen() {
  if (!signedIn()) return;
  closeDialogs();
  const [wanted, argument, detail] = location.hash.slice(1).split("/").map(decoded);
  const name = SCREENS.has(wanted) ? wanted : "overview";
  const screen = SCREENS.get(name);
  const [title, build] = [screen.title, isOffered(screen) ? screen.build : forbiddenScreen];
  const heading = h("h1", { tabindex: -1 }, title);
  const content = h("div", { class: "stack" }, h("p", { class: "muted loading" }, "Loading…"));

  async function refresh() {
    if (!content.isConnected) return;
    const signal = leave();
    let elements;
    try {
      elements = await build({ argument, detail, signal, refresh });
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

signOutButton.addEventListener("click", async () => {
  if (!hasEdits() || (await askToLeave())) signOut();
});
addEventListener("key-refused", () => showSignIn("The server no longer accepts that key. It may have expired or been removed."));
addEventListener("hashchange", navigate);
start();
