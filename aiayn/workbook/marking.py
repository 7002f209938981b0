"""Mark one part of the workbook, in this process."""

import random
import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor

from aiayn import one_page as page
from aiayn.exercises import difference
from aiayn.workbook.marks import UNWRITTEN, Mark, as_text
from aiayn.workbook.parts import PARTS, chosen_parts
from aiayn.workbook.probes import PROBES
from aiayn.workbook.probing import Probe, Wrong
from aiayn.workbook.properties import EXTRA_PROBES
from aiayn.workbook.slips import slipped
from aiayn.workbook.watching import (
    Borrowing,
    OutOfTime,
    describe,
    listening,
    time_limit,
)


@contextmanager
def among_right_parts(name: str, namespace: dict[str, Any]) -> Iterator[None]:
    """Put the one page's parts in place of all the reader's, except `name`."""
    others = [other for other in PARTS if other != name]
    theirs = {other: namespace[other] for other in others if other in namespace}
    namespace.update({other: getattr(page, other) for other in others})
    try:
        yield
    finally:
        for other in others:
            del namespace[other]
        namespace.update(theirs)


def first_difference(seen: dict[str, Any], right: dict[str, Any], probe: Probe) -> str:
    """Say how what a probe saw differs from what it should have, if it does."""
    for name, expected in right.items():
        got = seen.get(name, expected)
        if isinstance(expected, bool):
            continue  # a leak, which only ever explains a wrong result
        if found := difference(got, expected, probe.tolerance):
            return f"{name} is wrong: {found}"
        if isinstance(expected, Tensor) and got.dtype != expected.dtype:
            return f"the dtype of {name} is {got.dtype}, but should be {expected.dtype}"
    return ""


def outcome(probe: Probe, part: Any) -> Any:
    """Return a part's result, or the error that it raises."""
    try:
        with torch.no_grad():
            return probe.run(part).get("the result")
    except Exception as error:
        return error


def alike(first: Any, second: Any, tolerance: float) -> bool:
    """Say whether two results, or two errors, are the same."""
    if isinstance(first, Exception) or isinstance(second, Exception):
        return repr(first) == repr(second)
    try:
        torch.testing.assert_close(
            first,
            second,
            rtol=tolerance,
            atol=tolerance,
            equal_nan=True,
            check_dtype=False,
        )
    except (AssertionError, TypeError):
        return False
    return True


def name_the_slip(name: str, probe: Probe, result: Any) -> str:
    """Return the words for the slips that give this result, if any are soon found."""
    deadline = time.thread_time() + 0.5
    for count in (1, 2):
        in_time = takewhile(
            lambda _: time.thread_time() < deadline, slipped(name, count)
        )
        found = {
            says: None
            for says, wrong in in_time
            if alike(result, outcome(probe, wrong), probe.tolerance)
        }
        if found:
            return " Or else: ".join(list(found)[: 2 // count])
    return ""


CUT = (
    "The values are right, but the gradients are not. Look for .detach(), .data, "
    ".item(), no_grad or torch.tensor(...), each of which cuts them off."
)
UNSTEADY = (
    "It gives a new result each time. Is dropout on after .eval()? Use nn.Dropout."
)
IN_PLACE = "It changes a tensor in place. Write x = x + y, and not x += y."


Limit = Callable[[], AbstractContextManager[Any]]


def explain(name: str, probe: Probe, seen: dict[str, Any], again: Any) -> str:
    """Name the reason for a wrong result or an error, given a second run's."""
    result = seen["the result"]
    if isinstance(result, Exception) and re.search("in-?place", str(result)):
        return IN_PLACE
    if not alike(result, again, probe.tolerance):
        return UNSTEADY
    leaks = " ".join(text for text, leaked in seen.items() if leaked is True)
    return (name_the_slip(name, probe, result) if name in PARTS else "") or leaks


def is_building(error: Exception) -> bool:
    """Say whether an error came while a module was made, before any method ran."""
    return any(
        frame.name == "build" for frame in traceback.extract_tb(error.__traceback__)
    )


def attempt(name: str, namespace: dict[str, Any], limit: Limit) -> Mark:
    """Put fresh probes to a part, and report the first that it fails."""
    part, probes = namespace[name], list((PROBES | EXTRA_PROBES)[name]())
    rights = [p.run(getattr(page, name)) if name in PARTS else {} for p in probes]
    borrowing = Borrowing(name, chosen_parts(True)[name].banned)
    probe, problem, slow, building = probes[0], "", False, False
    try:
        with borrowing, limit():
            for probe, right in zip(probes, rights):
                seen = probe.run(part)
                if problem := first_difference(seen, right, probe):
                    again = outcome(probe, part)
                    break
    except NotImplementedError as error:
        gap = traceback.extract_tb(error.__traceback__)[-1].name
        begun = gap not in (name, "__init__")
        return Mark(False, f"Its `{gap}` is not written yet." if begun else UNWRITTEN)
    except Wrong as error:
        problem, seen, building = str(error), {}, is_building(error)
    except Exception as error:
        building = is_building(error)
        problem, seen, again = describe(error, namespace), {"the result": error}, error
    except (OutOfTime, SystemExit) as error:
        problem, seen, slow = describe(error, namespace), {}, type(error) is OutOfTime
    if borrowing.found:
        return Mark(False, f"It calls {borrowing.found[0]}. Write that yourself.")
    if not problem:
        return Mark(True)
    reason = CUT if problem.startswith("the gradient") else ""
    if seen and not problem.startswith(("the gradient", "the dtype")):
        reason = explain(name, probe, seen, again)
    place = "In `__init__`" if building else f"With {probe.about}"
    return Mark(False, f"{reason}\n{place}, {problem}.".strip(), slow)


def mark(
    name: str, namespace: dict[str, Any], limit: Limit, *, alone: bool = True
) -> Mark:
    """Mark the part `name`, by itself or else together with the reader's others."""
    if name not in namespace:
        return Mark(False, f"There is no `{name}`. Keep the part's name as it was.")
    with torch.random.fork_rng(devices=[]), listening() as printed:
        torch.manual_seed(random.getrandbits(32))
        if alone:
            with among_right_parts(name, namespace):
                found = attempt(name, namespace, limit)
                if found.message.startswith(CUT):
                    found = attempt(name, namespace, limit)
        if not alone or "AttributeError" in found.message:
            together = attempt(name, namespace, limit)
            found = together if together.passed or not alone else found
        return found._replace(message=f"{found.message}\n{printed.remark()}".strip())


def check(name: str, namespace: dict[str, Any]) -> None:
    """Print a part's mark, as the workbook's notebook does. This never stops it."""
    print(as_text(name, mark(name, namespace, lambda: time_limit(5))))
