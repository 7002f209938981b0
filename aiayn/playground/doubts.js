// What to tell a reader whose sentence the model is likely to get wrong. The signs are those
// of aiayn/translator/sentences.py, and two more for visitors who try another language.

import { compile } from "./patterns.js";
import { hasFinished } from "./search.js";
import { UNKNOWN } from "./tokenizer.js";
import { respell, unseen } from "./typography.js";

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
  const unknown = tokenizer.wholeWords
    ? sentence.split(" ").filter((word) => tokenizer.encode(word)[0] === UNKNOWN)
    : unseen(sentence, about);
  if (unknown.length) return `The model has never seen ${quote(unknown)}, so expect mistakes.`;
  if (about.source.language !== "en") return "";
  const words = sentence.match(/\p{L}+/gu) ?? [];
  if (words.filter((word) => FOREIGN.has(word.toLowerCase())).length > words.length / 5) {
    return "That does not look like English, which is all that this model reads.";
  }
  if (words.length >= 3 && tokenizer.encode(words.join(" ")).length >= FRAGMENTED * words.length) {
    return "These words are rare or not English, so expect mistakes.";
  }
  return "";
}

/**
 * Return a translation's length, over what 99 in 100 training pairs exceeded.
 * Below 1, it has come up short. A source of a few tokens is too short to judge.
 * @param {Journey} journey @param {About} about
 */
export function fullness({ ids, best }, about) {
  if (!hasFinished(best) || best.tokens.length === 1) return 0;
  return ids.length > 10 ? best.tokens.length / (0.95 * about.low_ratio * ids.length) : Infinity;
}

/**
 * Say why a translation may be incomplete, or return "" if nothing suggests so.
 * @param {Journey} journey @param {About} about
 */
function reasonToDoubt(journey, about) {
  const { ids, best } = journey;
  if (!hasFinished(best)) return `It was cut off at the limit of ${best.tokens.length} tokens.`;
  if (fullness(journey, about) >= 1) return "";
  return `Something may be missing: ${ids.length - 1} tokens became only ${best.tokens.length - 1}.`;
}

/**
 * Return the warnings about a sentence. With no journey, it was copied.
 * @param {string} typed @param {Journey[]} journeys @param {About} about
 */
export function doubtsOf(typed, journeys, about) {
  const nameless = respell(typed, about).replace(compile(PATTERNS.NAME), "");
  const letters = unseen(nameless, about).filter((letter) => /[\p{L}\p{N}]/u.test(letter));
  if (!journeys.length && letters.length) {
    return [`The model has never seen ${quote(letters)}, so that was copied.`];
  }
  return journeys
    .flatMap((each) => [
      oddTyping(each.sentence, each.tokenizer, about),
      reasonToDoubt(each, about),
    ])
    .filter(Boolean);
}
