"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import os
import tempfile

from benchmarks.contests import Bench
from benchmarks.measure import Contender, race, table

SUITES = ["training", "translation", "scaling", "release"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each contender")
    parser.add_argument("--corpus", default="multi30k")
    parser.add_argument("--model", default="bundled", help="the model that translates")
    parser.add_argument(
        "--peers", default=".venv-peers/bin/python", help="the peers' Python"
    )
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error(f"--repeats must be at least 1, not {args.repeats}")
    translation = "translation" in args.only
    has_peers = translation or ("training" in args.only and args.device == "cpu")
    if has_peers and not os.path.exists(args.peers):
        parser.error(f"there is no {args.peers}: `make bench` installs the peers")

    with tempfile.TemporaryDirectory() as folder:
        shared = {name: getattr(args, name) for name in ("device", "corpus", "model")}
        options = shared | {"folder": folder, "for_peers": translation}
        about = Contender("Preparing", "prepare", options).run()
        print("{machine}, {hardware}, {threads} threads, torch {torch}".format(**about))
        bench = Bench(
            folder,
            **shared,
            peers=os.path.abspath(args.peers),
            precision=about["precision"],
            threads=about["threads"],
        )
        for suite in args.only:
            for title, unit, contenders in getattr(bench, suite)():
                results = race(contenders, args.repeats)
                print(f"\n## {title}\n\n{table(results, unit)}", flush=True)


main()
