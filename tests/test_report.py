"""The page that `evaluate --report` writes."""

import json

import pytest

from aiayn.cli import main
from aiayn.cli.report_page import report_page
from aiayn.data.espancanese import make_pairs
from helpers import write_aligned

CELLS = "return [...document.querySelectorAll('tbody tr')].map("
CELLS += "row => [...row.cells].map(cell => cell.textContent))"


def test_the_worst_translation_comes_first(tmp_path, browser, capsys):
    (a, right), (b, close), (c, wrong) = make_pairs("test")[:3]
    pairs = [(a, right), (b, f"{close} today"), (c, "???")]
    corpus = write_aligned(tmp_path / "few", pairs, ("esp", "en"))
    page = tmp_path / "page.html"
    assert main(["evaluate", corpus, "--model=toy", f"--report={page}", "--json"]) == 0
    browser.get(page.as_uri())
    rows = browser.execute_script(CELLS)
    assert rows[0] == ["0.0", "3", c, "???", wrong] and rows[1][1] == "2"
    assert rows[2] == ["100.0", "1", a, right, right]
    assert f"{json.loads(capsys.readouterr().out)['bleu']:.2f}" in page.read_text()


@pytest.mark.parametrize("width", [390, 1280])
def test_text_stays_text_and_fits_the_screen(tmp_path, browser, width):
    texts = ["</td><script>document.title = 1</script>", '&lt; "<b>ü  <!--', "w" * 300]
    page = tmp_path / "page.html"
    page.write_bytes(report_page("<i>a</i>", *([text] for text in texts)).encode())
    browser.get(page.as_uri())
    browser.set_window_size(width, 800)
    assert browser.execute_script(CELLS)[0][2:] == texts
    assert browser.execute_script(
        "return !document.querySelector('script, b, i') && "
        "document.documentElement.scrollWidth <= innerWidth"
    )
