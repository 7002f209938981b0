// The welcome page: a box, above a picture that comes alive once the reader has used it.

import { defaults, readAddress, writeAddress } from "./address.js";
import { Box } from "./box.js";
import { div, make } from "./dom.js";
import { linesView } from "./view_lines.js";
import { whatStoodForWhat } from "./view_swaps.js";

/** @param {HTMLElement} host which holds the picture */
export function openWelcome(host) {
  const figure = div("", ...host.childNodes);
  const swaps = make("p", { className: "note swaps" });
  const onward = make("a", { href: "playground.html" }, "Look inside, in the playground →");
  const settings = { ...defaults(), text: readAddress(location.search).text };
  const box = new Box(settings, {
    refused() {
      lines.show(undefined);
      swaps.textContent = "";
      onward.search = "";
    },
    translated({ journeys }) {
      lines.show(journeys.at(-1));
      swaps.textContent = whatStoodForWhat(journeys.at(-1));
      onward.search = writeAddress(box.settings);
    },
  });
  host.append(box.form, box.examples, figure, swaps, div("onward", onward));
  const lines = linesView(figure);
  box.open();
}
