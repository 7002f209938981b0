// Switches that break the model, and what it writes with and without them.

import { upTo } from "./address.js";
import { button, div, make, note } from "./dom.js";

/** @import { Settings } from "./address.js" */
/** @import { Controls, View } from "./playground.js" */

/** @param {string} text */
function aside(text) {
  return make("i", {}, text);
}

/**
 * Show the broken model's translation, marking the words that the whole one's lacks.
 * @param {string} broken @param {string} whole
 */
function compare(broken, whole) {
  if (broken === whole) return [broken, aside(" No change.")];
  if (!broken) return [aside("It wrote nothing.")];
  const known = whole.split(" ");
  const words = broken.split(" ");
  return words.flatMap((word) => [known.includes(word) ? word : make("mark", {}, word), " "]);
}

/** @param {HTMLElement} host @param {Controls} controls @returns {View} */
export function switchesView(host, { change }) {
  const [board, results] = [div("switches"), div("results")];
  /** @type {Settings} */
  let settings;

  /** @param {string} name @param {string} label @param {...(Node | string)} face */
  function toggle(name, label, ...face) {
    const flip = () => {
      const others = settings.off.filter((part) => part !== name);
      change({ off: settings.off.includes(name) ? others : [...others, name] });
    };
    return Object.assign(button("switch", flip, ...face), { name, ariaLabel: label, title: label });
  }

  /**
   * @param {string} stack @param {number} layers @param {number} heads
   * @param {Record<string, string>} kinds the title of each kind of attention
   */
  function table(stack, layers, heads, kinds) {
    const titles = [`The ${stack}`, ...Object.values(kinds).map((kind) => `${kind} heads`)];
    const rows = upTo(layers).flatMap((layer) => [
      toggle(`${stack}.${layer}`, `Skip layer ${layer} of the ${stack}`, `Layer ${layer}`),
      ...Object.entries(kinds).map(([kind, title]) => {
        const where = `${title.toLowerCase()} in layer ${layer} of the ${stack}`;
        const each = upTo(heads).map((head) =>
          toggle(`${kind}.${layer}.${head}`, `Silence head ${head} of ${where}`, String(head)),
        );
        return div("heads", ...each);
      }),
    ]);
    return div(`stack ${stack}`, ...titles.map((title) => note(title)), ...rows);
  }

  /** @param {Sizes} sizes */
  function build({ n_encoder_layers, n_decoder_layers, n_heads }) {
    const self = "Self-attention";
    board.replaceChildren(
      div(
        "wholesale",
        toggle("positions", "Switch off positions", "Positions"),
        toggle("scale", "Switch off dividing by √d_k", "Dividing by √d", make("sub", {}, "k")),
      ),
      table("encoder", n_encoder_layers, n_heads, { encoder: self }),
      table("decoder", n_decoder_layers, n_heads, { decoder: self, cross: "Cross-attention" }),
    );
  }

  host.replaceChildren(note("Press a part to switch it off"), board, results);
  return {
    changed(now) {
      if (now.model !== settings?.model) build(CARDS[now.model].sizes);
      settings = now;
      for (const each of board.querySelectorAll("button")) {
        each.ariaPressed = String(now.off.includes(each.name));
      }
    },
    async show({ translation }, { off, sentence }, { again }) {
      const other = off.length ? (await again({ off: [] })).journeys[sentence - 1] : undefined;
      const whole = other?.translation ?? translation;
      const broken = other ? compare(translation, whole) : [aside("Nothing is switched off yet.")];
      results.replaceChildren(
        note("Whole"),
        make("p", { id: "whole" }, whole),
        note("Broken"),
        make("p", { id: "broken" }, ...broken),
      );
    },
  };
}
