"""The commands that write a workbook and grade it."""

import argparse
from pathlib import Path

from aiayn.cli.common import write_lines


def run_workbook(args: argparse.Namespace) -> None:
    from aiayn.workbook.blank import write_workbook

    file, notebook = write_workbook(Path(args.folder).expanduser(), extra=args.extra)
    command = f'aiayn grade "{file}"' + " --extra" * args.extra
    write_lines([f"Fill in {file} and run: {command}", f"Or work in {notebook}."])


def run_grade(args: argparse.Namespace) -> int:
    from aiayn.workbook.grading import grade

    path = Path(args.file).expanduser()
    report = grade(path, extra=args.extra)
    write_lines([report.to_json() if args.json else report.to_text(str(path))])
    return int(report.passed < len(report.marks))
