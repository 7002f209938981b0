"""Refuse a run that is too large, before it takes the memory."""

from aiayn.runs.settings import Settings
from aiayn.storage.architectures import rough_size

LIMITS = {
    10: ["alpha"],
    1_000: ["n_encoder_layers", "n_decoder_layers", "beam"],
    20_000: ["d_model", "hidden_size", "accumulate"],
    100_000: ["d_ff", "max_length", "batch_sentences"],
    1_000_000: ["vocab_size", "max_positions", "batch_tokens"],
    100_000_000: ["steps"],
}
MOST_WEIGHTS = 2_000_000_000


def check_limits(settings: Settings) -> None:
    for limit, names in LIMITS.items():
        for name, value in settings.pick(names).items():
            if value > limit:
                raise ValueError(f"{name} is {value:,}, over the limit of {limit:,}")
    size = rough_size(settings.model_config(settings.vocab_size))
    if size > MOST_WEIGHTS:
        raise ValueError(
            f"that is about {size:,} weights, over the limit of {MOST_WEIGHTS:,}"
        )
