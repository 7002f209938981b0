// The Transformer of chapter 15, with Pre-LN, sinusoids and one tied table of embeddings.
// The weights have the names that they have in Python.

import { add, attend, layerNorm, linear, logSoftmax, relu, sinusoids } from "./arithmetic.js";

/** @import { Vector } from "./arithmetic.js" */

/** @typedef {{keys: Vector[], values: Vector[]}} Context What one attention can look at. */
/** @typedef {Vector[][]} Weights One query's attention, by layer and head. */

/**
 * @typedef {object} Source A sentence that the encoder has read.
 * @property {Context[]} memory for each decoder layer
 * @property {Weights[]} attention for each token
 */

/**
 * @typedef {object} Step What the decoder made of one more token.
 * @property {Context[]} cache the KV cache, for each layer (chapter 16)
 * @property {Weights} decoder
 * @property {Weights} cross
 */

export class Transformer {
  /**
   * @param {Sizes} sizes
   * @param {Record<string, Vector>} weights
   * @param {string[]} off the parts to leave out: "positions", "scale" for √d_k, a layer
   *   such as "decoder.2", or a head such as "cross.2.4", counting from 1
   */
  constructor(sizes, weights, off) {
    this.sizes = sizes;
    this.weights = weights;
    this.table = weights["source_embedding.weight"];
    this.off = new Set(off);
  }

  /** @param {string} name @param {Vector[]} x */
  linear(name, x) {
    return linear(x, this.weights[`${name}.weight`], this.weights[`${name}.bias`]);
  }

  /** @param {string} name @param {Vector[]} x */
  norm(name, x) {
    const [weight, bias] = [this.weights[`${name}.weight`], this.weights[`${name}.bias`]];
    return x.map((row) => layerNorm(row, weight, bias));
  }

  /** @param {number} id @param {number} position */
  embed(id, position) {
    const width = this.sizes.d_model;
    const x = this.table.subarray(id * width, (id + 1) * width).map((v) => v * Math.sqrt(width));
    if (!this.off.has("positions")) add(x, sinusoids(position, width));
    return x;
  }

  /** @param {string} name @param {Vector[]} x @returns {Context} */
  keysAndValues(name, x) {
    return { keys: this.linear(`${name}.key`, x), values: this.linear(`${name}.value`, x) };
  }

  /**
   * Multi-head attention (chapter 10), with its norm and residual. Updates x in place.
   * @param {"encoder" | "decoder" | "cross"} kind
   * @param {number} layer
   * @param {Vector[]} x
   * @param {(name: string, normed: Vector[]) => Context[]} look gives each row's context
   * @returns {Vector[][]} the weights, by row and head; a silenced head's are all 0
   */
  attention(kind, layer, x, look) {
    const stack = kind === "encoder" ? "encoder" : "decoder";
    const part = kind === "cross" ? "cross_attention" : "self_attention";
    const name = `${stack}.layers.${layer}.${part}`;
    const skipped = this.off.has(`${stack}.${layer + 1}`);
    const d_k = this.sizes.d_model / this.sizes.n_heads;
    const divisor = this.off.has("scale") ? 1 : Math.sqrt(d_k);

    const normed = this.norm(`${stack}.layers.${layer}.around_${part}.norm`, x);
    const [queries, contexts] = [this.linear(`${name}.query`, normed), look(name, normed)];
    const joined = x.map((row) => new Float32Array(row.length));
    const weights = contexts.map(({ keys, values }, row) =>
      Array.from({ length: this.sizes.n_heads }, (_, head) => {
        const silent = skipped || this.off.has(`${kind}.${layer + 1}.${head + 1}`);
        if (silent) return new Float32Array(keys.length);
        const features = { from: head * d_k, to: (head + 1) * d_k, divisor };
        return attend(queries[row], keys, values, features, joined[row]);
      }),
    );
    if (!skipped) addRows(x, this.linear(`${name}.output`, joined));
    return weights;
  }

  /**
   * The feed-forward block (chapter 13), with its norm and residual. Updates x in place.
   * @param {"encoder" | "decoder"} stack @param {number} layer @param {Vector[]} x
   */
  feedForward(stack, layer, x) {
    if (this.off.has(`${stack}.${layer + 1}`)) return;
    const name = `${stack}.layers.${layer}`;
    const normed = this.norm(`${name}.around_feed_forward.norm`, x);
    const wide = this.linear(`${name}.feed_forward.widen`, normed).map(relu);
    addRows(x, this.linear(`${name}.feed_forward.narrow`, wide));
  }

  /**
   * Run the encoder (chapter 13).
   * @param {number[]} ids
   * @param {() => Promise<void>} pause lets the page draw
   * @returns {Promise<Source>}
   */
  async encode(ids, pause) {
    const x = ids.map((id, position) => this.embed(id, position));
    /** @type {Source} */
    const source = { memory: [], attention: ids.map(() => []) };
    for (let layer = 0; layer < this.sizes.n_encoder_layers; layer++) {
      const weights = this.attention("encoder", layer, x, (name, normed) =>
        Array(x.length).fill(this.keysAndValues(name, normed)),
      );
      for (const [row, heads] of weights.entries()) source.attention[row].push(heads);
      await pause();
      this.feedForward("encoder", layer, x);
      await pause();
    }
    const memory = this.norm("encoder.final_norm", x);
    for (let layer = 0; layer < this.sizes.n_decoder_layers; layer++) {
      source.memory.push(this.keysAndValues(`decoder.layers.${layer}.cross_attention`, memory));
      await pause();
    }
    return source;
  }

  /**
   * Run the decoder (chapter 14) on the newest token of each hypothesis.
   * @param {Source} source
   * @param {number[]} tokens
   * @param {(Step | undefined)[]} pasts each one's step before, if it has had one
   * @returns {{steps: Step[], logProbs: Vector[]}}
   */
  decode(source, tokens, pasts) {
    const x = tokens.map((id, row) => this.embed(id, pasts[row]?.cache[0].keys.length ?? 0));
    /** @type {Step[]} */
    const steps = x.map(() => ({ cache: [], decoder: [], cross: [] }));
    for (let layer = 0; layer < this.sizes.n_decoder_layers; layer++) {
      // The cache holds only earlier tokens, so no causal mask is needed.
      const own = this.attention("decoder", layer, x, (name, normed) => {
        const { keys, values } = this.keysAndValues(name, normed);
        return steps.map(({ cache }, row) => {
          const past = pasts[row]?.cache[layer] ?? { keys: [], values: [] };
          cache.push({ keys: [...past.keys, keys[row]], values: [...past.values, values[row]] });
          return cache[layer];
        });
      });
      const cross = this.attention("cross", layer, x, () => x.map(() => source.memory[layer]));
      this.feedForward("decoder", layer, x);
      for (const [row, step] of steps.entries()) {
        step.decoder.push(own[row]);
        step.cross.push(cross[row]);
      }
    }
    const logits = linear(this.norm("decoder.final_norm", x), this.table);
    return { steps, logProbs: logits.map(logSoftmax) };
  }
}

/** @param {Vector[]} x @param {Vector[]} change */
function addRows(x, change) {
  for (const [row, vector] of x.entries()) add(vector, change[row]);
}
