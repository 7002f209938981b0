"""The glossary has the field's standard terms, and the book teaches each of them."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import nbformat
import pytest
from myst_parser.mdit_to_docutils.base import default_slugify

from helpers import ROOT

BOOK = ROOT / "book"
LINK = re.compile(r"\]\(([\w/]+\.ipynb)(?:#([^)]+))?\)")
LISTED = Path(__file__).with_name("standard_terms.txt").read_text(encoding="utf-8")
STANDARD = re.findall(r"\w[^,\n]*", re.sub(r"#.*", "", LISTED))


def plain(text: str) -> str:
    """Leave out capitals, emphasis, commas, hyphens and line breaks."""
    return " ".join(re.sub(r"[*`,]", "", text).replace("-", " ").lower().split())


def read_entries() -> dict[tuple[str, ...], tuple[str, str]]:
    """Map each entry's names to the notebook and the section of its first link."""
    text = (BOOK / "glossary.md").read_text(encoding="utf-8")
    return {
        tuple(map(plain, re.findall(r"\w[^,()]*", names))): LINK.findall(meaning)[0]
        for names, meaning in re.findall(r"^(.+)\n: (.+)$", text, re.MULTILINE)
    }


ENTRIES = read_entries()


@cache
def prose(notebook: str) -> str:
    cells = nbformat.read(BOOK / notebook, as_version=4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.sub(r"(?<=\])\(.*?\)", "", text)  # no addresses


def section(notebook: str, slug: str) -> str:
    """Return a section's prose, with its subsections. No slug means the opening."""
    text = prose(notebook)
    if not slug:
        return text.split("\n## ")[0]
    for heading in re.finditer(r"^(#{2,3}) (.+)$", text, re.MULTILINE):
        if default_slugify(heading[2]) == slug:
            following = rf"\n#{{2,{len(heading[1])}}} "
            return re.split(following, text[heading.start() :])[0]
    pytest.fail(f"{notebook} has no section {slug}")


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}(s|es)?\b", plain(text)))


@pytest.mark.parametrize("term", STANDARD)
def test_a_standard_term_is_in_the_glossary_and_in_the_chapter_it_links_to(
    term: str,
) -> None:
    links = [link for names, link in ENTRIES.items() if plain(term) in names]
    assert links, "it has no entry"
    assert mentions(prose(links[0][0]), plain(term))


@pytest.mark.parametrize("names", ENTRIES, ids=lambda names: names[0])
def test_an_entry_links_to_a_section_that_names_it(names: tuple[str, ...]) -> None:
    notebook, slug = ENTRIES[names]
    opening = section(notebook, "")  # which names the subject of the whole chapter
    assert any(mentions(opening + section(notebook, slug), name) for name in names)


def test_the_entries_are_in_order_and_no_name_has_two() -> None:
    keys = [re.sub(r"\W", "", names[0]) for names in ENTRIES]
    assert keys == sorted(keys)
    counts = Counter(name for names in ENTRIES for name in names)
    assert not [name for name, count in counts.items() if count > 1]


@pytest.mark.parametrize("page", ["glossary.md", "questions.md", "paper.md"])
def test_a_study_aid_links_to_sections_that_exist(page: str) -> None:
    links = LINK.findall((BOOK / page).read_text(encoding="utf-8"))
    assert links
    assert all(section(*link) for link in links)
