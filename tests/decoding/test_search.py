import itertools
import math
from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aiayn import beam_search, greedy_search
from aiayn.data.batching import pad
from aiayn.decoding.beam import top_k
from aiayn.models.cache import KVCache
from aiayn.special_ids import END, START
from helpers import small_model, stepped

SOURCES = [[5, 4, 3], [4, 4, 5, 5, 4, 5, 3], [3], [5, 5, 5, 4, 3]]
SEARCHES = [greedy_search, partial(beam_search, beam=3)]


@pytest.mark.parametrize("norm", ["post", "pre"])
@pytest.mark.parametrize("positions", ["sinusoidal", "learned"])
def test_cached_decoding_equals_full_decoding(norm, positions):
    model, source = small_model(norm=norm, positions=positions), pad(SOURCES)
    target = torch.randint(2, 20, (4, 6))
    torch.testing.assert_close(stepped(model, source, target), model(source, target))


def test_the_cache_follows_sentences_that_leave_and_rows_that_repeat():
    model, source, cache = small_model(), pad(SOURCES), KVCache()
    target = torch.randint(2, 20, (4, 2))
    model(source, target, cache=cache)
    for sentences, rows, n_new in [([1, 3], [1, 1, 3, 3], 1), ([1], [3, 2, 3], 4)]:
        cache.keep(torch.tensor(sentences), torch.tensor(rows))
        more = torch.randint(2, 20, (len(rows), n_new))
        source, target = source[rows], torch.cat([target[rows], more], dim=1)
        wanted = model(source, target)[:, -n_new:]
        torch.testing.assert_close(model(source, target, cache=cache), wanted)


@pytest.mark.parametrize("search", SEARCHES)
def test_no_sentences_give_no_results_and_one_alone_is_refused(search):
    assert search(small_model(), pad(SOURCES)[:0]) == []
    with pytest.raises(ValueError, match=r"\(batch, length\), not \(3,\)"):
        search(small_model(), torch.tensor(SOURCES[0]))


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("seed", range(3))
def test_a_batch_equals_its_sentences_one_by_one_in_any_order(search, seed):
    torch.manual_seed(seed)
    model = small_model(7, tie_embeddings=False)
    alone = [search(model, pad([source]))[0] for source in SOURCES]
    for order in [(0, 1, 2, 3), (3, 1, 0, 2), (2, 2, 1)]:
        together = search(model, pad([SOURCES[index] for index in order]))
        assert [h.ids for h in together] == [alone[index].ids for index in order]
        assert [h.score for h in together] == pytest.approx(
            [alone[index].score for index in order], abs=1e-4
        )


@pytest.mark.parametrize(
    ("name", "penalty"),
    [
        ("none", lambda n: 1),
        ("length", lambda n: n),
        ("paper", lambda n: ((5 + n) / 6) ** 2),
    ],
)
@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_equals_exhaustive_search(name, penalty, seed):
    torch.manual_seed(seed)
    model, source = small_model(6, tie_embeddings=False), pad(SOURCES[:1])

    def score(ids):
        log_probs = model(source, torch.tensor([[START, *ids]]))[0].log_softmax(-1)
        total = sum(log_probs[t, token].item() for t, token in enumerate([*ids, END]))
        return total / penalty(len(ids) + 1)

    everything = [ids for n in range(5) for ids in itertools.product([4, 5], repeat=n)]
    best = max(everything, key=score)
    options = {"length_penalty": name, "alpha": 2, "max_length": 5}
    [found] = beam_search(model, source, beam=64, **options)
    assert found == (list(best), pytest.approx(score(best), abs=1e-4), True)


@given(st.integers(8, 700), st.integers(1, 8), st.sampled_from([3, 10**6]))
def test_top_k_finds_what_topk_finds_with_ties_and_empty_places(n, k, n_values):
    values = torch.randint(n_values, (3, n)).float().log()  # some are minus infinity
    best, places = top_k(values, k, size=16)
    assert best.equal(values.topk(k).values) and best.equal(values.gather(1, places))
    assert all(len(set(row)) == k for row in places.tolist())


class Confident(torch.nn.Module):
    """Is sure of eight tokens, and has the end token as runner-up all the way."""

    def forward(self, source_ids, target_ids):
        self.n_steps = target_ids.shape[1]
        end = 0 if self.n_steps <= 8 else 4.5
        return torch.tensor([-9.0, -9, -9, end, 4, -2]).expand(*target_ids.shape, -1)


def test_early_endings_do_not_stop_a_hypothesis_that_is_ahead_and_nor_is_hope_endless():
    model = Confident()
    [found] = beam_search(model, pad(SOURCES[:1]), beam=2, max_length=100)
    assert found.ids == [4] * 8 and found.finished
    assert model.n_steps < 12


def test_a_beam_of_one_is_greedy():
    model, source = small_model(7, tie_embeddings=False), pad(SOURCES)
    beamed = beam_search(model, source, beam=1)
    assert [h.ids for h in beamed] == [h.ids for h in greedy_search(model, source)]


class NeverEnds(torch.nn.Module):
    """Likes padding and the start token best, and cannot say the end token."""

    def forward(self, source_ids, target_ids):
        return torch.tensor([9, 9, 9, -math.inf, 1, 0]).expand(*target_ids.shape, -1)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_model_that_never_ends_stops_at_each_sentences_own_limit(search):
    results = search(NeverEnds(), pad(SOURCES))
    assert [h.ids for h in results] == [[4] * (2 * len(s) + 10) for s in SOURCES]
    assert not any(h.finished for h in results)


@pytest.mark.parametrize("search", SEARCHES)
def test_searching_turns_dropout_off_and_back_on(search):
    model = small_model(dropout=0.5)
    assert search(model, pad(SOURCES)) == search(model, pad(SOURCES))
    assert model.training


@pytest.mark.parametrize(
    "options",
    [{"beam": 0}, {"length_penalty": "odd"}, {"alpha": -1}, {"max_length": 0}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        beam_search(small_model(), pad(SOURCES), **options)
