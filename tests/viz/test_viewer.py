"""The attention weights, and the viewer as Chromium shows it."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from aiayn.cli import main
from aiayn.data.espancanese import EXAMPLE
from aiayn.viz.attention_view import viewer_html, whole_page
from helpers import ROOT

SOURCE, TARGET = EXAMPLE
AWKWARD = ["<script>document.title = 'ran'</script>", "$x$", r"$\oops$", "\"'>&amp;"]


def test_the_arrays_are_attention_weights_with_tokens_to_match(toy):
    view = toy.attention(SOURCE)
    assert view.translation == TARGET
    assert (view.read[0], view.written[-1]) == ("<s>", "</s>")
    for kind, (queries, keys) in view.axes().items():
        assert getattr(view, kind).shape == (2, 4, len(queries), len(keys))
        np.testing.assert_allclose(getattr(view, kind).sum(-1), 1, atol=1e-5)
    assert not np.triu(view.decoder, 1).any()


def test_each_sentence_of_a_line_attends_to_itself_alone(toy, monkeypatch):
    other = "la puerta sal wo daku sen"
    first, second = toy.attention(SOURCE), toy.attention(other)
    monkeypatch.setattr(
        "aiayn.translator.lines.split_sentences", lambda *_: [SOURCE, other]
    )
    both, (rows, columns) = toy.attention("two sentences"), first.cross.shape[2:]
    np.testing.assert_allclose(both.cross[..., :rows, :columns], first.cross, atol=1e-5)
    np.testing.assert_allclose(
        both.cross[..., rows:, columns:], second.cross, atol=1e-5
    )
    assert not both.cross[..., :rows, columns:].any()


@pytest.mark.parametrize(("text", "length"), [(" ", 0), ("el " * 201, 201)])
def test_a_text_that_cannot_be_shown_is_refused(toy, text, length):
    with pytest.raises(ValueError, match=f"1 to 200 tokens, not {length}"):
        toy.attention(text)


def test_the_figure_shows_the_chosen_head_and_takes_no_token_for_maths(toy):
    view = toy.attention(SOURCE)
    view.source[: len(AWKWARD)] = AWKWARD
    figure = view.plot("encoder", layer=0, head=2)
    figure.savefig(io.BytesIO())
    assert (figure.axes[0].images[0].get_array() == view.encoder[0, 2]).all()
    plt.close(figure)


def viewers(browser, path):
    """Open a page, and return for each viewer a function that finds its parts."""
    browser.get(path.as_uri())
    hosts = browser.find_elements("css selector", "[data-viewer]")
    return [
        lambda css, root=host.shadow_root: root.find_elements("css selector", css)
        for host in hosts
    ]


def shares(find):
    return [int(part.text.rstrip("%")) / 100 for part in find("#keys small")]


def test_hovering_tapping_and_tabbing_show_a_tokens_weights(browser, toy, tmp_path):
    page, view = tmp_path / "page.html", toy.attention(SOURCE)
    words = ["translate", SOURCE, "", "el perro", "--model", "toy"]
    assert main([*words, "--attention", str(page)]) == 0
    find, other = viewers(browser, page)
    untouched = shares(other)

    ActionChains(browser, duration=0).move_to_element(find("button")[1]).perform()
    assert shares(find) == pytest.approx(view.cross[-1, :, 1].mean(0), abs=0.006)
    for kind in ("encoder", "decoder", "cross"):
        for menu, choice in zip(find("select"), [kind, "1", "3"]):
            Select(menu).select_by_visible_text(choice)
        assert [button.text for button in find("button")] == view.axes()[kind][0]
        find("button")[4].click()
        assert shares(find) == pytest.approx(getattr(view, kind)[0, 2, 4], abs=0.006)
        ActionChains(browser).send_keys(Keys.TAB).perform()
        assert shares(find) == pytest.approx(getattr(view, kind)[0, 2, 5], abs=0.006)
    assert shares(other) == untouched
    assert not browser.execute_script("return performance.getEntriesByType('resource')")


def uneven_viewer(browser, tmp_path):
    """Each token looks at itself, but at the next in head 3, which layer 2 lacks."""
    itself = 1000 * np.eye(3, dtype=int)
    heads = [itself.tolist(), itself.tolist(), np.roll(itself, 1, 1).tolist()]
    tokens = ["▁a", "<0xC3>", "c"]
    kind = {"queries": tokens, "keys": tokens, "role": "a token"}
    viewer = viewer_html({"encoder": kind | {"weights": [heads, heads[:2]]}})
    (tmp_path / "page.html").write_text(whole_page([viewer]), "utf-8")
    return viewers(browser, tmp_path / "page.html")[0]


def test_the_head_menu_lists_the_heads_of_the_chosen_layer(browser, tmp_path):
    find = uneven_viewer(browser, tmp_path)
    _, layer, head = map(Select, find("select"))
    assert [option.text for option in head.options] == ["1", "2", "mean"]
    layer.select_by_visible_text("1")
    head.select_by_visible_text("3")
    assert shares(find) == [0, 1, 0]
    layer.select_by_visible_text("2")
    assert (head.first_selected_option.text, shares(find)) == ("mean", [1, 0, 0])


def test_a_click_or_enter_pins_a_token_until_it_is_pressed_again(browser, tmp_path):
    find = uneven_viewer(browser, tmp_path)
    first, second, third = find("button")
    third.click()
    ActionChains(browser, duration=0).move_to_element(first).perform()
    assert shares(find) == [0, 0, 1]
    third.click()
    ActionChains(browser, duration=0).move_to_element(first).perform()
    assert shares(find) == [1, 0, 0]

    second.send_keys(Keys.ENTER)
    ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.TAB * 2).perform()
    ActionChains(browser).key_up(Keys.SHIFT).perform()
    assert find("#head:focus") and shares(find) == [0, 1, 0]


def test_the_legend_explains_only_the_marks_that_are_shown(browser, tmp_path):
    legend = uneven_viewer(browser, tmp_path)("#legend")[0].text
    assert "▁" in legend and "byte" in legend and "end token" not in legend


def test_markup_in_a_token_is_shown_as_text(browser, toy, tmp_path):
    view = toy.attention(SOURCE)
    view.written[: len(AWKWARD)] = AWKWARD
    (tmp_path / "page.html").write_text(whole_page([view._repr_html_()]), "utf-8")
    [find] = viewers(browser, tmp_path / "page.html")
    assert [button.text for button in find("button")] == view.written
    assert browser.title == "Attention"


def test_the_viewer_works_in_the_rendered_book(browser):
    page = ROOT / "_build/html/book/20_translator.html"
    if not page.exists():
        pytest.skip("run `make book` first")
    [find] = viewers(browser, page)
    assert sum(shares(find)) == pytest.approx(1, abs=0.05)
