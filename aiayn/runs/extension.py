"""Train a run for more steps than it was planned for.

A linear schedule has fallen to nearly zero by the end of a run, and at that rate the
added steps would learn nothing. So they follow the schedule of a run that had the new
length from its start. The rate climbs to that schedule over a tenth of the added steps,
as in a warm-up, because a sudden jump can make training diverge.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from aiayn.runs.folder import load_checkpoint
from aiayn.storage.files import reading

Schedule = Callable[[int], float]


class Extension(NamedTuple):
    """Where a run was when it was last given more steps. Step 0 means never."""

    step: int = 0
    learning_rate: float = 0.0

    def join(self, schedule: Schedule, steps: int) -> Schedule:
        """Return `schedule`, entered gradually from the rate that the run had."""
        if not self.step:
            return schedule
        gap = 1 - self.learning_rate / schedule(self.step)
        ramp = max(1, (steps - self.step) // 10)
        return lambda n: schedule(n) * (1 - gap * max(0, 1 - (n - self.step) / ramp))


def begin_extension(folder: Path, *, finished: bool) -> Extension:
    """Read from its checkpoint where a run has got to."""
    path = folder / "checkpoint" / "state.pt"
    if not (finished or path.exists()):
        return Extension()  # it was stopped before it had saved anything
    with reading(path):
        state = load_checkpoint(path)["trainer"]
        return Extension(state["step"], state["optimizer"]["param_groups"][0]["lr"])
