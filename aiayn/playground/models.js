// The models on offer, as the reader meets them.

/** @type {Record<string, {from: string, to: string, codes: string[], examples: string[]}>} */
export const MODELS = {
  everyday: {
    from: "English",
    to: "German",
    codes: ["en", "de"],
    examples: ["I have lost my keys.", "Where are we?", "The dog will not bite the red ball."],
  },
  toy: {
    from: "Espançanese",
    to: "English",
    codes: ["art", "en"],
    examples: [
      "el perro wa la pelota rouge o kamu sen",
      "la puerta sal wo daku sen",
      "me pato wa el lobo o daita ka",
    ],
  },
};
