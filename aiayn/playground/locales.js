// How a language writes numbers and the time of day, as in aiayn/translator/locales.py.

import { compile, fullMatch } from "./patterns.js";

/** @param {string} text @param {Record<string, string>} swaps */
export function swap(text, swaps) {
  return Array.from(text, (character) => swaps[character] ?? character).join("");
}

/**
 * Whether digits and separators make one number: 1,250.75 but not 1.2.3.
 * @param {string} digits @param {string} decimal @param {string} group
 */
export function isNumber(digits, decimal, group) {
  return !!fullMatch(PATTERNS.ONE_NUMBER, swap(digits, { [decimal]: "d", [group]: "g" }));
}

/** Give a number the target's separators. @param {string} digits @param {About} about */
export function writeNumber(digits, { source, target }) {
  if (!source.decimal || !target.decimal) return digits;
  const group = source.group.trim() || " ";
  if (!isNumber(digits, source.decimal, group)) return digits;
  return swap(digits, { [source.decimal]: target.decimal, [group]: target.group });
}

/** Write "7 pm" as "19:00". @param {string} sentence */
export function on24Hours(sentence) {
  return sentence.replace(compile(PATTERNS.TWELVE_HOURS), (_, ...groups) => {
    const [first, firstMinutes = "00", between, last, minutes = "00", half] = groups;
    const noon = "Pp".includes(half) ? 12 : 0;
    const end = `${(last % 12) + noon}:${minutes}`;
    if (!first) return end;
    const firstNoon = first % 12 > last % 12 ? 12 - noon : noon; // "9 to 5 pm"
    return `${(first % 12) + firstNoon}:${firstMinutes}${between}${end}`;
  });
}
