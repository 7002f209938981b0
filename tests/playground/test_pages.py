"""The welcome page and the playground as a reader uses them, opened from the disk."""

import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from bs4 import BeautifulSoup
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from aiayn.data.espancanese import EXAMPLE
from benchmarks import playground as benchmark
from benchmarks.browsers import serving
from helpers import ROOT

SITE = ROOT / "_build/html"
TEXT = "My sister will buy the red car."
pytestmark = [
    pytest.mark.skipif(not SITE.exists(), reason="run `make book` first"),
    pytest.mark.filterwarnings("ignore:line "),
]


class Page:
    def __init__(self, browser, name="playground", site=None, **settings):
        self.browser = browser
        browser.get(f"{site or SITE.as_uri()}/book/{name}.html?{urlencode(settings)}")

    def all(self, css):
        return self.browser.find_elements("css selector", css)

    def one(self, css):
        return self.browser.find_element("css selector", css)

    def texts(self, css):
        script = "return [...document.querySelectorAll(arguments[0])]"
        return self.browser.execute_script(f"{script}.map(e => e.textContent)", css)

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.03).until(lambda _: condition())

    def translation(self):
        self.wait(lambda: self.all("#translation[aria-busy=false]"))
        return self.texts("#translation")[0]

    def enter(self, text):
        """Paste a text, since a driver cannot type every character, and press Enter."""
        paste = "e.value = arguments[1]; e.dispatchEvent(new Event('input'))"
        box = self.one("#sentence")
        self.browser.execute_script(f"const e = arguments[0]; {paste}", box, text)
        box.send_keys(Keys.ENTER)
        return self.translation()

    def reach(self, css):
        part = self.one(css)
        script = "arguments[0].scrollIntoView({block: 'end', behavior: 'instant'})"
        self.browser.execute_script(script, part)
        return part

    def press(self, css):
        self.one(css).send_keys(Keys.ENTER)
        return self.translation()

    def message(self):
        return self.one(".message").text

    def settings(self):
        return dict(parse_qsl(urlsplit(self.browser.current_url).query))


def fetched(browser):
    entries = "performance.getEntriesByType('resource').map(entry => entry.toJSON())"
    files = browser.execute_script(f"return {entries}")
    return {
        file["name"].rpartition("/playground/")[2]: file["encodedBodySize"]
        for file in files
        if "/playground/" in file["name"] and "playground.js" not in file["name"]
    }


def test_typing_on_the_welcome_page_translates_and_leads_on(any_browser, everyday):
    page = Page(any_browser, "index")
    assert page.one("#welcome-box img").is_displayed()
    page.one("#sentence").send_keys(TEXT)
    assert page.translation() == everyday.translate(TEXT)
    assert "".join(page.texts(".lines .key")) == TEXT.replace(" ", "")
    assert page.all(".lines line") and not page.all("#welcome-box img")
    page.reach(".onward a").click()
    page.wait(lambda: page.all("#playground-box"))
    assert page.translation() == everyday.translate(TEXT)


@pytest.mark.parametrize("name", ["index", "playground"])
def test_the_model_is_fetched_only_on_use_with_progress_and_once(browser, name):
    with serving(SITE) as site:
        page = Page(browser, name, site)
        page.one("#sentence").send_keys(Keys.TAB)
        assert not fetched(browser)
        browser.execute_script("""window.seen = [];
            const bar = document.querySelector("progress");
            new MutationObserver(() => bar.hidden || seen.push(bar.value))
                .observe(bar, {attributes: true});""")
        page.press(".examples button")
        files, seen = fetched(browser), browser.execute_script("return seen")
        assert len(set(seen)) > 10 and seen == sorted(seen)
        assert not page.one("progress").is_displayed()
        assert all(file.startswith("everyday") for file in files)
        page.enter(TEXT)
        assert fetched(browser) == files
    everything = sum(p.stat().st_size for p in (SITE / "_static/playground").iterdir())
    assert 0 < sum(files.values()) < everything < 15e6


def test_a_failed_download_says_so_and_can_be_tried_again(browser, tmp_path):
    (tmp_path / "book").mkdir()
    shutil.copy(SITE / "book/playground.html", tmp_path / "book")
    files = shutil.copytree(
        SITE / "_static/playground", tmp_path / "_static/playground"
    )
    part = max(files.glob("toy-*"), key=lambda path: path.stat().st_size)
    part.rename(tmp_path / "aside")
    page = Page(browser, site=tmp_path.as_uri(), model="toy", text=EXAMPLE[0])
    assert not page.translation() and "did not arrive" in page.message()
    (tmp_path / "aside").rename(part)
    assert page.press("#sentence") == EXAMPLE[1] and not page.message()


