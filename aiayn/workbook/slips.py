"""The usual mistakes, each as an edit to the source of the one page."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from aiayn import one_page as page
from aiayn.workbook.parts import pieces

Edit = tuple[str, str]


def either(right: str, *wrong: str) -> list[Edit]:
    """List several ways to get one piece of text wrong."""
    return [(right, text) for text in wrong]


def unwrapped(*names: str) -> dict[str, list[Edit]]:
    """List the slips in wrapping a layer's sub-layers."""
    alone = "(lambda x, f, **inputs: {})("
    return {
        f"The residual connection around `{name}` is missing.": either(
            f"self.around_{name}(",
            alone.format("f(x, **inputs)"),
            alone.format(f"self.around_{name}.norm(f(x, **inputs))"),
        )
        for name in names
    } | {
        "A Residual already adds its input, so x is added twice.": [
            ("x = self.around_", "x = x + self.around_"),
            ("return ", "return x + "),
        ],
        "A sub-layer must read the vector that the Residual hands it, and not the "
        "layer's own x.": [
            (f"x, self.{name}", f"x, lambda _, x=x, **kw: self.{name}(x, **kw)")
            for name in names
        ],
        "Give the Residual the sub-layer itself, and not its result.": either(
            "x, self.feed_forward)", "x, self.feed_forward(x))"
        ),
        "Each sub-layer needs its own Residual.": either(
            "self.around_feed_forward(", "self.around_self_attention("
        ),
    }


