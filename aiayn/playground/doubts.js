// What to tell a reader whose sentence the model is likely to get wrong. The signs are those
// of aiayn/translation/doubts.py, and two more for visitors who try another language.

import { hasFinished } from "./search.js";
import { unseen } from "./text.js";

/** @import { Tokenizer } from "./tokenizer.js" */
/** @import { Journey } from "./translator.js" */

/** An input that is not translated. Its message is for the reader. */
export class Refusal extends Error {}

// Common words of German, French, Spanish, Italian, Portuguese and Dutch that English lacks.
const FOREIGN = new Set(
  `ich du sie wir der das dem ein eine ist sind nicht und wie wo ja nein guten danke habe mein
  je tu il elle nous vous le les une est suis sont pas et avec bonjour merci oui
  el una es está estás que qué y por muy hola gracias dónde cómo
  io sono è che di ciao grazie não você uma obrigado ik het een niet`.split(/\s+/),
);
const FRAGMENTED = 3; // tokens for each word; English has fewer than half as many

/** @param {string[]} items */
function quote(items) {
  const distinct = [...new Set(items)].map((item) => `“${item}”`);
  return distinct.slice(0, 4).join(", ") + (distinct.length > 4 ? " and more" : "");
}

/**
 * Say what is strange to the model about a sentence, or return "" if nothing is.
 * @param {string} sentence @param {Tokenizer} tokenizer @param {About} about
 */
export function oddTyping(sentence, tokenizer, about) {
  if (about.lexicon.length) {
    const strangers = sentence.split(" ").filter((word) => !about.lexicon.includes(word));
    return strangers.length
      ? `This model reads Espançanese, which has no ${quote(strangers)}.`
      : "";
  }
  const letters = unseen(sentence, about);
  if (letters.length) return `This model reads English, and has never seen ${quote(letters)}.`;

  /** @param {string} text */
  const length = (text) => tokenizer.encode(text).length;
  const lower = sentence.toLowerCase();
  const hasCapitals = (sentence.match(/\p{Lu}/gu) ?? []).length >= 3;
  if (hasCapitals && length(sentence) >= 1.5 * length(sentence[0] + lower.slice(1))) {
    return "The model has not learned these words in capitals.";
  }
  const words = sentence.match(/\p{L}+/gu) ?? [];
  if (words.filter((word) => FOREIGN.has(word.toLowerCase())).length > words.length / 5) {
    return "That does not look like English, which is all that this model reads.";
  }
  if (words.length >= 3 && length(words.join(" ")) >= FRAGMENTED * words.length) {
    return "These words are rare or not English, so expect mistakes.";
  }
  return "";
}

/**
 * Say why a translation may be incomplete, or return "" if nothing suggests so.
 * @param {Journey} journey @param {About} about
 */
export function reasonToDoubt({ ids, best, sentence, translation }, about) {
  const [read, written] = [ids.length - 1, best.tokens.length - 1]; // without the end tokens
  if (!hasFinished(best)) return `It was cut off at the limit of ${written + 1} tokens.`;
  if (ids.length > about.longest_source) {
    return `The model never trained on a sentence as long as ${read} tokens.`;
  }
  if (written === 0 || (read >= 10 && written + 1 < 0.95 * about.low_ratio * ids.length)) {
    return `Something may be missing: ${read} tokens became only ${written}.`;
  }
  const holdsTwo = / \p{Ll}{2,}[.!?]\W* \W*\p{Lu}/u.test(sentence);
  return holdsTwo && !/[.!?…]\W* \W*\w/.test(translation) ? "A sentence may be missing." : "";
}
