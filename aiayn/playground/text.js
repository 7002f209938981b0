// From a typed line to the sentences that the model reads, as in aiayn/translation.
// Python's rules arrive as the tables in `About`.

import { tidy } from "./tokenizer.js";

// A passage in quotes or brackets is never cut, but a stop just inside it may end a sentence.
const PASSAGE = /"[^"]*"|“[^”]*”|\([^()]*\)|(?<!\S)['‘]\S.*?['’](?!\p{L})/u;
const STOP = /[.!?。！？]+/u;
const PASSAGE_OR_STOP = new RegExp(`(${PASSAGE.source})|${STOP.source}`, "gu");
const HAN_OR_KANA = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
// One character of those scripts, or one word of another.
const UNIT = new RegExp(`${HAN_OR_KANA.source}|((?!${HAN_OR_KANA.source})[\\p{L}\\p{M}])+`, "gu");

/**
 * Swap typography that the vocabulary lacks for what it has.
 * @param {string} text @param {About} about
 */
export function respell(text, { respellings }) {
  return tidy(Array.from(tidy(text), (letter) => respellings[letter] ?? letter).join(""));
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

/**
 * Whether a sentence ends with `mark`, which is a stop or a passage.
 * @param {string} before @param {string} mark @param {string} after @param {About} about
 */
function endsSentence(before, mark, after, { abbreviations, openers }) {
  if (/^[0-9a-z]/.test(after)) return false; // 3.50, or example.com
  if (mark.length > 1 && /^ ?[a-z]/.test(after)) return false; // Wait... what?
  if (!STOP.test(mark[0])) return /[.!?]["”'’]$/.test(mark) && /^ ["“'‘(]?\p{Lu}/u.test(after);
  const [word] = before.match(/[^ .]*$/) ?? [""];
  if (mark !== "." || !abbreviations.includes(word.toLowerCase())) return true;
  return openers.includes(after.match(/^ (\p{L}+)/u)?.[1] ?? "");
}

/**
 * Part a sentence from any last word that is made of unseen symbols.
 * @param {string} sentence @param {About} about
 */
function setApart(sentence, about) {
  const [, start, last] = sentence.match(/^(.+) ([^\p{L}\p{N} ]+)$/u) ?? [];
  const symbols = last && unseen(respell(last, about), about).join("") === last;
  return symbols ? [start, last] : [sentence];
}

/**
 * Cut a line into sentences. Python asks the library sentencex, which knows more cases.
 * @param {string} text @param {About} about
 */
export function splitSentences(text, about) {
  const line = tidy(text);
  const cuts = [0];
  for (const { 0: mark, index } of line.matchAll(PASSAGE_OR_STOP)) {
    const end = index + mark.length;
    if (endsSentence(line.slice(0, index), mark, line.slice(end), about)) cuts.push(end);
  }
  const sentences = cuts.map((cut, at) => tidy(line.slice(cut, cuts[at + 1])));
  return sentences.filter(Boolean).flatMap((sentence) => setApart(sentence, about));
}

/**
 * Put sentences on one line, without spaces if they are Chinese or Japanese.
 * @param {string[]} sentences
 */
export function joinSentences(sentences) {
  const units = sentences.join(" ").match(UNIT) ?? [];
  const unspaced = units.filter((unit) => HAN_OR_KANA.test(unit));
  return sentences.filter(Boolean).join(unspaced.length / units.length >= 0.5 ? "" : " ");
}
