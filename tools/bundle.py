"""Copy a finished run into the package as one of its models, in half precision."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from aiayn.runs.log import read_metrics
from aiayn.storage.files import write_json
from aiayn.storage.model_folder import load_model, save_model

PACKAGE = Path(__file__).parents[1] / "aiayn"
RECORDS = {"bundled": "best", "everyday": "everyday"}  # named after their presets


def finished_record(run: Path) -> dict[str, Any]:
    """Return a finished run's record, with its validations."""
    record = json.loads((run / "run.json").read_bytes())
    if not record["finished"]:
        raise ValueError(f"{run} has not finished: repeat its command to resume it")
    validations = [entry for entry in read_metrics(run) if "validation_bleu" in entry]
    return record | {"validations": validations}


def bundle(run: Path, package: Path = PACKAGE, name: str = "bundled") -> None:
    model, tokenizer, info = load_model(run)
    info = replace(info, trained_on=b"")  # 8 bytes a pair would outweigh the model
    record = finished_record(run)
    save_model(package / "pretrained" / name, model.half(), tokenizer, info)
    write_json(package / "results" / f"{RECORDS[name]}.json", record)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--name", choices=RECORDS, default="bundled")
    args = parser.parse_args()
    try:
        bundle(args.run, name=args.name)
    except (ValueError, OSError) as error:
        parser.error(str(error))
