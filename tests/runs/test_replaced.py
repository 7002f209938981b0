"""A run resumes after an upgrade has replaced the packaged model that it began with."""

import json
from dataclasses import replace

import pytest

import aiayn
from aiayn import Tokenizer, Translator
from aiayn.cli import main
from aiayn.runs import replaced
from aiayn.runs.presets import PRESETS
from aiayn.runs.replaced import RELEASES, Release, packaged_hash
from aiayn.storage import model_folder
from aiayn.storage.model_folder import ModelInfo
from aiayn.training.trainer import Trainer
from helpers import assert_same_run, crash, small_model, snapshot, write_aligned

STEPS = "steps=6 validate_every=4 batch_tokens=200 length_ratio=0.01"
SIZES = "d_model=8 n_heads=2 d_ff=16 n_encoder_layers=1 n_decoder_layers=1"
COMMANDS = {
    "init": f"--init everyday --set {STEPS}",
    "old sizes": f"--init everyday --set {STEPS} d_model=8 vocab_size=300",
    "tokenizer": f"--tokenizer everyday --set {STEPS} {SIZES} vocab_size=300",
    "both": f"--init everyday --tokenizer everyday --set {STEPS}",
    "a descendant": f"--init child --tokenizer everyday --set {STEPS}",
    "preset": f"--tokenizer everyday --preset everyday --set {STEPS} {SIZES}",
}


def release_of(name):
    config = json.loads((model_folder.PACKAGED / name / "config.json").read_bytes())
    hashes = (packaged_hash(name, f) for f in ("model.safetensors", "tokenizer.model"))
    return Release(name, config["longest_source"], *hashes)


@pytest.mark.parametrize("name", [path.name for path in replaced.PACKAGED.glob("*/")])
def test_each_packaged_model_is_on_the_list_for_the_day_it_is_replaced(name):
    assert release_of(name) in RELEASES, f"add {release_of(name)} to RELEASES"


@pytest.fixture
def upgrade(pairs, tmp_path, monkeypatch):
    """Package a tiny `everyday`, and return the function that replaces it."""
    monkeypatch.chdir(tmp_path)
    write_aligned("text", pairs)

    def tiny(vocab_size, longest_source, **sizes):
        tokenizer = Tokenizer.train([x for pair in pairs for x in pair], vocab_size)
        info = ModelInfo(languages=("en", "de"), longest_source=longest_source)
        return Translator(small_model(vocab_size, **sizes).float(), tokenizer, info)

    def install(translator, package):
        translator.save(package / "everyday")
        monkeypatch.setattr(model_folder, "PACKAGED", package)
        monkeypatch.setattr(replaced, "PACKAGED", package)
        monkeypatch.setattr(
            replaced, "RELEASES", [*replaced.RELEASES, release_of("everyday")]
        )

    def upgrade():
        install(tiny(320, 400, d_model=12, n_decoder_layers=1), tmp_path / "new")
        retuned = replace(PRESETS["everyday"], batch_sentences=9, augment=0.0)
        monkeypatch.setitem(PRESETS, "everyday", retuned)  # it refuses batch_tokens

    install(tiny(300, 200), tmp_path / "old")
    tiny(300, 100).save("child")  # the same tokenizer, and other weights
    tiny(310, 100).save("other")
    return upgrade


def train(options, out="run"):
    return main(["train", "text", "--out", out, "--quiet", *options.split()])


def stop(job, step):
    """Crash during a step. The checkpoint is that of step 4, if it came that far."""
    run = Trainer.run

    def until(self, total):
        return (crash() if s.number == step else s for s in run(self, total))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "run", until)
        assert job() == 2


def assert_same_folder(run, unbroken):
    assert_same_run(run, unbroken)
    for name in ("config.json", "tokenizer.model"):
        assert (run / name).read_bytes() == (unbroken / name).read_bytes()
    ours, theirs = (json.loads((f / "run.json").read_bytes()) for f in (run, unbroken))
    assert ours | {"seconds": 0} == theirs | {"seconds": 0}


@pytest.mark.parametrize("step", [1, 5])
@pytest.mark.parametrize("options", COMMANDS.values(), ids=COMMANDS)
def test_the_same_command_gives_the_unbroken_run(upgrade, tmp_path, options, step):
    assert train(options, "unbroken") == 0
    stop(lambda: train(options), step)
    upgrade()
    stop(lambda: train(options), 6)  # resuming must not change what the folder names
    assert train(options) == 0
    assert_same_folder(tmp_path / "run", tmp_path / "unbroken")
    before = snapshot(tmp_path / "run")
    assert train(options) == 0 and snapshot(tmp_path / "run") == before


def test_python_resumes_with_the_tokenizer_of_the_loaded_model(upgrade, tmp_path):
    options = COMMANDS["tokenizer"]
    assert train(options, "unbroken") == 0
    stop(lambda: train(options), 5)
    upgrade()
    changes = {k: json.loads(v) for k, v in (x.split("=") for x in options.split()[3:])}
    tokenizer = Translator.load("everyday").tokenizer
    resumed = aiayn.train("text", "run", tokenizer=tokenizer, quiet=True, **changes)
    assert (tokenizer.vocab_size, resumed.tokenizer.vocab_size) == (320, 300)
    assert_same_folder(tmp_path / "run", tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [
        ("--init everyday", "--init child", "another --init model"),
        ("--init child", "--init everyday", "another --init model"),
        ("--init everyday", "--preset finetune", "began from an --init model"),
        ("--init everyday", "--init everyday --seed 1", "holds another run"),
        ("--tokenizer everyday", "--tokenizer other", "another tokenizer"),
        ("--tokenizer other", "--tokenizer everyday", "another tokenizer"),
    ],
)
def test_another_model_is_still_refused(
    upgrade, tmp_path, capsys, first, then, message
):
    stop(lambda: train(f"{first} --set {STEPS}"), 1)
    upgrade()
    before = snapshot(tmp_path / "run")
    assert train(f"{then} --set {STEPS}") == 2
    assert message in capsys.readouterr().err and snapshot(tmp_path / "run") == before


def test_the_old_model_does_not_stand_for_the_new(upgrade, capsys):
    upgrade()
    stop(lambda: train(COMMANDS["init"]), 1)
    assert train(COMMANDS["init"].replace("everyday", "old/everyday")) == 2
    assert "another --init model" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "unsaved"),
    [("init", "checkpoint/state.pt"), ("tokenizer", "tokenizer.model")],
)
def test_a_run_that_saved_nothing_of_the_old_model_never_takes_the_new(
    upgrade, tmp_path, capsys, name, unsaved
):
    assert train(COMMANDS[name], "unbroken") == 0
    stop(lambda: train(COMMANDS[name]), 1)
    (tmp_path / "run" / unsaved).unlink()
    upgrade()
    before = snapshot(tmp_path / "run")
    assert train(COMMANDS[name]) == 2 and snapshot(tmp_path / "run") == before
    assert f"has no {unsaved}, and the packaged model" in capsys.readouterr().err
    assert train(COMMANDS[name].replace("everyday", "old/everyday")) == 0
    assert_same_folder(tmp_path / "run", tmp_path / "unbroken")
