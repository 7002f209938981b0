"""Sizes and damage get one line, and never gigabytes or a traceback."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

import aiayn
from aiayn.cli import main
from aiayn.corpora.loading import load_corpus
from aiayn.runs.preparation import training_pairs
from aiayn.runs.presets import PRESETS
from aiayn.runs.settings import LIMITS, Settings, check_limits
from aiayn.storage.architectures import build_model, rough_size
from helpers import ROOT, SMALL_RUN, crash, train_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
CAPPED = """if True:
    import json, resource, sys
    from aiayn import Translator, train
    from aiayn.cli import main
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, used + 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (100, 100))
    print([main(words) for words in json.load(sys.stdin)])
"""


def edited(translator, folder, change):
    translator.save(folder)
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


@linux
def test_absurd_sizes_are_refused_under_a_cap_on_memory_and_time(toy, tmp_path):
    train = ["train", "espancanese", "--out", str(tmp_path / "run"), "--set"]
    wide = edited(toy, tmp_path / "wide", lambda c: c["model"].update(d_model=10**6))
    cases = {
        "over the limit of 1,000": ["translate", "--beam", "1000000", "A dog."],
        "a beam of 2,000 is over": ["translate", "--n-best", "2000", "A dog."],
        "too large for model.safetensors": ["translate", "--model", wide, "el"],
        "weights, over the limit": [*train, "d_model=20000"],
        "out of memory": [*train, "d_model=8000"],
    }
    for names in LIMITS.values():
        for name in set(names) - {"hidden_size"}:
            cases[f"{name} is 1,000,000,000,000"] = [*train, f"{name}={10**12}"]
    result = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(list(cases.values())),
        capture_output=True,
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert result.stdout == f"{[2] * len(cases)}\n", result.stderr
    errors = [line for line in result.stderr.splitlines() if "Reading" not in line]
    assert len(errors) == len(cases)
    assert [cause for cause, line in zip(cases, errors) if cause not in line] == []


def test_the_docs_state_each_limit_and_every_preset_is_within_them():
    page = (ROOT / "docs/command-line.md").read_text(encoding="utf-8").splitlines()
    for limit, names in LIMITS.items():
        [row] = (line for line in page if line.endswith(f"| {limit:,} |"))
        assert all(f"`{name}`" in row for name in names)
    for settings in PRESETS.values():
        check_limits(settings)


@pytest.mark.parametrize("preset", ["quick", "gru"])
def test_the_rough_size_is_near_the_true_one(preset):
    settings = PRESETS[preset]
    config = settings.model_config(500)
    model = build_model(settings.architecture, config)
    size = sum(weight.numel() for weight in model.parameters())
    assert rough_size(config) == pytest.approx(size, rel=0.05)


def test_no_limit_refuses_a_folder_that_exists(toy, pairs, tmp_path, monkeypatch):
    wide = edited(toy, tmp_path / "wide", lambda c: c["decoding"].update(beam=1001))
    assert aiayn.Translator.load(wide).translate("el perro wa odotta")
    train_until(crash, 9, pairs, tmp_path / "run")
    monkeypatch.setattr("aiayn.runs.settings.MOST_WEIGHTS", 1)
    assert aiayn.train(pairs, tmp_path / "run", **SMALL_RUN)


def test_a_sentence_far_longer_than_any_in_training_is_stopped_early(toy):
    endless = aiayn.Translator.load("toy", device="cpu")
    norm, table = endless.model.decoder.final_norm, endless.model.output_embedding
    norm.weight.data.zero_()
    norm.bias.data.copy_(table.weight[toy.tokenizer.encode("dog")[0]])
    assert len(endless.hypotheses("el " * 600, 1, beam=1)[0].text.split()) == 522
    with pytest.warns(UserWarning, match="cut off at the limit of .. tokens"):
        endless.translate("el " * 600, beam=1)


def one_line(capsys, words):
    assert main(list(map(str, words))) == 2
    [line] = capsys.readouterr().err.splitlines()
    return line


def test_a_value_of_the_wrong_kind_is_one_line(toy, tmp_path, capsys):
    folder = edited(toy, tmp_path / "a", lambda c: c["decoding"].update(alpha="0.6"))
    assert "alpha must be a number" in one_line(
        capsys, ["translate", "--model", folder, "el"]
    )
    unreadable = b"caf\xe9".decode(errors="surrogateescape")
    assert "line 2 is not UTF-8" in one_line(
        capsys, ["translate", "A dog.", unreadable]
    )
    rows = [{"en": f"Dog {n} runs.", "de": f"Hund {n} rennt."} for n in range(9)]
    rows[4]["de"] = "Der \ud83d Hund."
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "pair 5 of" in one_line(capsys, ["data", tmp_path / "a.jsonl"])


@linux
def test_a_disk_that_fills_under_the_log_is_named(pairs, tmp_path, monkeypatch):
    usual = type(tmp_path).open

    def full(path, mode="r", **options):
        filling = path.name == "metrics.jsonl" and "a" in mode
        return usual(type(path)("/dev/full") if filling else path, mode, **options)

    monkeypatch.setattr(type(tmp_path), "open", full)
    with pytest.raises(OSError, match="No space left .*metrics.jsonl"):
        aiayn.train(pairs, tmp_path, **SMALL_RUN)


def test_a_run_resumes_past_a_blank_line_but_not_from_a_zeroed_checkpoint(
    pairs, tmp_path
):
    train_until(crash, 9, pairs, tmp_path)
    path = tmp_path / "checkpoint/state.pt"
    whole = path.read_bytes()
    for start in range(0, len(whole) - 8192, len(whole) // 7):
        path.write_bytes(whole[:start] + bytes(8192) + whole[start + 8192 :])
        with pytest.raises(ValueError, match="state.pt is damaged"):
            aiayn.train(pairs, tmp_path, **SMALL_RUN)
    path.write_bytes(whole)
    with (tmp_path / "metrics.jsonl").open("a") as log:
        log.write("\n \n")
    aiayn.train(pairs, tmp_path, **SMALL_RUN)
    assert json.loads((tmp_path / "run.json").read_text())["finished"]


def test_a_sample_of_the_pairs_comes_from_all_over_the_file():
    corpus = load_corpus([(f"a {n}", "b" * n) for n in range(1, 1001)])
    settings = Settings(max_pairs=100, sample_pairs=True)
    few, more = (
        set(training_pairs(corpus, replace(settings, max_pairs=n))[0])
        for n in (100, 300)
    )
    assert len(few) == 100 and len(more) == 300 and few < more
    assert sum(len(target) for _, target in few) / 100 == pytest.approx(500, abs=80)


@linux
def test_products_of_ever_new_shapes_in_bf16_take_no_more_memory():
    program = """if True:
        import torch
        from aiayn.speed.cpu import keep_freed_memory
        keep_freed_memory()
        weight = torch.ones(128, 128, dtype=torch.bfloat16)
        for rows in range(900, 300, -1):
            weight.new_ones(rows, 128) @ weight
            if rows in (750, 301):
                print(open("/proc/self/statm").read().split()[1])
    """
    pages = subprocess.check_output([sys.executable, "-c", program]).split()
    assert (int(pages[1]) - int(pages[0])) * os.sysconf("SC_PAGE_SIZE") < 10e6
