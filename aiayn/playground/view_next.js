// The likeliest next tokens at any step, and a choice of another (chapter 16).

import { button, div, make, note, percent, shaded } from "./dom.js";
import { idsOf } from "./search.js";

/** @import { Controls, View } from "./playground.js" */
/** @import { Journey } from "./translator.js" */

const N_OFFERED = 8;

/**
 * The step at which the model was least sure, which is the most fun to change.
 * @param {Journey} journey
 */
function leastSure({ best }) {
  const logProbs = best.tokens.map((token) => token.likeliest[0].logProb);
  return logProbs.indexOf(Math.min(...logProbs));
}

/** @param {HTMLElement} host @param {Controls} controls @returns {View} */
export function nextView(host, { change }) {
  const [written, question, options] = [div("tokens"), note(), div("options")];

  /** @param {Journey} journey @param {number} step */
  function offer({ best, tokenizer }, step) {
    const before = idsOf(best).slice(0, step);
    const taken = best.tokens[step];
    const likeliest = taken.likeliest.slice(0, N_OFFERED);
    const choices = likeliest.some(({ id }) => id === taken.id) ? likeliest : [...likeliest, taken];
    for (const [index, token] of [...written.children].entries()) {
      token.ariaPressed = String(index === step);
    }
    question.textContent = step
      ? `What could follow “${tokenizer.decode(before)}”? Choose one`
      : "What could come first? Choose one";
    const bars = choices.map(({ id, logProb }) => {
      const choose = () => change({ start: [...before, id] });
      const label = [tokenizer.pieces[id], percent(logProb)].map((text) => make("span", {}, text));
      const bar = shaded(button("bar", choose, ...label), Math.exp(logProb));
      bar.ariaCurrent = String(id === taken.id);
      return bar;
    });
    options.replaceChildren(...bars);
  }

  return {
    show(journey) {
      const { best, tokenizer, start } = journey;
      const hadFocus = options.contains(document.activeElement);
      const tokens = best.tokens.map(({ id, logProb }, step) => {
        const look = `token query${step === start.length - 1 ? " chosen" : ""}`;
        const label = [tokenizer.pieces[id], make("small", {}, percent(logProb))];
        return shaded(
          button(look, () => offer(journey, step), ...label),
          Math.exp(logProb),
        );
      });
      written.replaceChildren(...tokens);
      offer(journey, Math.min(start.length || leastSure(journey) + 1, tokens.length) - 1);
      const prompt = note("Each token, with the probability that the model gave it. Pick a step");
      host.replaceChildren(prompt, written, question, options);
      const current = options.querySelector("[aria-current=true]");
      if (hadFocus && current instanceof HTMLElement) current.focus({ preventScroll: true });
    },
  };
}
