// The reader's settings, to and from the query of an address. Whatever is not valid is dropped.

import { WIDEST } from "./search.js";

/**
 * @typedef {object} Settings
 * @property {string} text
 * @property {string} model
 * @property {number} beam
 * @property {string[]} off the parts that the model goes without
 * @property {number} sentence which of the model's searches the views show, from 1
 * @property {number[]} start the ids that its translation must start with
 * @property {string} view the viewer's menus, as in "cross.3.mean"
 */

/** @param {string} [model] @returns {Settings} */
export function defaults(model = Object.keys(CARDS)[0]) {
  const { beam } = CARDS[model].sizes;
  return { text: "", model, beam, off: [], sentence: 1, start: [], view: "" };
}

/** Return 1, 2, ... `count`. @param {number} count */
export function upTo(count) {
  return Array.from({ length: count }, (_, index) => index + 1);
}

/**
 * Whether a model of these sizes has a part of this name.
 * @param {Sizes} sizes @param {string} name
 */
function hasPart(sizes, name) {
  const [, kind, layer, head] =
    name.match(/^(encoder|decoder|cross)\.([1-9]\d*)(?:\.([1-9]\d*))?$/) ?? [];
  if (!kind) return name === "positions" || name === "scale";
  const layers = kind === "encoder" ? sizes.n_encoder_layers : sizes.n_decoder_layers;
  return Number(layer) <= layers && (head ? Number(head) <= sizes.n_heads : kind !== "cross");
}

/** @param {string} query @returns {Settings} */
export function readAddress(query) {
  const given = new URLSearchParams(query);
  /** @param {string} key */
  const list = (key) => given.get(key)?.split(",") ?? [];
  /** @param {string} key @param {number} most */
  const number = (key, most) => upTo(most).find((n) => String(n) === given.get(key));
  const usual = defaults(Object.keys(CARDS).find((name) => name === given.get("model")));
  return {
    ...usual,
    text: given.get("text") ?? "",
    beam: number("beam", WIDEST) ?? usual.beam,
    off: [...new Set(list("off"))].filter((name) => hasPart(CARDS[usual.model].sizes, name)),
    sentence: number("sentence", 999) ?? 1,
    start: list("start").every((id) => /^\d+$/.test(id)) ? list("start").map(Number) : [],
    view: given.get("view")?.match(/^\w+\.\d+\.\w+$/)?.[0] ?? "",
  };
}

/** Return the query for the settings that are not the usual ones. @param {Settings} settings */
export function writeAddress(settings) {
  const usual = new Map(Object.entries(defaults()));
  const changed = Object.entries(settings)
    .map(([key, value]) => [key, String(value)])
    .filter(([key, value]) => value !== String(usual.get(key)));
  return changed.length ? `?${new URLSearchParams(changed)}`.replaceAll("%2C", ",") : "";
}
