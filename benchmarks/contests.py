"""Who runs beside whom. In each contest, the first contender is ours."""

import io
import subprocess
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import Contender

# What `keep_freed_memory` does for us, as glibc's environment variables.
ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1),
    "MALLOC_TOP_PAD_": str(2**26),
}
TOKENS, SENTENCES = "Target tokens per second", "Sentences per second"
RELEASE = "e763736"


class Contest(NamedTuple):
    title: str
    unit: str
    contenders: list[Contender]


@dataclass
class Bench:
    """What the contests share. Each method yields those of one suite."""

    folder: str
    device: str
    corpus: str
    model: str
    peers: str  # the Python of the peers' environment
    precision: str  # the fastest that the device runs natively
    threads: int

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("folder", *names)}

    def training(self) -> Iterator[Contest]:
        return self.on_a_cpu() if self.device == "cpu" else self.on_a_card()

    def on_a_cpu(self) -> Iterator[Contest]:
        for dropout in (0.3, 0.0):
            eole = self.pick() | {"warmup": 10, "steps": 20, "dropout": dropout}
            ours = eole | self.pick("corpus", "device") | {"precision": "fp32"}
            native = ours | self.pick("precision")
            contenders = [
                Contender("aiayn", "train", ours),
                Contender("Eole", "train_eole", eole, self.peers),
                Contender(
                    "Eole, our allocator", "train_eole", eole, self.peers, ALLOCATOR
                ),
                Contender("nn.Transformer", "train", ours | {"built_in": True}),
                Contender(
                    f"nn.Transformer, our allocator, {self.precision}",
                    "train",
                    native | {"built_in": True},
                    environment=ALLOCATOR,
                ),
            ]
            if self.precision != "fp32":
                name = f"aiayn, {self.precision}"
                contenders.insert(1, Contender(name, "train", native))
            yield Contest(f"Training `tiny`, dropout {dropout}", TOKENS, contenders)

    def on_a_card(self) -> Iterator[Contest]:
        for dropout in (0.1, 0.0):
            ours = self.pick("corpus", "device", "precision")
            ours |= {"warmup": 30, "steps": 60, "dropout": dropout, "base": True}
            theirs = ours | {"built_in": True}
            contenders = [
                Contender("aiayn", "train", ours),
                Contender("nn.Transformer", "train", theirs),
                Contender(
                    "nn.Transformer, compiled", "train", theirs | {"compiled": True}
                ),
            ]
            yield Contest(f"Training `base`, dropout {dropout}", TOKENS, contenders)

    def translation(self) -> Iterator[Contest]:
        contenders = [Contender("aiayn", "translate", self.pick("model", "device"))]
        layouts = {(self.threads, 1), (1, self.threads)}
        for compute_type in ("float32", "int8"):
            for workers, threads in sorted(layouts, reverse=True):
                name = f"CTranslate2, {compute_type}, {workers} × {threads} threads"
                options = self.pick("device") | {"compute_type": compute_type}
                options |= {"workers": workers, "threads": threads}
                contenders.append(
                    Contender(name, "translate_ctranslate2", options, self.peers)
                )
        marian = ("translate_marian", self.pick("device"), self.peers)
        contenders.append(Contender("generate", *marian))
        contenders.append(Contender("generate, our allocator", *marian, ALLOCATOR))
        yield Contest("Translating the test split, beam 5", SENTENCES, contenders)

    def scaling(self) -> Iterator[Contest]:
        options = self.pick("model", "device") | {"split": "train"}
        contenders = [
            Contender(f"{count:,} lines", "translate", options | {"count": count})
            for count in (1000, 3000, 10_000)
        ]
        yield Contest("Translating longer files, beam 5", SENTENCES, contenders)

    def release(self) -> Iterator[Contest]:
        """This checkout beside the released commit, which runs its own workers."""
        old = Path(self.folder, "release")
        command = ["git", "archive", RELEASE, "aiayn", "benchmarks"]
        archive = subprocess.check_output(command, cwd=Contender.checkout)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(old, filter="data")
        training = self.pick("corpus", "device", "precision") | {
            "warmup": 10,
            "steps": 20,
        }
        for title, unit, worker, options in [
            ("Training `tiny`", TOKENS, "train", training),
            (
                "Translating, beam 5",
                SENTENCES,
                "translate",
                self.pick("model", "device"),
            ),
        ]:
            both = [
                Contender("aiayn", worker, options),
                Contender("the release", worker, options, checkout=old),
            ]
            yield Contest(f"{title}, beside the release", unit, both)
