import hypothesis
import pytest
import torch

import aiayn
from aiayn.corpora import multi30k
from aiayn.data.espancanese import make_pairs
from benchmarks.browsers import chromium

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_and_offline(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(multi30k, "MIRRORS", ["no-downloads://in-tests"])


@pytest.fixture(scope="session")
def toy():
    return aiayn.Translator.load("toy", device="cpu")


@pytest.fixture(scope="module")
def everyday():
    return aiayn.Translator.load("everyday", device="cpu")


@pytest.fixture(scope="module", params=["bundled", "everyday"])
def translator(request):
    return aiayn.Translator.load(request.param, device="cpu")


@pytest.fixture(scope="session")
def pairs():
    return make_pairs("train")[:120]


@pytest.fixture(scope="session")
def browser():
    try:
        driver = chromium()
    except FileNotFoundError as error:
        pytest.skip(str(error))
    with driver:
        yield driver


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    monkeypatch.setenv("AIAYN_DATA", str(tmp_path))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
