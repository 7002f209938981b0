"""The rendered book, as `make book` leaves it."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

import aiayn
from helpers import ROOT

SITE = ROOT / "_build/html"
SOURCES = [*ROOT.glob("book/*.ipynb"), *ROOT.glob("book/*.md"), *ROOT.glob("docs/*.md")]
pytestmark = pytest.mark.skipif(not SITE.exists(), reason="run `make book` first")


@cache
def anchors(path):
    return set(re.findall(r' id="([^"]+)"', path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("source", sorted(SOURCES), ids=lambda path: path.stem)
def test_a_page_is_whole_and_needs_no_network(source):
    path = SITE / source.relative_to(ROOT).with_suffix(".html")
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    for tag in page.select("script[src], img[src], link[href], article a[href]"):
        address = urlsplit(tag.get("src") or tag["href"])
        if address.scheme:
            assert tag.name == "a"
            continue
        target = path.parent / unquote(address.path) if address.path else path
        assert target.exists()
        assert not address.fragment or unquote(address.fragment) in anchors(target)
    for image in page.select("article img"):
        assert not image["alt"].endswith(".png")
    for solution in page.select(".tag_solution"):
        assert solution.select_one("details:not([open])")
    if re.match(r"(?!00)\d\d_", source.name):
        assert page.select_one(".tag_opening details:not([open])")
    for cell in page.select(".cell_input"):
        assert not any(
            line.startswith(("#|", "# NBVAL")) for line in cell.text.splitlines()
        )


def test_the_api_reference_links_each_public_name_to_the_section_that_builds_it():
    page = BeautifulSoup((SITE / "docs/api.html").read_bytes(), "html.parser")
    links = {a.text.split()[-1]: a["href"] for a in page.select("#public-names p > a")}
    assert sorted(links) == aiayn.__all__
    for name, link in links.items():
        file, anchor = link.split("#")
        chapter = BeautifulSoup((SITE / "docs" / file).read_bytes(), "html.parser")
        assert re.search(rf"(def|class) {name}\b", chapter.find(id=anchor).text)
