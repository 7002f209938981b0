import random
import re

import pytest

from aiayn.data.augmentation import Augmenter, mistype
from aiayn.data.examples import encode_pairs

PAIR = ("Then Tom's dog had 12 balls.", "Dann hatte Tom sein Hund 12 Bälle.")


@pytest.fixture(scope="module")
def changed(toy):
    examples = encode_pairs(toy.tokenizer, [PAIR, ("then", "dann")])
    augment, rng = Augmenter(toy.tokenizer, examples, 0.2), random.Random(0)
    return [[*map(toy.tokenizer.decode, augment(examples[0], rng))] for _ in range(500)]


def test_a_new_name_or_number_is_the_same_on_both_sides(changed):
    names = set()
    for source, target in changed:
        name, number = re.match(
            r"Dann hatte (\w+) sein Hund (\d+) Bälle\.", target
        ).groups()
        assert re.match(rf"then {name}['’]?s dog had {number} balls", source, re.I)
        names.add(name)
    assert len(names) > 250


def test_each_change_comes_at_its_rate(changed):
    joined = sum(
        not target.endswith("Bälle.") or target.count(".") > 1 for _, target in changed
    )
    renamed = sum("Tom " not in target for _, target in changed)
    assert (joined / 500, renamed / 500) == pytest.approx((0.2, 0.6), abs=0.06)


def test_mistyping_gives_every_kind_of_slip_and_never_nothing():
    rng = random.Random(0)
    typed = {mistype("Oh, it's Tom.", rng) for _ in range(500)}
    assert {"oh its tom", "Oh, it’s Tom.", "Oh, it's Tom", "oh, it's Tom."} <= typed
    assert all(mistype(text, rng) for text in ["...", "'"] * 50)
