"""Time the playground of the built book in a browser, and print a Markdown table."""

import argparse
import statistics
from pathlib import Path
from typing import Any

from selenium.webdriver.remote.webdriver import WebDriver

from benchmarks.browsers import chromium, firefox, serving

SITE = Path(__file__).parents[1] / "_build/html"
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
TEN_WORDS = [
    "The children are playing in the garden behind our house.",
    "My brother bought a new bicycle for his daughter yesterday.",
    "Could you tell me when the next train leaves, please?",
    "I have never seen such a beautiful old city before.",
    "We will visit our grandparents if the weather is good.",
]
LONGEST = ", and ".join(text[:-1].lower() for text in TEN_WORDS)


def measure(browser: WebDriver, site: str) -> dict[str, list[dict[str, Any]]]:
    """Return each row's runs: their milliseconds, longest stall and bytes fetched."""

    def submit(query: str, texts: list[str]) -> list[dict[str, Any]]:
        browser.get(f"{site}/book/playground.html?{query}")
        browser.execute_script("return window.MathJax?.startup?.promise")
        call = f"{SCRIPT}\nreturn timeTranslation(arguments[0]);"
        return [browser.execute_script(call, text) for text in texts]

    first, *greedy = submit("beam=1", TEN_WORDS[:1] + TEN_WORDS * 2)
    return {
        "The first sentence, with fetching the model": [first],
        "Ten words, greedy": greedy,
        "Ten words, the default beam": submit("", TEN_WORDS[:1] + TEN_WORDS)[1:],
        "54 words, a beam of 8": submit("beam=8", [TEN_WORDS[0], LONGEST])[1:],
    }


def table(rows: dict[str, list[dict[str, Any]]]) -> str:
    lines = ["| Task | Median | Slowest | Longest stall | Fetched |", "|---" * 5 + "|"]
    for name, runs in rows.items():
        times = [run["ms"] for run in runs]
        stall, fetched = (max(run[key] for run in runs) for key in ("stall", "bytes"))
        cells = [
            f"{ms:,.0f} ms" for ms in (statistics.median(times), max(times), stall)
        ]
        lines.append(f"| {name} | {' | '.join(cells)} | {fetched / 1e6:.1f} MB |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.playground", None, __doc__)
    parser.add_argument("--firefox", action="store_true", help="and not Chromium")
    start = firefox if parser.parse_args().firefox else chromium
    if not (SITE / "book/playground.html").exists():
        parser.error("there is no playground to time: run `make book` first")
    try:
        browser = start()
    except FileNotFoundError as error:
        parser.error(str(error))
    with browser, serving(SITE) as site:
        print(f"{browser.name} {browser.capabilities['browserVersion']}\n")
        print(table(measure(browser, site)))


if __name__ == "__main__":
    main()
