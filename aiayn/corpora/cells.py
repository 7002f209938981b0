"""Cut lines of text into rows of cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


def csv_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {number} is not valid CSV ({error}): check its quotation marks"
        ) from None


QUOTED = r'"(?:[^"]|"")*"'
CELL = re.compile(rf"\t({QUOTED}(?=\t|\Z)|[^\t\n]*)")
LOOK_AHEAD = 100  # the most lines in one row


def unquote(cell: str) -> str:
    quoted = cell.startswith('"') and re.fullmatch(QUOTED, cell)
    return cell[1:-1].replace('""', '"') if quoted else cell


def left_open(cells: list[str]) -> bool:
    return any(cell.startswith('"') and unquote(cell) == cell for cell in cells)


def join_quoted(lines: list[str], width: int) -> tuple[int, list[str]]:
    """Return how many lines make the next row, and its cells. Width 0 is any width."""
    plain = set()  # the widths of the lines so far
    for count, line in enumerate(lines, start=1):
        plain |= {line.count("\t") + 1} if line.strip() else set()
        if '"' in line and plain != {width}:
            text = "\n".join(lines[:count])
            cells = CELL.findall(f"\t{text}")
            if "\t".join(cells) == text and not left_open(cells):
                fits = len(cells) == width if width else len(cells) > 1
                if fits and plain != {len(cells)}:
                    return count, cells
                break
    return 1, lines[0].split("\t")


def tsv_rows(lines: Iterable[str], width: int) -> Iterator[Row]:
    rest, number = iter(lines), 1
    ahead = deque(islice(rest, LOOK_AHEAD))
    while ahead:
        count, cells = 1, ahead[0].split("\t")
        if left_open(cells):
            count, cells = join_quoted(list(ahead), width)
        yield number, list(map(unquote, cells))
        for _ in range(count):
            ahead.popleft()
        ahead.extend(islice(rest, count))
        number += count
