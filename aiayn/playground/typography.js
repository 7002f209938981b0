// Spell text in the characters that a model knows, as in aiayn/translator/typography.py.

import { swap } from "./locales.js";
import { tidy } from "./tokenizer.js";

/**
 * Swap typography that the vocabulary lacks for what it has.
 * @param {string} text @param {About} about
 */
export function respell(text, { respellings }) {
  return tidy(swap(tidy(text), respellings));
}

/**
 * Return the characters of a text that the vocabulary lacks.
 * @param {string} text @param {About} about
 */
export function unseen(text, { alphabet }) {
  return [...text].filter((letter) => !alphabet.includes(letter));
}

/**
 * Whether a text is only punctuation and unseen characters.
 * @param {string} text @param {About} about
 */
export function isCopied(text, about) {
  return ![...respell(text, about)].some((letter) => about.meaningful.includes(letter));
}
