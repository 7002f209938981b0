"""The rendered book, as `make book` leaves it."""

import json
import re
from functools import cache
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from address import notebooks
from bs4 import BeautifulSoup
from export import read_modules

import aiayn
from helpers import ROOT

SITE = ROOT / "_build/html"
SOURCES = [*notebooks(ROOT), *ROOT.glob("book/*.md"), *ROOT.glob("docs/*.md")]
pytestmark = pytest.mark.skipif(not SITE.exists(), reason="run `make book` first")


@cache
def anchors(path):
    return set(re.findall(r' id="([^"]+)"', path.read_text(encoding="utf-8")))


@cache
def read(page):
    return BeautifulSoup((SITE / page).read_bytes(), "html.parser")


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
        assert solution.parent.css.match("details:not([open])")
    if re.match(r"\d\d_", source.name):
        (opening,) = page.select("details.opening:not([open])")
        assert "use_style()" in opening.text
        for cell in page.select(".tag_setup, .tag_parameters"):
            assert cell.parent is opening
    for cell in page.select(".cell_input"):
        assert not any(
            line.startswith(("#|", "# NBVAL")) for line in cell.text.splitlines()
        )


def assert_leads_to_definition(page, link, name):
    file, anchor = link.split("#")
    section = read(urljoin(page, file)).find(id=anchor)
    assert re.search(rf"(def |class |^aiayn\.){name}\b", section.text.strip())


def test_the_api_reference_says_where_each_public_name_is_defined():
    exported = read_modules(ROOT)
    sections = read("docs/api.html").select("#public-names > section")
    for name, section in zip(aiayn.__all__, sections, strict=True):
        module, place = getattr(aiayn, name).__module__, section.select("p")[-1]
        if module in exported:
            assert_leads_to_definition("docs/api.html", place.a["href"], name)
        else:
            assert place.code.text == module


def test_the_api_reference_links_what_chapters_and_appendices_build():
    links = read("docs/api.html").select("#what-the-book-builds p > a")
    assert {"split_heads", "Muon"} <= {link.text for link in links}
    for link in links:
        assert_leads_to_definition("docs/api.html", link["href"], link.text)


def test_the_api_reference_writes_each_member_as_it_is_used():
    members = [item.text for item in read("docs/api.html").select("article li")]
    for start in [".vocab_size (property)", "Translator.load(", ".translate("]:
        assert any(member.startswith(start) for member in members), start


def test_each_glossary_term_has_an_anchor_and_is_in_the_index():
    terms = {term["id"] for term in read("book/glossary.html").select("article dt")}
    index = read("genindex.html").select(".genindextable a")
    assert "term-beam-search" in terms
    assert {link["href"].partition("#")[2] for link in index} == terms


def test_each_name_in_the_papers_table_links_to_its_definition():
    names = read("book/paper.html").select("td:last-child code")
    assert len(names) > 20
    for code in names:
        link, name = code.find_parent("a")["href"], code.text.split(".")[0]
        assert_leads_to_definition("book/paper.html", link, name)


def test_each_arxiv_number_in_the_bibliography_is_a_link():
    page = read("book/bibliography.html").article
    numbers = re.findall(r"arXiv:([\d.]*\d)", page.text)
    links = {link["href"] for link in page.select("a")}
    assert numbers and {f"https://arxiv.org/abs/{n}" for n in numbers} <= links


@pytest.mark.parametrize("name", ["08_attention", "17_beam_search"])
def test_marking_lines_changes_no_code(name):
    shown = [pre.text for pre in read(f"book/{name}.html").select(".cell_input pre")]
    cells = json.loads((ROOT / f"book/{name}.ipynb").read_bytes())["cells"]
    written = ["".join(cell["source"]) for cell in cells if "outputs" in cell]
    for code, block in zip(written, shown, strict=True):
        assert re.sub(r"(?m)^#(\|| NBVAL).*\n", "", code).strip() in block
