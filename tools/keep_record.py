"""Keep the record and the scores of a run on Multi30k, but not its weights."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from bundle import PACKAGE, finished_record

from aiayn.storage.files import write_json

SPLITS = ["validation", "test", "test2017", "mscoco"]


def report(*words: str) -> dict[str, Any]:
    """Return what a scoring command prints."""
    command = [sys.executable, "-m", "aiayn", *words, "--tokenized", "--json"]
    return json.loads(subprocess.check_output(command))


def keep_record(run: Path, path: Path) -> None:
    record = finished_record(run)
    record["scores"] = {
        split: report("evaluate", "multi30k", "--model", str(run), "--split", split)
        for split in SPLITS
    }
    record["against_bundled"] = report("compare", "multi30k", "bundled", str(run))
    write_json(path, record)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--name", choices=["record", "diversified"], default="record")
    args = parser.parse_args()
    try:
        keep_record(args.run, PACKAGE / "results" / f"{args.name}.json")
    except (ValueError, OSError, subprocess.CalledProcessError) as error:
        parser.error(str(error))
