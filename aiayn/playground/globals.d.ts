// The data that tools/sphinx_extensions/browser_weights.py writes, and the constants that
// tools/sphinx_extensions/playground.py puts before the modules.

interface Sizes {
  d_model: number;
  n_heads: number;
  n_encoder_layers: number;
  n_decoder_layers: number;
}

/** What a page knows of a model before it fetches anything. */
interface Card {
  sizes: Sizes;
  parameters: number;
  beam: number;
  /** `About`, and then the weights. */
  files: string[];
  bytes: number;
}

/** `Locale`, of aiayn/translator/locales.py. */
interface Locale {
  decimal: string;
  group: string;
  currency_last: boolean;
  has_24_hours: boolean;
  names: [string, string][];
}

interface About {
  pieces: string[];
  /** Where each tensor lies among the weights. */
  spans: Record<string, [number, number]>;
  /** Whether a weight has 16 bits, and not 32. */
  half: boolean;
  length_ratio: number;
  /** The most ids that the model is given at once. */
  longest_source: number;
  low_ratio: number;
  /** The kinds of fact that get stand-ins. */
  copies: string[];
  source: Locale;
  target: Locale;
  is_language_pair: boolean;
  /** The characters that the vocabulary holds, and those of them that are worth translating. */
  alphabet: string;
  meaningful: string;
  /** The accented letters that it is likely to misspell in a name. */
  rare: string[];
  /** What stands in for typography that the vocabulary lacks. */
  respellings: Record<string, string>;
  /** Words whose full stop ends no sentence, unless one of the `openers` follows. */
  abbreviations: string[];
  openers: string[];
  /** Every word of the source language, if it is small enough to list. */
  lexicon: string[];
}

/** The patterns and other constants of aiayn/translator, under the names that they have there. */
declare const PATTERNS: Record<string, string>;
declare const RULES: Record<"LETTER" | "STOPS" | "QUOTES" | "PAIRED" | "EDGE", string> &
  Record<"KINDS" | "SHOUTED" | "ACRONYMS", string[]> &
  Record<"FEWEST_WORDS" | "SHORT", number> & { EASY: number[]; WIDE: Record<string, string> };
declare const CARDS: Record<string, Card>;
declare const VIEWER_LAYOUT: string;
