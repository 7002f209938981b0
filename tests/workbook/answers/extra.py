"""Right answers to the extra parts, which prove that their checks can be passed."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F

from aiayn.one_page import END, START, attention, positional_encoding


def attention_backward(query, key, value, mask, upstream):
    weights = attention(query, key, value, mask)[1]
    of_weights = upstream @ value.mT
    of_scores = weights * (of_weights - (weights * of_weights).sum(-1, keepdim=True))
    of_scores = of_scores / math.sqrt(query.shape[-1])
    return of_scores @ key, of_scores.mT @ query, weights.mT @ upstream


def local_attention(query, key, value, window):
    def windows(x):
        return F.pad(x, (0, 0, window, window)).unfold(1, 2 * window + 1, 1).mT

    inside = windows(torch.ones_like(key[..., :1])).mT > 0
    output, _ = attention(query[:, :, None], windows(key), windows(value), inside)
    return output[:, :, 0]


def streaming_attention(query, blocks):
    top, total, mixed = torch.tensor(-math.inf), 0, 0
    for key, value in blocks:
        scores = query @ key.T / math.sqrt(query.shape[-1])
        new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
        powers, shrink = (scores - new_top).exp(), (top - new_top).exp()
        total = total * shrink + powers.sum(-1, keepdim=True)
        mixed, top = mixed * shrink + powers @ value, new_top
    return mixed / total


def decode_next(model, tokens, memory, source_mask, cache):
    def heads(x):
        return x.unflatten(-1, (model.config.n_heads, -1)).transpose(1, 2)

    def attend(x, part, context=None, mask=None):
        if context is None or part not in cache:
            read = x if context is None else context
            new = torch.stack([heads(part.key(read)), heads(part.value(read))])
            cache[part] = torch.cat([cache[part], new], -2) if part in cache else new
        output, _ = attention(heads(part.query(x)), *cache[part], mask)
        return part.output(output.transpose(1, 2).flatten(2))

    cache["length"] = length = cache.get("length", 0) + 1
    d_model = model.config.d_model
    x = model.embedding(tokens[:, None]) * math.sqrt(d_model)
    x = x + positional_encoding(length, d_model)[-1]
    for layer in model.decoder:
        x = layer.around_self_attention(x, attend, part=layer.self_attention)
        source = {"context": memory, "mask": source_mask[:, None]}
        part = layer.cross_attention
        x = layer.around_cross_attention(x, attend, part=part, **source)
        x = layer.around_feed_forward(x, layer.feed_forward)
    return model.decoder_norm(x)[:, 0] @ model.embedding.weight.T


def beam_search_without_repeats(log_probs, width, max_length):
    beam, finished = [(0.0, [START])], []
    for _ in range(max_length):
        options = [
            (score + gain, [*ids, token])
            for score, ids in beam
            for token, gain in enumerate(log_probs(ids).tolist())
            if gain > -math.inf and (ids[-1], token) not in pairwise(ids)
        ]
        kept = sorted(options, reverse=True)[:width]
        finished += [option for option in kept if option[1][-1] == END]
        beam = [option for option in kept if option[1][-1] != END]
    return max(finished)[1][1:-1]