SCALE = " / math.sqrt(query.shape[-1])"
FILL = "scores = scores.masked_fill(~mask, -math.inf)"
SPLIT = "features.unflatten(-1, (self.n_heads, -1)).transpose(1, 2)"
VARIANCE = "centred.square().mean(-1, keepdim=True)"
POST = "self.norm(x + self.dropout(sublayer(x, **inputs)))"
PRE = "x + self.dropout(sublayer(self.norm(x), **inputs))"
LOGITS = "self.decoder_norm(x) @ self.embedding.weight.T"
SLIPS: dict[str, dict[str, list[Edit]]] = {
    "softmax": {
        "The softmax is over the wrong axis. It must be the last.": [
            *either("(-1, keepdim", "(0, keepdim", "(-2, keepdim", "(None, keepdim"),
            *either("sum(-1", "sum(0", "sum(-2", "sum(None"),
        ],
        "The largest score or the sum has lost its axis. Pass keepdim=True.": [
            (", keepdim=True", ""),
            ("sum(-1, keepdim=True", "sum(-1"),
        ],
        "The exponentials overflow. First subtract each row's largest score.": [
            (" - scores.amax(-1, keepdim=True)", "")
        ],
        "Each row needs its own largest score subtracted, or a low row underflows.": [
            ("amax(-1, keepdim=True)", "max()")
        ],
        "These are log-probabilities.": [
            (
                "return powers / powers.sum(-1, keepdim=True)",
                "return scores.log_softmax(-1)",
            )
        ],
    },
    "shift_right": {
        "The targets are not shifted, so each position reads its own label.": [
            ("return torch.cat(", "return labels.clone()  # "),
            ("labels[:, :-1]", "labels[:, 1:]"),
        ],
        "The last label is never read: drop it, to keep the shape.": [
            ("labels[:, :-1]", "labels")
        ],
        "The first token must be START.": [
            *either("], START)", "], PAD)", "], END)"),
            ("torch.full_like(labels[:, :1], START)", "labels[:, -1:]"),
        ],
    },
    "attention": {
        "The scale is left out. Divide the scores by sqrt(d_k).": [(SCALE, "")],
        "The scale is wrong. Divide by sqrt(d_k), the query's last size.": either(
            SCALE,
            " / query.shape[-1]",
            SCALE.replace("/", "*"),
            SCALE.replace("query", "value"),
            SCALE.replace("-1", "-2"),
            SCALE.replace("-1", "0"),
            " / math.sqrt(key.shape[-2])",
        ),
        "The softmax is over the wrong axis. It must be over the keys.": either(
            "softmax(scores)", "scores.softmax(-2)", "scores.softmax(0)"
        ),
        "The softmax is left out.": [("softmax(scores)", "scores")],
        'The mask is inverted. True means "may attend".': [("~mask", "mask")],
        "The mask is ignored.": [(FILL, "pass")],
        "The mask is applied too late. Hide the scores before the softmax.": [
            (
                FILL,
                f"w = softmax(scores).masked_fill(~mask, {fill}); return w @ value, w",
            )
            for fill in ("0", "-math.inf", "-1e9")
        ],
        "A score of 0 is not a weight of 0. Hidden scores must be -inf.": [
            ("-math.inf", "0")
        ],
        "The mask is boolean, so adding it hides nothing.": [
            (FILL, "scores = scores + mask")
        ],
        "Return the weights too, as they are after the softmax.": either(
            "value, weights", "value", "value, scores"
        ),
        "Return the output first, and the weights second.": [
            ("weights @ value, weights", "weights, weights @ value")
        ],
    },
    "padding_mask": {
        'The mask is inverted. True means "may attend".': [("!=", "==")],
        "The mask needs an axis of size 1 for the queries, in the middle.": either(
            "[:, None, :]", "", "[:, :, None]", "[:, None, None, :]"
        ),
    },
    "causal_mask": {
        'The mask is inverted. True means "may attend".': [("tril()", "triu(1)")],
        "The mask is transposed. A row is a query, and a column is a key.": [
            ("tril()", "triu()")
        ],
        "A position must see itself.": [("tril()", "tril(-1)")],
        "Each position sees one token of its future.": [("tril()", "tril(1)")],
    },
    "MultiHeadAttention": {
        "The heads are split without a transpose. Cut the last axis into (heads, d_k), "
        "and then swap the heads with the positions.": either(
            SPLIT,
            "features.reshape(len(x), self.n_heads, features.shape[1], -1)",
            "features.unflatten(-1, (self.n_heads, -1))",
        ),
        "The heads are joined without a transpose. Swap them back with the positions "
        "first.": [("heads.transpose(1, 2).flatten(2)", "heads.reshape(x.shape)")],
        "The features are dealt out to the heads in turn. Give each head one slice.": [
            (SPLIT, "features.unflatten(-1, (-1, self.n_heads)).permute(0, 3, 1, 2)")
        ],
        "The features are not split into heads.": [(SPLIT, "features[:, None]")],
        "The scale is wrong. Divide once, by the root of one head's d_k.": either(
            "attention(query,",
            "attention(query / self.n_heads**0.5,",
            "attention(query / query.shape[-1]**0.5,",
            "attention(query * query.shape[-1]**0.5,",
        ),
        "The `output` map is left out.": [("self.output(joined)", "joined")],
        "Keys and values must both come from the context.": [
            ("x if context is None else context", "x"),
            ("self.key(context)", "self.key(x)"),
            ("self.value(context)", "self.value(x)"),
        ],
        "Queries, keys and values each have their own map.": [
            ("self.key(context)", "self.query(context)"),
            ("self.value(context)", "self.key(context)"),
        ],
        "The mask is ignored.": [("mask.unsqueeze(-3)", "None")],
        "The mask needs an axis for the heads, just before the queries.": either(
            "mask.unsqueeze(-3)", "mask"
        ),
        "`mask[:, None]` suits only a mask of three axes. Leave one of two axes as it "
        "is.": either("mask.unsqueeze(-3)", "mask[:, None]"),
    },
    "positional_encoding": {
        "The sines and cosines must alternate, and not fill a half each.": [
            ("torch.stack(", "torch.cat(")
        ],
        "The sines belong in the even features, and the cosines in the odd.": [
            ("angles.sin(), angles.cos()", "angles.cos(), angles.sin()")
        ],
        "Features 2i and 2i + 1 have the exponent 2i / d_model.": either(
            "(two_i / d_model)", "(2 * two_i / d_model)", "(two_i / 2 / d_model)"
        ),
        "A sine and its cosine share one frequency.": [
            ("angles.cos()", "(angles / 10_000 ** (1 / d_model)).cos()")
        ],
        "Positions count from 0.": [("arange(length)", "arange(1, length + 1)")],
        "The position is divided by the power of 10,000.": [
            ("] / 10_000", "] * 10_000")
        ],
    },
    "LayerNorm": {
        "The variance is the unbiased one, which is torch.var's default. Divide by "
        "d_model, or pass correction=0.": [(VARIANCE, "x.var(-1, keepdim=True)")],
        "The norm is over the wrong axis. It must be the last.": either(
            "mean(-1", "mean(0", "mean(-2", "mean(None"
        ),
        "Divide by the square root of the variance.": [(".sqrt()", "")],
        "Add 1e-5 to the variance, inside the square root.": either(
            "(variance + 1e-5).sqrt()",
            "(variance.sqrt() + 1e-5)",
            "variance.sqrt()",
            "(variance + 1e-6).sqrt()",
        ),
        "The mean is not subtracted.": [
            ("return centred", "return x"),
            (" - x.mean(-1, keepdim=True)", ""),
        ],
        "The weight or the bias is not applied.": [
            (" * self.weight", ""),
            (" + self.bias", ""),
        ],
    },
    "Residual": {
        "Dropout belongs on the sub-layer's output alone, before the addition.": [
            ("self.dropout(", "("),
            ("x + self.dropout(", "self.dropout(x + "),
        ],
        "The residual connection is missing. Add x to the sub-layer's output.": [
            ("x + self.dropout", "self.dropout")
        ],
        'The norm is in the wrong place. It comes first if config.norm is "pre", and '
        "last otherwise.": [
            *either('config.norm == "pre"', "True", "False"),
            (POST, "x + self.norm(self.dropout(sublayer(x, **inputs)))"),
        ],
        "In Pre-LN only the sub-layer sees the norm. Add to x as it came in.": [
            (PRE, PRE.replace("x + ", "self.norm(x) + "))
        ],
        "The norm is left out.": [("self.norm(", "(")],
        "The other inputs are not handed to the sub-layer.": [(", **inputs))", "))")],
    },
    "FeedForward": {
        "The ReLU is left out.": [(".relu()", "")],
        "The ReLU belongs between the two maps, and nowhere else.": either(
            ".relu())", ").relu()", ".relu()).relu()"
        ),
        "The paper's activation function is ReLU.": [
            ("self.widen(x).relu()", "nn.functional.gelu(self.widen(x))")
        ],
        "The layer adds the residual connection, so this block must not.": [
            ("return ", "return x + ")
        ],
    },
    "EncoderLayer": unwrapped("self_attention", "feed_forward")
    | {
        "The mask does not reach the attention.": [
            ("mask=source_mask", "mask=source_mask | True")
        ],
        "The feed-forward block must be given the attention's result.": [
            ("x = self.around", "self.around")
        ],
    },
    "DecoderLayer": unwrapped("self_attention", "cross_attention", "feed_forward")
    | {
        "The self-attention does not use `target_mask`, so it sees the future.": [
            ("mask=target_mask", "mask=target_mask | True")
        ],
        "The cross-attention does not use `source_mask`, so it sees padding.": [
            ("mask=source_mask", "mask=source_mask | True")
        ],
        "The masks are mixed up. A mask belongs to the keys: `target_mask` for "
        "self-attention, and `source_mask` for cross-attention.": [
            ("mask=source_mask", "mask=target_mask"),
            ("mask=target_mask", "mask=source_mask"),
        ],
        "The memory goes through the Residual by name, as `context=memory`.": either(
            "context=memory", "memory", "memory=memory"
        ),
        "Cross-attention must be given the memory as its context.": [
            ("context=memory, ", "")
        ],
        "The self-attention's weights are used for the cross-attention too.": [
            ("x, self.cross_attention", "x, self.self_attention")
        ],
    },
    "Transformer": {
        "The embeddings are not scaled by sqrt(d_model).": [
            (" * math.sqrt(d_model)", "")
        ],
        "The positions are scaled too. Scale the embeddings, and then add them.": [
            ("x + positional", "x + d_model**0.5 * positional")
        ],
        "The positions are not added.": [("x + positional", "x + 0 * positional")],
        "Dropout belongs on the sum of the embeddings and the positions.": either(
            "self.dropout(x + ", "(x + ", "(self.dropout(x) + "
        ),
        "The causal mask is missing, so the decoder sees the future.": either(
            " & past", "", " | past"
        ),
        "The source's padding is not masked.": [
            ("layer(x, source_mask)", "layer(x, source_mask | True)"),
            ("target_mask, source_mask)", "target_mask, source_mask | True)"),
            ("memory, padding_mask(source_ids)", "memory, source_ids[:, None] >= 0"),
        ],
        "A Pre-LN stack ends with its final norm.": [
            ("self.encoder_norm(x)", "x"),
            ("self.decoder_norm(x)", "x"),
        ],
        "Return the logits, with no softmax.": [
            (LOGITS, f"({LOGITS}).{name}(-1)") for name in ("softmax", "log_softmax")
        ],
        "The table is scaled on the way in only.": [
            (LOGITS, f"{LOGITS} * self.config.d_model**0.5")
        ],
        "The target is already shifted.": [
            ("self.embed(target_ids)", "self.embed(shift_right(target_ids))"),
            ("self.decode(target_ids", "self.decode(shift_right(target_ids)"),
        ],
    },
    "greedy_search": {
        "Leave START out of the result.": [("written[1:]", "written")],
        "Leave END out of the result.": [("break", "return [*written[1:], END]")],
        "It does not stop at END.": [("break", "pass")],
        "The next token is scored at the last position.": [("[0, -1]", "[0, 0]")],
        "It must write at most `max_length` tokens, not counting START.": either(
            "range(max_length)",
            "range(max_length - 1)",
            "range(max_length + 1)",
            "range(40)",
        ),
    },
    "smoothed_loss": {
        "Padding is counted. Leave out the positions whose label is PAD.": [
            ("[labels != PAD]", "")
        ],
        "Return the sum, and not the mean.": [("].sum()", "].mean()")],
        "The sign is wrong. A loss is the negative of a log-probability.": [
            ("return ", "return -")
        ],
        "The smoothing is left out.": [("log_probs.mean(-1)", "of_label")],
        "Spread `smoothing` over all tokens, the label and PAD included.": either(
            "log_probs.mean(-1)",
            "log_probs.sum(-1)",
            "(log_probs.sum(-1) - of_label) / (logits.shape[-1] - 1)",
            "log_probs[..., 1:].mean(-1)",
        ),
        "The label keeps only 1 - smoothing of the weight.": [
            ("(1 - smoothing) * ", "")
        ],
        "The logarithm of a softmax meets log(0). Use log_softmax or logsumexp.": [
            ("logits - logits.logsumexp(-1, keepdim=True)", "softmax(logits).log()")
        ],
    },
    "learning_rate": {
        "The rate is the smaller of the two terms.": [("min(", "max(")],
        "The factor d_model ** -0.5 is missing or upside down.": either(
            "d_model**-0.5", "1", "d_model**0.5"
        ),
        "The warm-up is missing.": [("step * warmup**-1.5", "1")],
        "The rate must fall after the warm-up.": either(
            "step**-0.5", "1", "warmup**-0.5"
        ),
        "The step already counts from 1.": [("return ", "step += 1; return ")],
    },
    "train": {
        "The targets are not shifted, so each position reads its own label.": [
            ("shift_right(labels)", "labels")
        ],
        "The gradients of earlier steps pile up. Call optimizer.zero_grad().": [
            ("optimizer.zero_grad()", "pass")
        ],
        "The weights never change. Call loss.backward(), then optimizer.step().": [
            ("optimizer.step()", "pass")
        ],
        "The optimizer is not given each step's learning rate before the step.": [
            ('optimizer.param_groups[0]["lr"] = rate', "pass")
        ],
        "Steps count from 1.": either("start=1", "start=0", "start=2"),
        "Divide the loss by the number of labels that are not PAD.": either(
            "(labels != PAD).sum()", "1", "labels.numel()", "len(labels)"
        ),
        "The smoothing is 0.1.": [("labels, 0.1", "labels, 0.0")],
    },
}


def slipped(name: str, count: int) -> Iterator[tuple[str, Any]]:
    """Yield a part with each choice of `count` slips, and the words that name them."""
    slips = [(says, edit) for says, edits in SLIPS[name].items() for edit in edits]
    for chosen in combinations(slips, count):
        source = pieces("one_page")[name]
        for _, (right, wrong) in chosen:
            source = source.replace(right, wrong) if right in source else ""
        if source:  # empty if the first edit removed the text of the second
            namespace = vars(page) | {"__name__": "slipped"}
            exec(source, namespace)
            yield " ".join(dict(chosen)), namespace[name]
