// Where sentences begin. Python asks the library sentencex, which knows more cases.

import { findFacts } from "./facts.js";
import { rewrite } from "./patterns.js";

// A passage in quotes or brackets is never cut, but a stop just inside it may end a sentence.
const PASSAGE = /"[^"]*"|“[^”]*”|\([^()]*\)|(?<!\S)['‘]\S.*?['’](?!\p{L})/u;
const STOP = /[.!?。！？]+/u;
const PASSAGE_OR_STOP = new RegExp(`(${PASSAGE.source})|${STOP.source}`, "gu");

/**
 * Whether a sentence ends with `mark`, which is a stop or a passage.
 * @param {string} before @param {string} mark @param {string} after @param {About} about
 */
function endsSentence(before, mark, after, { abbreviations, openers }) {
  if (/^[0-9a-z]/.test(after)) return false; // 3.50, or example.com
  if (/^ *,/.test(after)) return false; // Why?, he asked
  if (mark.length > 1 && /^ *[a-z]/.test(after)) return false; // Wait... what?
  if (!STOP.test(mark[0])) return /[.!?]["”'’]$/.test(mark) && /^ +["“'‘(]?\p{Lu}/u.test(after);
  const word = before.slice(Math.max(before.lastIndexOf(" "), before.lastIndexOf(".")) + 1);
  if (mark !== "." || !abbreviations.includes(word.toLowerCase())) return true;
  return openers.includes(after.match(/^ +(\p{L}+)/u)?.[1] ?? "");
}

/**
 * Return where each sentence but the first begins. That is never inside a fact.
 * @param {string} text @param {About} about
 */
export function sentenceStarts(text, about) {
  const facts = findFacts(text);
  const view = rewrite(text, facts, (fact) =>
    fact.kind === "numbers" ? fact.text : (fact.isMarkup ? " " : "X").repeat(fact.text.length),
  );
  const starts = [...view.matchAll(PASSAGE_OR_STOP)].flatMap(({ 0: mark, index }) => {
    const after = view.slice(index + mark.length);
    const ends = endsSentence(view.slice(0, index), mark, after, about);
    return ends && after.trim() ? view.length - after.trimStart().length : [];
  });
  return starts.filter((at) => !facts.some(({ start, end }) => start < at && at < end));
}
