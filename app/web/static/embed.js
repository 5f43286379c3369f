// Served as /embed/v1.js, joined with all that it imports. It runs as a classic script or a module, at any moment.
// Defines the three elements, foretaste.track() and foretaste.signOut().

import { isParsed, parsed } from "./widget/loading.js";
import { lists } from "./widget/page-rows.js";
import { QUESTIONNAIRE, Questionnaire } from "./widget/questionnaire-element.js";
import { RECOMMENDATIONS, Recommendations } from "./widget/recommendations-element.js";
import { SEARCH, Search } from "./widget/search-element.js";
import { signOut } from "./widget/sign-out.js";
import { visitorOf } from "./widget/tag.js";
import { sendEvent } from "./widget/visitor.js";

/** `options` may give the `token` and the `server`. By default they are those of the page's first list. */
async function track(event, options = {}) {
  if (!options.token && !isParsed()) await parsed;
  const first = document.querySelector(`${RECOMMENDATIONS}[token]`) ?? [...lists].find((list) => list.hasAttribute("token"));
  return sendEvent({ ...(await visitorOf(first)), ...options }, event);
}

// A page may load the script twice.
if (!customElements.get(RECOMMENDATIONS)) {
  // An element whose id is "foretaste" would show through a plain read.
  if (!Object.hasOwn(window, "foretaste")) window.foretaste = {};
  Object.assign(window.foretaste, { track, signOut });
  customElements.define(QUESTIONNAIRE, Questionnaire);
  customElements.define(RECOMMENDATIONS, Recommendations);
  customElements.define(SEARCH, Search);
}
