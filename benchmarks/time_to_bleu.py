"""Time training until greedy search reaches a BLEU on the validation split."""

import argparse
import os
import sys
import tempfile
from typing import Any

from benchmarks.contests import ALLOCATOR
from benchmarks.measure import Contender

OURS: dict[str, dict[str, Any]] = {
    "modern": {"preset": "modern"},
    "quick": {"preset": "quick"},
    # Like Eole's recipes, this one is cut to the length that the score needs.
    "modern-short": {"preset": "modern", "steps": 1000, "dropout": 0.0},
}
EOLE: dict[str, dict[str, Any]] = {
    "eole-2500": {"steps": 2500, "rate": 1.25e-2, "dropout": 0.0},
    "eole-3000": {"steps": 3000, "rate": 9e-3, "dropout": 0.05},
    "eole-3500": {"steps": 3500, "rate": 9e-3, "dropout": 0.05},
    "eole-4000": {"steps": 4000, "rate": 9e-3, "dropout": 0.05},
}


def contenders(folder: str, corpus: str, goal: float, peers: str) -> list[Contender]:
    ours, theirs = {"corpus": corpus, "goal": goal}, {"folder": folder, "goal": goal}
    return [Contender(name, "learn", ours | each) for name, each in OURS.items()] + [
        Contender(name, "learn_eole", theirs | each, peers, ALLOCATOR)
        for name, each in EOLE.items()
    ]


def table(results: dict[str, dict[str, Any]], goal: float) -> str:
    """Return Markdown rows, with each time as a multiple of the shortest."""
    least = min(filter(None, (run["seconds"] for run in results.values())), default=1)
    rows = [f"| | Seconds to {goal:g} BLEU | Ratio | Seconds in all | Last BLEU |"]
    rows.append("|---|---|---|---|---|")
    for name, run in results.items():
        seconds = run["seconds"]
        time = f"{seconds:,.0f} | {seconds / least:.1f}" if seconds else "not reached |"
        whole = f"{run['last_seconds']:,.0f} | {run['last_bleu']:.1f}"
        rows.append(f"| `{name}` | {time} | {whole} |")
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.time_to_bleu", description=__doc__
    )
    names = [*OURS, *EOLE]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--bleu", type=float, default=34, help="the score to reach")
    parser.add_argument("--corpus", default="multi30k")
    parser.add_argument(
        "--peers", default=".venv-peers/bin/python", help="the peers' Python"
    )
    args = parser.parse_args()
    if EOLE.keys() & args.only and not os.path.exists(args.peers):
        parser.error(f"there is no {args.peers}: run `make .venv-peers/installed`")

    with tempfile.TemporaryDirectory() as folder:
        options = {"folder": folder, "corpus": args.corpus, "preset": "quick"}
        about = Contender("Preparing", "pieces", options).run()
        print("{hardware}, {threads} threads, ours in {precision}\n".format(**about))
        peers, results = os.path.abspath(args.peers), {}
        for each in contenders(folder, args.corpus, args.bleu, peers):
            if each.name in args.only:
                results[each.name] = each.run()
                print(each.name, results[each.name], file=sys.stderr, flush=True)
    print(table(results, args.bleu))


if __name__ == "__main__":
    main()