def test_every_view_follows_the_keyboard_and_the_address(any_browser, everyday):
    page = Page(any_browser, text=TEXT)
    usual, view = page.translation(), everyday.attention(TEXT)
    ids = [*everyday.tokenizer.encode(TEXT), 3]
    assert page.texts("[data-view=tokens] .key small") == list(map(str, ids))

    viewer = page.reach(".viewer").shadow_root
    for menu, choice in zip(viewer.find_elements("css selector", "select"), "d12"):
        menu.send_keys(choice)
    viewer.find_elements("css selector", "button")[2].send_keys(Keys.ENTER)
    shares = viewer.find_elements("css selector", "#keys small")
    shown = [int(share.text[:-1]) / 100 for share in shares]
    assert shown == pytest.approx(view.decoder[0, 1, 2], abs=0.006)

    page.one("#width").send_keys(Keys.HOME, Keys.RIGHT)
    assert page.translation() == everyday.translate(TEXT, beam=2)
    page.one("#step").send_keys(Keys.HOME)
    before = page.texts(".kept > :first-child")
    page.press("[aria-label='Next step']")
    after = page.texts(".kept > :first-child")
    assert len(after) == 2 and all(text.startswith(tuple(before)) for text in after)
    assert after != before

    page.press("[data-view=next] .token")
    piece = page.texts(".options > :nth-child(4) > :first-child")[0]
    chosen = page.press(".options > :nth-child(4)")
    assert chosen.startswith(piece.lstrip("▁"))
    assert page.texts(".options :focus > :first-child") == [piece]

    broken = page.press("[name='decoder.1']")
    assert page.texts("#whole") == [chosen] != [broken]
    assert page.texts("#broken")[0].strip() == broken

    page.wait(lambda: "off" in page.settings())
    settings = page.settings()
    assert settings.keys() == {"text", "beam", "off", "start", "view"}
    page = Page(any_browser, **settings)
    assert page.translation() == broken
    menu = page.one(".viewer").shadow_root.find_element("css selector", "#kind")
    assert menu.get_property("value") == "decoder"
    assert page.press(".undo") == chosen
    page.press(".undo")
    page.one("#width").send_keys(Keys.RIGHT * (everyday.info.decoding.beam - 2))
    assert page.translation() == usual and not page.all(".undo")


def test_the_menus_change_the_model_and_the_sentence(browser, everyday):
    text = f"{TEXT} We are late."
    page = Page(browser, text=text)
    assert page.translation() == everyday.translate(text)
    Select(page.one("#shown")).select_by_index(1)
    assert page.translation() == everyday.translate(text)
    assert "".join(page.texts(".lines .key")) == "Wearelate."
    Select(page.one("#model")).select_by_value("toy")
    assert page.translation() == EXAMPLE[1]
    assert len(page.all(".stack.encoder .heads")) == 2
    for example in page.texts(".examples button"):
        assert page.enter(example) and not page.message()
    page.enter("el perro barks")
    assert "Espançanese, which has no “barks”" in page.message()
    assert not page.enter("perro" * 1000) and "too long" in page.message()


def test_typing_halfway_down_the_page_does_not_scroll_it(phone):
    page = Page(phone, model="toy", text=EXAMPLE[0])
    page.translation()
    page.reach("#width")
    phone.execute_script("document.getElementById('sentence').focus()")
    before = phone.execute_script("return scrollY")
    ActionChains(phone).send_keys(Keys.END, "   ").perform()
    assert page.translation() == EXAMPLE[1]
    assert phone.execute_script("return scrollY") == before > 1000


def test_awkward_input_gets_a_clear_message(browser):
    page = Page(browser)
    for text, message, output in [
        (" ", "Type a sentence in English", ""),
        ("x" * 100_000, "up to 10,000 characters", ""),
        ("犬が好きです", "has never seen “犬”", "犬が好きです"),
        ("?!", "no words to translate", "?!"),
        ("Ich habe einen Hund.", "does not look like English", None),
        ("Je ne sais pas.", "does not look like English", None),
        ("Ninapenda kuvisoma vitabu vyangu", "rare or not English", None),
    ]:
        written = page.enter(text)
        assert message in page.message()
        assert written if output is None else written == output
    for text in ["We are late.", "I met Søren.", "THE DOG RUNS HOME."]:
        assert page.enter(text) and not page.message()


