// Leads from the finished questionnaire to the shop, which takes over its answers.

import { remember } from "../widget/storage.js";

addEventListener("foretaste-start", ({ detail }) => remember("foretaste demo questionnaire", detail.questionnaire));
for (const name of ["start", "answer", "done"]) {
  addEventListener(`foretaste-${name}`, ({ detail }) => (document.querySelector("#invitation").hidden = !detail.state?.done));
}
