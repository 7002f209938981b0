// What Python's `regex` and `str` offer, for the patterns that arrive from it in PATTERNS.

/** @typedef {{start: number, end: number}} Span */

/** @type {Map<string, RegExp>} */
const compiled = new Map();

/** @param {string} pattern @param {string} [flags] */
export function compile(pattern, flags = "gu") {
  const key = `${flags} ${pattern}`;
  const expression = compiled.get(key) ?? new RegExp(pattern, flags);
  compiled.set(key, expression);
  return expression;
}

/** Return every match, with its place. @param {string} pattern @param {string} text */
export function findAll(pattern, text) {
  return Array.from(text.matchAll(compile(pattern)), ({ 0: text, index, groups }) => ({
    text,
    start: index,
    end: index + text.length,
    groups,
  }));
}

/** @param {string} pattern @param {string} text @returns {string[]} */
export function textsOf(pattern, text) {
  return text.match(compile(pattern)) ?? [];
}

/** Match at one place only. @param {string} pattern @param {string} text @param {number} [at] */
export function matchAt(pattern, text, at = 0) {
  return Object.assign(compile(pattern, "uy"), { lastIndex: at }).exec(text);
}

/** @param {string} pattern @param {string} text */
export function fullMatch(pattern, text) {
  return matchAt(`(?:${pattern})$`, text);
}

/**
 * Replace some spans of a text, which are in order.
 * @template {Span} S @param {string} text @param {S[]} spans @param {(span: S) => string} change
 */
export function rewrite(text, spans, change) {
  const gaps = spans.map((span, at) => text.slice(spans[at - 1]?.end ?? 0, span.start));
  const pieces = spans.map((span, at) => gaps[at] + change(span));
  return pieces.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

/** @param {string} word */
export function isUpper(word) {
  return word === word.toUpperCase() && word !== word.toLowerCase();
}

/** @param {string} text */
export function hasCapital(text) {
  return /^\p{Lu}/u.test(text);
}

/** @param {string} text */
export function withCapital(text) {
  return text.replace(/^./u, (letter) => letter.toUpperCase());
}
