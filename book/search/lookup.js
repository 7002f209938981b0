// An inverted index of the entries, which scores each stem by BM25.

import { indexed } from "./words.js";

const FIELDS = { title: 2, terms: 1.5, text: 1.5, about: 0.8, page: 0.8, code: 0.3 };
// How soon a repeated stem stops counting, how much a long field is marked down,
// and what one occurrence is worth however long the field.
const [SATURATION, LENGTH_WEIGHT, FLOOR] = [1.6, 0.5, 0.2];

/** For each stem, its score in each entry that has it. @type {Map<string, Map<number, number>>} */
const SCORES = new Map();

/** @param {string[]} items */
function tally(items) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

for (const [field, weight] of Object.entries(FIELDS)) {
  const bags = ENTRIES.map((entry) => tally(indexed(entry[/** @type {keyof Entry} */ (field)])));
  const spread = tally(bags.flatMap((bag) => [...bag.keys()]));
  const usual = bags.reduce((total, bag) => total + bag.size, 0) / bags.length;
  for (const [id, bag] of bags.entries()) {
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * bag.size) / usual);
    for (const [term, count] of bag) {
      const rarity = Math.log((bags.length + 1) / ((spread.get(term) ?? 0) + 0.5));
      const score = weight * rarity * (FLOOR + (count * (SATURATION + 1)) / (count + damping));
      const scores = SCORES.get(term) ?? new Map();
      SCORES.set(term, scores.set(id, (scores.get(id) ?? 0) + score));
    }
  }
}

/** @param {string} term */
export function occurs(term) {
  return SCORES.has(term);
}

/** The entries that have all these stems, each with its mean score. @param {string[]} terms */
export function lookUp(terms) {
  const lists = terms.map((term) => SCORES.get(term) ?? new Map());
  return [...lists[0].keys()]
    .filter((id) => lists.every((list) => list.has(id)))
    .map((id) => ({
      id,
      score: lists.reduce((sum, list) => sum + list.get(id), 0) / lists.length,
    }));
}

/** The book's stems that go on from this one. @param {string} term */
export function completions(term) {
  return [...SCORES.keys()].filter((other) => other !== term && other.startsWith(term));
}

/**
 * Whether so many added, lost, wrong or swapped letters turn one word into the other.
 * @param {string} a
 * @param {string} b
 * @param {number} edits
 * @returns {boolean}
 */
function within(a, b, edits) {
  if (a === b) return true;
  if (!edits || Math.abs(a.length - b.length) > edits) return false;
  if (a[0] === b[0]) return within(a.slice(1), b.slice(1), edits);
  const skips = [
    [0, 1],
    [1, 0],
    [1, 1],
  ];
  if (a[0] === b[1] && a[1] === b[0]) skips.push([2, 2]);
  return skips.some(([i, j]) => within(a.slice(i), b.slice(j), edits - 1));
}

/** The book's stems of which this may be a misspelling. @param {string} term */
export function corrections(term) {
  const edits = term.length < 4 ? 0 : term.length < 8 ? 1 : 2;
  return [...SCORES.keys()].filter((other) => within(term, other, edits));
}
