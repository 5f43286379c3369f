// What the model expects one user to make of any item.

import { h } from "../widget/dom.js";
import { nameOf } from "../widget/item.js";
import { get, send } from "./api.js";
import { ratingColumns } from "./charts.js";
import { fixed } from "./format.js";
import { field, fill, form, muted, panel, submit } from "./parts.js";

const MATCHES = 3;

export function predictionPanel(user, ratings) {
  const input = h("input", { type: "search", required: true, maxlength: 256, placeholder: "Title or id" });
  const result = h("div", { "aria-live": "polite" });

  async function predict() {
    const { items } = await get(`items?${new URLSearchParams({ q: input.value, n: MATCHES })}`);
    if (!items.length) return fill(result, muted("No item matches that search."));
    const { scale, predictions } = await send("POST", "predictions", { user, items: items.map(({ item }) => item) });
    const tile = ({ item, rating, probabilities, known }, index) => {
      const given = ratings.find((each) => each.item === item);
      return h(
        "li",
        {},
        h("h3", { dir: "auto" }, nameOf(items[index])),
        muted(`Predicted ${fixed(rating, 1)}`, given && ` · they gave ${given.rating}`),
        !known && h("small", {}, "A rough guess: it had no ratings when the model was trained."),
        ratingColumns("The chance of each rating", probabilities, scale),
      );
    };
    fill(result, h("ul", { class: "tiles" }, ...predictions.map(tile)));
  }

  return panel("Would they like it?", form({ class: "inline" }, predict, result, field("Item", input), submit("Predict")), result);
}
