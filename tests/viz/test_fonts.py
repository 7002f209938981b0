import io

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

from aiayn.viz.style import drawable


@pytest.fixture(autouse=True)
def only_the_usual_font(monkeypatch):
    fonts = font_manager.fontManager.ttflist
    usual = [font for font in fonts if font.name.startswith(("DejaVu", "Last"))]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", usual)


def install_font(path, character):
    builder, names = FontBuilder(1000), [".notdef", "one"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord(character): "one"})
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    font_manager.fontManager.addfont(path)


@pytest.mark.filterwarnings("error")
def test_an_installed_font_draws_what_the_usual_one_lacks(tmp_path):
    install_font(tmp_path / "Dog.ttf", "狗")
    labels, families = drawable(["▁läuft", "狗"])
    assert labels == ["▁läuft", "狗"] and families[1:] == ["Dog"]
    figure = Figure()
    figure.text(0, 0, "".join(labels), family=families)
    figure.savefig(io.BytesIO())  # would warn of a missing glyph


def test_one_warning_names_what_to_install():
    with pytest.warns(match="fonts-noto-cjk") as caught:
        labels, _ = drawable(["a狗", "개", "क", "ก"])
    assert len(caught) == 1 and labels == ["a□", "□", "□", "□"]


def test_the_attention_plot_warns_once_and_draws_in_silence(toy, recwarn):
    view = toy.attention("el perro")
    view.source[0], view.written[0] = "狗", "개"
    view.plot().savefig(io.BytesIO())
    assert ["Noto" in str(warning.message) for warning in recwarn] == [True]
