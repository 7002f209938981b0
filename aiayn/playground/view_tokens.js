// The tokens that the model read and wrote, each above its id (chapter 4).

import { div, make, note } from "./dom.js";
import { idsOf } from "./search.js";

/** @import { View } from "./playground.js" */

/** @param {HTMLElement} host @returns {View} */
export function tokensView(host) {
  return {
    show({ ids, best, tokenizer }) {
      /** @param {number[]} row @param {string} side */
      const tokens = (row, side) =>
        row.map((id) => div(`token ${side}`, tokenizer.pieces[id], make("small", {}, String(id))));
      host.replaceChildren(
        note(`The encoder read ${ids.length} tokens`),
        div("tokens", ...tokens(ids, "key")),
        note(`The decoder wrote ${best.tokens.length}`),
        div("tokens", ...tokens(idsOf(best), "query")),
      );
    },
  };
}
