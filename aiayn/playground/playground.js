// The playground: one box, whose sentence every view below it follows.

import { defaults, readAddress, writeAddress } from "./address.js";
import { Box } from "./box.js";
import { button, div, make } from "./dom.js";
import { attentionView } from "./view_attention.js";
import { beamView } from "./view_beam.js";
import { linesView } from "./view_lines.js";
import { nextView } from "./view_next.js";
import { shorten, whatStoodForWhat } from "./view_swaps.js";
import { switchesView } from "./view_switches.js";
import { tokensView } from "./view_tokens.js";

/** @import { Settings } from "./address.js" */
/** @import { Turn } from "./box.js" */
/** @import { Journey, Translation } from "./translator.js" */

/**
 * @typedef {object} View
 * @property {(settings: Settings) => void} [changed] is told the settings at once
 * @property {(journey: Journey, settings: Settings, turn: Turn) => void | Promise<void>} show
 */

/**
 * @typedef {object} Controls
 * @property {(changes: Partial<Settings>) => void} change translates again
 * @property {(changes: Partial<Settings>) => void} remember only writes them in the address
 */

/** @type {Record<string, (host: HTMLElement, controls: Controls) => View>} */
const VIEWS = {
  tokens: tokensView,
  lines: linesView,
  attention: attentionView,
  next: nextView,
  beam: beamView,
  switches: switchesView,
};
const LONGEST_ADDRESS = 4000; // servers refuse much more
const ADDRESS_MS = 200; // browsers limit how often an address may change

/** Buttons that say what the reader has changed, and undo it. @param {Box} box */
function undoButtons(box) {
  const { off, start } = box.settings;
  const parts = `${off.length} ${off.length === 1 ? "part" : "parts"}`;
  const restore = button("undo", () => box.change({ off: [] }), `Put ${parts} back`);
  const undo = button("undo", () => box.change({ start: [] }), "Undo your choice");
  return [...(off.length ? [restore] : []), ...(start.length ? [undo] : [])];
}

/** @param {HTMLElement} host */
export function openPlayground(host) {
  const models = make("select", { id: "model" });
  const sentences = make("select", { id: "shown", ariaLabel: "The sentence to look into" });
  const undoers = div("undoers");
  const swaps = make("p", { className: "message swaps" });
  const box = new Box(readAddress(location.search), { changed, refused, translated });
  const example = () => CARDS[box.settings.model].examples[0] ?? "";
  let timer = 0;
  let arrival = box.settings.text && document.getElementById(location.hash.slice(1));

  /** @type {Controls} */
  const controls = {
    change: (changes) => box.change({ text: box.settings.text || example(), ...changes }),
    remember(changes) {
      box.settings = { ...box.settings, ...changes };
      const query = writeAddress(box.settings);
      clearTimeout(timer);
      timer = setTimeout(() => {
        const kept = query.length > LONGEST_ADDRESS ? "" : query;
        history.replaceState(null, "", location.pathname + kept + location.hash);
      }, ADDRESS_MS);
    },
  };
  const hosts = [
    .../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-view]")),
  ];
  for (const place of hosts) if (!place.children.length) place.append(invitation());
  const views = hosts.map((place) => VIEWS[place.dataset.view ?? ""](place, controls));

  function invitation() {
    if (!example()) return div("waiting", "Type a sentence in the box");
    const start = button("example", () => box.write(example()), "use an example");
    return div("waiting", "Type a sentence in the box, or ", start);
  }

  /** @param {Settings} settings */
  function changed(settings) {
    models.value = settings.model;
    if (undoers.contains(document.activeElement)) box.go.focus({ preventScroll: true });
    undoers.replaceChildren(...undoButtons(box));
    for (const view of views) view.changed?.(settings);
    controls.remember({});
  }

  /** Fade the views, which still show an earlier sentence. */
  function refused() {
    for (const place of hosts) place.classList.add("stale");
    sentences.hidden = true;
    swaps.textContent = "";
  }

  /** @param {Translation} result @param {Turn} turn */
  async function translated({ journeys }, turn) {
    if (!journeys.length) return refused();
    if (box.settings.sentence > journeys.length) controls.remember({ sentence: 1, start: [] });
    const { settings } = box;
    const options = journeys.map(({ sentence }) => new Option(`Look into “${shorten(sentence)}”`));
    sentences.replaceChildren(...options);
    sentences.selectedIndex = settings.sentence - 1;
    sentences.hidden = journeys.length < 2;
    const isRaw = journeys.some(
      (each) => each.swaps.length && (settings.off.length || each.start.length),
    );
    const raw = isRaw ? " After your change, no stand-in is replaced." : "";
    swaps.textContent = (whatStoodForWhat(journeys[settings.sentence - 1]) + raw).trim();
    for (const [index, view] of views.entries()) {
      await view.show(journeys[settings.sentence - 1], settings, turn);
      hosts[index].classList.remove("stale");
      await turn.pause();
    }
    if (arrival) arrival.scrollIntoView(); // the views above it have just grown
    arrival = null;
  }

  for (const [name, { from, to }] of Object.entries(CARDS)) {
    models.add(new Option(`${name}: ${from} to ${to}`, name));
  }
  models.onchange = () => {
    const text = CARDS[models.value].examples[0];
    box.change({ ...defaults(models.value), beam: box.settings.beam, text });
  };
  sentences.onchange = () => box.change({ sentence: sentences.selectedIndex + 1, start: [] });
  sentences.hidden = true;
  box.form.append(swaps, div("tools", sentences, undoers));
  host.replaceChildren(box.form);
  const menu = make("label", { className: "tools" }, "Model", models);
  if (models.length > 1) host.before(div("live", menu));
  host.after(div("live", box.examples));
  // The box stays in sight, so a link to a section must scroll clear of it.
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--box-height", `${host.offsetHeight}px`);
  }).observe(host);
  box.open();
}
