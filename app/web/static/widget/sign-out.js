// foretaste.signOut(): ends a visitor's tokens, and leaves nothing of theirs on a page or in a tab of this site.

import { textOf } from "./attributes.js";
import { isParsed, ownServer, parsed } from "./loading.js";
import { lists } from "./page-rows.js";
import { Questionnaire, questionnaires } from "./questionnaire-element.js";
import { channel, forget } from "./storage.js";
import { endToken } from "./visitor.js";

// What a questionnaire's session, a holdout's list and a visit keep in the tab.
const VISITOR_KEYS = /^foretaste (unsent|sent|holdout|visit|\S*\/v1\/questionnaires) /;

const unended = new Map(); // each token's server, so that a call after a failure tries again
const tellTabs = channel("sign-out", (options) => signOutHere(options).catch(() => {}));

/** Ends `token`, or without one the tokens of all of the page's lists and questionnaires. */
export async function signOut({ token, server } = {}) {
  tellTabs({ token, server });
  // The parser may have more lists to bring.
  await Promise.all([signOutHere({ token, server }), isParsed() || parsed.then(() => signOutHere({ token, server }))]);
}

async function signOutHere({ token, server }) {
  if (token) unended.set(token, server ?? unended.get(token));
  for (const element of [...lists, ...questionnaires]) {
    const own = textOf(element, "token");
    if (!own || (token && own !== token)) continue;
    unended.set(own, server ?? textOf(element, "server"));
    element.setAttribute("token", "");
  }
  Questionnaire.signOut();
  forget((key) => VISITOR_KEYS.test(key));
  const home = await ownServer();
  const end = async ([each, address]) => {
    await endToken({ token: each, server: address || home });
    unended.delete(each);
  };
  await Promise.all([...unended].map(end));
}
