// Build the page's elements. Strings only ever go in as text, never as HTML.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {...(Node | string)} children */
export function div(className, ...children) {
  return make("div", { className }, ...children);
}

/** A line of small print. @param {...(Node | string)} children */
export function note(...children) {
  return make("p", { className: "note" }, ...children);
}

/** @param {string} className @param {() => void} onclick @param {...(Node | string)} children */
export function button(className, onclick, ...children) {
  return make("button", { type: "button", className, onclick }, ...children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * Give the style sheet a number to draw with.
 * @template {HTMLElement} E @param {E} element @param {number} share
 */
export function shaded(element, share) {
  element.style.setProperty("--share", share.toFixed(3));
  return element;
}

/** @param {number} logProb */
export function percent(logProb) {
  const value = 100 * Math.exp(logProb);
  return value < 0.1 ? "<0.1%" : `${value.toFixed(value < 9.95 ? 1 : 0)}%`;
}

/** A number with a real minus sign. @param {number} value */
export function decimal(value) {
  return value.toFixed(2).replace("-", "−");
}

/** Scroll a box sideways until `x` is in its middle. @param {Element} box @param {number} x */
export function centreOn(box, x) {
  box.scrollLeft = x - box.clientWidth / 2;
}

/** About how many Latin letters would be as wide as a text. @param {string} text */
export function widthOf(text) {
  return text.replace(/[\u2e80-\ud7af\uff00-\uff60]/g, "xx").length; // Chinese, Japanese, Korean
}
