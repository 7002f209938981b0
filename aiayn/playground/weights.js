// Fetch the parts that packing.py makes. An exported page holds them. The book's are scripts,
// because a page that was opened from a disk may load nothing else.

/** @import { Vector } from "./arithmetic.js" */

const FOLDER = /** @type {HTMLScriptElement} */ (document.currentScript).src;
const AT_ONCE = 3; // with more, the files would arrive together and the progress would jump

/** Return the data that the page holds, or that a script leaves on its tag. @param {string} file */
function fetchData(file) {
  const held = document.getElementById(file)?.textContent;
  if (held) return new Promise((wake) => setTimeout(wake)).then(() => JSON.parse(held));
  const script = Object.assign(document.createElement("script"), { payload: undefined });
  const failure = new Error(`${file} did not arrive`);
  return new Promise((resolve, reject) => {
    script.src = new URL(file, FOLDER).href;
    script.onload = () => (script.payload ? resolve(script.payload) : reject(failure));
    script.onerror = () => reject(failure);
    document.head.append(script);
  }).finally(() => script.remove());
}

/** Return the value of each of the 65,536 half-precision numbers. */
function halves() {
  return new Float32Array(2 ** 16).map((_, bits) => {
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
    return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
  });
}

/**
 * Unpack some numbers.
 * @param {string} base64
 * @param {Vector | null} table from `halves`, if they have 16 bits and not 32
 */
function unpack(base64, table) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  if (!table) return new Float32Array(bytes.buffer);
  const bits = new Uint16Array(bytes.buffer);
  const numbers = new Float32Array(bits.length);
  for (let i = 0; i < bits.length; i++) numbers[i] = table[bits[i]];
  return numbers;
}

/**
 * @param {Card} card
 * @param {(share: number) => void} report is told the progress, from 0 to 1
 * @returns {Promise<{about: About, weights: Record<string, Vector>}>}
 */
export async function fetchModel(card, report) {
  const [first, ...parts] = card.files;
  /** @type {About} */
  const about = await fetchData(first);
  const numbers = new Float32Array(card.parameters);
  const table = about.half ? halves() : null;
  let done = 0;
  const fetchSome = async () => {
    for (let file = parts.shift(); file; file = parts.shift()) {
      const { at, base64 } = await fetchData(file);
      const part = unpack(base64, table);
      numbers.set(part, at);
      done += part.length;
      report(done / numbers.length);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, fetchSome)).finally(() => parts.splice(0));
  const spans = Object.entries(about.spans);
  const weights = spans.map(([name, [from, to]]) => [name, numbers.subarray(from, to)]);
  return { about, weights: Object.fromEntries(weights) };
}
