// From text to text: a model, its tokenizer and a search, in one (chapter 20).

import { oddTyping, Refusal, reasonToDoubt } from "./doubts.js";
import { Transformer } from "./model.js";
import { beamSearch, idsOf } from "./search.js";
import { isCopied, joinSentences, respell, splitSentences } from "./text.js";
import { END, Tokenizer, tidy } from "./tokenizer.js";
import { fetchModel } from "./weights.js";

/** @import { Settings } from "./address.js" */
/** @import { Vector } from "./arithmetic.js" */
/** @import { Source } from "./model.js" */
/** @import { Hypothesis, Round } from "./search.js" */

/**
 * @typedef {object} Journey One sentence, and all that the model made of it.
 * @property {string} sentence
 * @property {string} translation
 * @property {Tokenizer} tokenizer
 * @property {number[]} ids the source's, with the end token
 * @property {Source} source
 * @property {number[]} start the tokens that were chosen for the model
 * @property {Hypothesis} best
 * @property {Round[]} rounds
 */

/** @typedef {{text: string, journeys: Journey[], doubts: string[]}} Translation */

const MOST_TOKENS = 100; // the views grow with the square of the length
const MOST_CHARACTERS = 20 * MOST_TOKENS; // longer texts are not worth tokenizing

export class Translator {
  /** @param {string} name @param {(share: number) => void} report */
  static async load(name, report) {
    const { about, weights } = await fetchModel(CARDS[name], report);
    return new Translator(CARDS[name].sizes, about, weights);
  }

  /** @param {Sizes} sizes @param {About} about @param {Record<string, Vector>} weights */
  constructor(sizes, about, weights) {
    this.sizes = sizes;
    this.about = about;
    this.weights = weights;
    this.tokenizer = new Tokenizer(about.pieces);
  }

  /**
   * Translate one sentence.
   * @param {string} sentence
   * @param {Pick<Settings, "beam" | "off" | "start">} how
   * @param {() => Promise<void>} pause
   * @param {(text: string) => void} show
   * @returns {Promise<Journey>}
   */
  async follow(sentence, { beam, off, start }, pause, show) {
    const { tokenizer, about } = this;
    const model = new Transformer(this.sizes, this.weights, off);
    const ids = [...tokenizer.encode(sentence), END];
    const limit = Math.floor(about.length_ratio * ids.length) + 10;
    const source = await model.encode(ids, pause);
    const { best, rounds } = await beamSearch(model, source, { beam, limit, start }, (leader) => {
      show(tokenizer.decode(idsOf(leader)));
      return pause();
    });
    const translation = tokenizer.decode(idsOf(best));
    return { sentence, translation, tokenizer, ids, source, start, best, rounds };
  }

  /**
   * Translate or copy each sentence of a text.
   * @param {Settings} settings
   * @param {() => Promise<void>} pause
   * @param {(text: string) => void} [show] is given the translation as it grows
   * @returns {Promise<Translation>}
   */
  async translate(settings, pause, show = () => {}) {
    const { tokenizer, about } = this;
    const { text } = settings;
    if (text.length > MOST_CHARACTERS || tokenizer.encode(tidy(text)).length > MOST_TOKENS) {
      const odd = oddTyping(respell(text.slice(0, MOST_TOKENS), about), tokenizer, about);
      const limit = `That is too long for this page, which takes up to ${MOST_TOKENS} tokens.`;
      throw new Refusal(`${limit} ${odd || "Try a sentence or two."}`);
    }
    const canStart = settings.start.every((id) => id >= END && id < about.pieces.length);
    /** @type {[string[], Journey[], string[]]} */
    const [outputs, journeys, doubts] = [[], [], []];
    for (const typed of splitSentences(text, about)) {
      const sentence = respell(typed, about);
      const odd = oddTyping(sentence, tokenizer, about);
      if (isCopied(typed, about)) {
        outputs.push(typed);
        if (/[\p{L}\p{N}]/u.test(sentence)) doubts.push(`${odd} So that was copied.`);
        continue;
      }
      const isShown = journeys.length + 1 === settings.sentence;
      const how = { ...settings, start: isShown && canStart ? settings.start : [] };
      const journey = await this.follow(sentence, how, pause, (more) =>
        show(joinSentences([...outputs, more])),
      );
      outputs.push(journey.translation);
      journeys.push(journey);
      doubts.push(...[odd, reasonToDoubt(journey, about)].filter(Boolean));
    }
    if (!journeys.length && !doubts.length) {
      doubts.push("There are no words to translate, so that was copied.");
    }
    return { text: joinSentences(outputs), journeys, doubts };
  }
}
