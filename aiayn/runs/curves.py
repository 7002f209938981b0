"""Draw the logs of some runs."""

import os
from pathlib import Path
from typing import Any

from aiayn.runs.log import read_metrics


def plot_runs(*folders: str | os.PathLike[str]) -> Any:
    """Return a matplotlib figure of the loss and the validation BLEU of some runs.

    It takes run folders and no tensors, and is built in the appendix on run folders.
    """
    import matplotlib.pyplot as plt

    if not folders:
        raise ValueError("give at least one run folder")
    paths = [Path(folder).expanduser() for folder in folders]
    for path in paths:
        if not (path / "metrics.jsonl").is_file():
            raise FileNotFoundError(
                f"{path} is not a run folder: it has no metrics.jsonl"
            )
    logs, names = [read_metrics(path) for path in paths], [path.name for path in paths]
    labels = names if len(set(names)) == len(names) else list(map(str, paths))
    figure, (left, right) = plt.subplots(1, 2, figsize=(6.4, 3.2), layout="constrained")
    for number, (log, label) in enumerate(zip(logs, labels)):
        dots: dict[str, Any] = {"marker": "o", "markersize": 4, "label": label}
        for ax, key, style in [
            (left, "loss", {"alpha": 0.35, "linewidth": 1}),
            (left, "validation_loss", dots),
            (right, "validation_bleu", dots),
        ]:
            steps, values = ([e[k] for e in log if key in e] for k in ("step", key))
            ax.plot(steps, values, color=f"C{number}", **style)
    left.set(xlabel="step", ylabel="validation loss (faint: training)", xlim=(0, None))
    right.set(xlabel="step", ylabel="validation BLEU, greedy", xlim=(0, None))
    right.set_ylim(bottom=0)
    figure.legend(right.lines, labels, loc="outside upper center", ncols=3)
    return figure
