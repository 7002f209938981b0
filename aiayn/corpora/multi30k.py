"""Multi30k (Elliott et al., 2016), which is for non-commercial research and education.

Its files are not ours to ship, so they are fetched once, from a fixed commit.
"""

import os
from functools import cache, partial
from pathlib import Path

from platformdirs import user_cache_path

from aiayn.checks import require_choice
from aiayn.corpora.formats import stream_aligned
from aiayn.corpora.splits import Corpus, Pair

COMMIT = "a3d2e0d26b56f3846f66a952536ffed4e401d05a"
MIRRORS = [
    f"https://raw.githubusercontent.com/multi30k/dataset/{COMMIT}/data/task1/raw",
    f"https://cdn.jsdelivr.net/gh/multi30k/dataset@{COMMIT}/data/task1/raw",
]
MULTI30K_LANGUAGES = ("en", "de", "fr")
MULTI30K_SPLITS = {
    "train": "train",
    "validation": "val",
    "test": "test_2016_flickr",
    "test2017": "test_2017_flickr",
    "mscoco": "test_2017_mscoco",
}
CHECKSUMS = {
    "test_2016_flickr.de.gz":
        "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "test_2016_flickr.en.gz":
        "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "test_2016_flickr.fr.gz":
        "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
    "test_2017_flickr.de.gz":
        "a2c89666db00c495cd8513b9d708d5a3acc205d7de312ef2bf5fb7ebc1540aee",
    "test_2017_flickr.en.gz":
        "76a444ee25172e72695cddb13ae4a3bda59430617be88e0bb46b60504f054074",
    "test_2017_flickr.fr.gz":
        "3ba671ceb2299f3304ffafefea7a833d08632fbaf0ba18546f8a2ec2391af496",
    "test_2017_mscoco.de.gz":
        "799e4854c25d601cb6cb6be29eabe5667734c61ace2f495e03e429031a0bc338",
    "test_2017_mscoco.en.gz":
        "aab300bfb4427697987e02cd0aacd44bfe8aa50456231b6474c08038bbed2b58",
    "test_2017_mscoco.fr.gz":
        "754f3072ba9f124569ba5258b32730fc1d214bbf8e0c6dfb2b74401676220db0",
    "train.de.gz":
        "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "train.en.gz":
        "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "train.fr.gz":
        "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    "val.de.gz":
        "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "val.en.gz":
        "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "val.fr.gz":
        "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
}  # fmt: skip


def find_multi30k(name: str) -> Path | None:
    """Return one of Multi30k's files if it is on this machine."""
    roots = filter(None, [os.environ.get("AIAYN_DATA"), user_cache_path("aiayn")])
    paths = (Path(root).expanduser() / "multi30k" / "raw" / name for root in roots)
    return next((path for path in paths if path.is_file()), None)


def fetch_multi30k(name: str) -> Path:
    """Return one of Multi30k's files, downloading it if need be.

    `pooch` moves a download into place only once it is whole and its SHA-256 is right.
    """
    if path := find_multi30k(name):
        return path
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().setLevel("WARNING")
    folder = user_cache_path("aiayn") / "multi30k" / "raw"
    for mirror in MIRRORS:
        try:
            return Path(
                pooch.retrieve(f"{mirror}/{name}", CHECKSUMS[name], name, folder)
            )
        except OSError as error:
            cause = type(error).__name__
        except ValueError:
            cause = "wrong checksum"
    raise FileNotFoundError(
        f"multi30k's {name} is missing and could not be downloaded ({cause}): get it "
        f"from {MIRRORS[0]}/{name} and put it in $AIAYN_DATA/multi30k/raw or {folder}"
    )


def multi30k_corpus(languages: tuple[str, str]) -> Corpus:
    """Multi30k, between any two of its languages."""
    for language in languages:
        require_choice("multi30k language", language, MULTI30K_LANGUAGES)

    @cache
    def read(stem: str) -> list[Pair]:
        source, target = (fetch_multi30k(f"{stem}.{code}.gz") for code in languages)
        return list(stream_aligned(source, target, "utf-8"))

    readers = {name: partial(read, stem) for name, stem in MULTI30K_SPLITS.items()}
    files = tuple(filter(None, map(find_multi30k, CHECKSUMS)))
    return Corpus("multi30k", languages, readers, files=files, published=True)
