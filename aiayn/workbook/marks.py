"""A workbook's marks, as text and as JSON."""

import json
import textwrap
from typing import NamedTuple

from aiayn.workbook.parts import PARTS, chosen_parts

UNWRITTEN = "Not written yet."


class Mark(NamedTuple):
    """The verdict on one part."""

    passed: bool
    message: str = ""
    slow: bool = False  # it ran out of time, and might pass with more


def as_text(name: str, mark: Mark) -> str:
    """Lay a mark out for a terminal."""
    chapter = f"(chapter {chosen_parts(True)[name].chapter})"
    if mark.message == UNWRITTEN:
        return f"to do  {name} {chapter}"
    lines = [f"pass   {name}" if mark.passed else f"FAIL   {name} {chapter}"]
    for line in mark.message.splitlines():
        lines.append(textwrap.indent(textwrap.fill(line, 72), " " * 7))
    return "\n".join(lines)


class Report(NamedTuple):
    """The marks of a whole file, and remarks on its code outside the parts."""

    marks: dict[str, Mark]
    notes: list[str]

    @property
    def passed(self) -> int:
        return sum(mark.passed for mark in self.marks.values())

    def to_json(self) -> str:
        parts = {
            name: {"passed": mark.passed, "message": mark.message or "Correct."}
            for name, mark in self.marks.items()
        }
        counts = {"passed": self.passed, "total": len(parts)}
        return json.dumps(counts | {"parts": parts, "notes": self.notes})

    def to_text(self, file: str = "") -> str:
        lines = [as_text(name, mark) for name, mark in self.marks.items()]
        lines += [f"note   {note}" for note in self.notes]
        lines.append(f"\n{self.passed} of {len(self.marks)} parts pass.")
        if file.endswith(".py") and all(self.marks[name].passed for name in PARTS):
            lines.append(
                f'For the reward, run: python "{file}" "A sentence of your own."'
            )
        return "\n".join(lines)
