"""No paragraph stands in two notebooks, as one does when a cell is moved by halves."""

import re
from collections import defaultdict

import nbformat
from address import notebooks
from nbformat.v4 import new_code_cell, new_markdown_cell

from helpers import ROOT

# Headings, the tags round a hint, and the links that hold no prose.
LABEL = re.compile(
    r"^(#+ .*|<details><summary>\w+</summary>|</details>|\[Open in Colab\]\(.*\))$",
    re.MULTILINE,
)
EQUATION = re.compile(r"\$\$.*?\$\$", re.DOTALL)  # a formula has only one spelling


def paragraphs(cells):
    prose = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    prose = EQUATION.sub("\n\n", LABEL.sub("", prose))
    found = {" ".join(text.split()) for text in re.split(r"\n\s*\n", prose)}
    return {text for text in found if len(text.split()) > 1}  # not a lone "where"


def repeats(book):
    """Map each paragraph that is in several notebooks to their names."""
    places = defaultdict(list)
    for name, cells in book.items():
        for text in paragraphs(cells):
            places[text].append(name)
    return {text: names for text, names in places.items() if len(names) > 1}


def test_no_paragraph_stands_in_two_notebooks():
    paths = notebooks(ROOT)
    book = {path.stem: nbformat.read(path, as_version=4).cells for path in paths}
    assert book and not repeats(book)


def test_a_repeat_is_found_however_it_is_wrapped_and_a_label_is_not_one():
    shared = [new_code_cell("seed = 0"), new_markdown_cell("## Exercises\n\n$$ x $$")]
    book = {
        "first": [*shared, new_markdown_cell("Its own words.\n\nThe memory\nis gone.")],
        "second": [*shared, new_markdown_cell("## Memory\nThe memory is gone.")],
        "third": [*shared, new_markdown_cell("The memory is back.")],
    }
    assert repeats(book) == {"The memory is gone.": ["first", "second"]}