@pytest.mark.parametrize("name", ["index", "playground"])
def test_the_views_show_the_stand_in_and_one_line_explains_it(browser, everyday, name):
    page = Page(browser, name, text=(text := "My number is 0176 5583 2941."))
    assert page.translation() == everyday.translate(text)
    read = "".join(page.texts(".lines .key")).replace("▁", "")
    stand_in = read.removeprefix("Mynumberis").removesuffix(".")
    assert page.texts(".swaps") == [f"The model read {stand_in} for “0176 5583 2941”."]
    assert "5583" not in "".join(page.texts(".lines .token"))
    assert page.enter(TEXT) and page.texts(".swaps") == [""]


def test_a_broken_model_keeps_its_stand_ins_and_says_so(browser):
    page = Page(browser, text="My number is 0176 5583 2941.", off="cross.1.1")
    assert "5583" not in page.translation()
    assert page.one(".swaps").text.endswith("no stand-in is replaced.")


@pytest.mark.parametrize("name", ["index", "playground"])
def test_what_an_address_carries_stays_text(browser, name):
    text = "<img src=x onerror=window.ran=1> $x$ </textarea>"
    junk = dict.fromkeys(["model", "beam", "off", "sentence", "start", "view"], text)
    page = Page(browser, name, text=text, **junk)
    assert page.translation() and page.one("#sentence").get_property("value") == text
    assert not page.all(".live img, .live mjx-container, .undo")
    assert not browser.execute_script("return window.ran")


def test_settings_out_of_range_are_dropped(browser):
    wrong = {"beam": 9, "off": "cross.1,encoder.3,decoder.1.5", "sentence": 7}
    page = Page(browser, model="toy", text=EXAMPLE[0], start="9,99999", **wrong)
    assert page.translation() == EXAMPLE[1]
    page.wait(lambda: page.settings().keys() == {"model", "text"})


@pytest.fixture
def phone(browser):
    size = {"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    yield browser
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_it_works_by_touch_and_fits_a_phone(phone):
    page = Page(phone)

    def tap(css):
        script = "return arguments[0].getBoundingClientRect().toJSON()"
        box = phone.execute_script(script, page.reach(css))
        assert min(box["width"], box["height"]) >= 24
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind, points in [("touchStart", [point]), ("touchEnd", [])]:
            event = {"type": kind, "touchPoints": points}
            phone.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    for css, key in [
        (".examples button", "text"),
        (".options > [aria-current=false]", "start"),
        ("[name='cross.2.4']", "off"),
    ]:
        tap(css)
        page.wait(lambda key=key: key in page.settings())
        assert page.translation()
    page.enter("Supercalifragilisticexpialidocious" * 2 + " is a long word.")
    assert phone.execute_script("return document.documentElement.scrollWidth") == 390
    assert 0 <= page.one(".box").rect["y"] - phone.execute_script("return scrollY") < 99


@pytest.mark.parametrize("name", ["index", "playground"])
def test_without_javascript_the_picture_is_shown(browser, name):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page = Page(browser, name)
        assert page.one(".live img[src$='attention.png']").is_displayed()
        assert not page.all(".live textarea, .live button")
    finally:
        browser.execute_cdp_cmd(
            "Emulation.setScriptExecutionDisabled", {"value": False}
        )


@pytest.mark.parametrize(
    ("chapter", "view"),
    [
        ("04_tokens", "tokens"),
        ("11_positions", "switches"),
        ("17_beam_search", "beam"),
        ("21_looking_inside", "attention"),
    ],
)
def test_a_chapter_opens_the_view_of_its_idea(browser, chapter, view):
    soup = BeautifulSoup((SITE / f"book/{chapter}.html").read_bytes(), "html.parser")
    link = urlsplit(soup.select_one("article a[href^='playground.html']")["href"])
    page = Page(browser, **dict(parse_qsl(link.query)))
    assert page.translation() and page.all(f"#{link.fragment} [data-view={view}] > *")
    assert bool(page.all("[name=positions][aria-pressed=true]")) == (view == "switches")


def test_the_benchmark_times_sentences_of_ten_words(browser):
    assert {len(text.split()) for text in benchmark.TEN_WORDS} == {10}
    assert len(benchmark.LONGEST.split()) == 54
    with serving(SITE) as site:
        Page(browser, site=site, model="toy")
        call = f"{benchmark.SCRIPT}\nreturn timeTranslation(arguments[0]);"
        first, second = (browser.execute_script(call, EXAMPLE[0]) for _ in range(2))
        assert first["bytes"] >= sum(fetched(browser).values()) > second["bytes"]
    assert f"{first['bytes'] / 1e6:.1f} MB" in benchmark.table({"toy": [first, second]})
