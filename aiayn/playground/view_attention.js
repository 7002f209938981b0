// Every head's attention, in the viewer of aiayn/viz/viewer.js (chapter 21).

import { div } from "./dom.js";
import { idsOf } from "./search.js";
import { START } from "./tokenizer.js";

/** @import { Weights } from "./model.js" */
/** @import { Controls, View } from "./playground.js" */

/**
 * Turn weights by query, layer and head into thousandths by layer, head and query.
 * @param {Weights[]} queries @param {string[]} keys
 */
function grids(queries, keys) {
  return queries[0].map((heads, layer) =>
    heads.map((_, head) =>
      // A decoder's query has no weights for the keys that come after it.
      queries.map((query) => keys.map((_, key) => 1000 * (query[layer][head][key] ?? 0))),
    ),
  );
}

/** @param {HTMLElement} host @param {Controls} controls @returns {View} */
export function attentionView(host, { remember }) {
  const frame = div("viewer");
  const root = frame.attachShadow({ mode: "open" });
  root.addEventListener("change", () => {
    remember({ view: Array.from(root.querySelectorAll("select"), (menu) => menu.value).join(".") });
  });
  return {
    show({ ids, source, best, tokenizer }, settings) {
      const [given, written, read] = [ids, idsOf(best), [START, ...idsOf(best).slice(0, -1)]].map(
        (row) => row.map((id) => tokenizer.pieces[id]),
      );
      const steps = best.tokens.map((token) => token.step);
      /** @param {string[]} queries @param {string[]} keys @param {Weights[]} weights */
      const kindOf = (queries, keys, weights) => {
        const role = queries === given ? "a source token" : "a token written";
        return { queries, keys, role, weights: grids(weights, keys) };
      };
      const [own, cross] = [steps.map((step) => step.decoder), steps.map((step) => step.cross)];
      const kinds = {
        encoder: kindOf(given, given, source.attention),
        decoder: kindOf(written, read, own),
        cross: kindOf(written, given, cross),
      };
      const [kind, layer, head] = settings.view.split(".");
      buildViewer(frame, VIEWER_LAYOUT, kinds, { kind, layer, head });
      host.replaceChildren(frame);
    },
  };
}
