"""Write the repository's address into every notebook, and into the workbook.

The address is kept in one place, `repository.url` in _config.yml. From it each notebook
gets a link that opens it on Colab, and a set-up cell that installs the package. While
there is no address the link is left out, and the cell says how to install by hand.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SETTING = re.compile(r'^(repository:\n  url: )"(.*)"', re.MULTILINE)
GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+)")
LINK = re.compile(r"\n\n\[Open in Colab\]\(.*\)")
WORKBOOK = "aiayn/workbook/blank.py"  # writes the set-up cell of the blank workbook
REPOSITORY = re.compile(r'^REPOSITORY = ".*"', re.MULTILINE)
COLAB = "https://colab.research.google.com/github/{}/blob/main/{}"
COMMAND = "make address URL=https://github.com/OWNER/NAME"
SET_UP = """\
# Set-up: install the book's package if it is missing, as it is on Colab.
from importlib.util import find_spec

repository = "{}"
if not find_spec("aiayn"):
    assert repository, "First run `pip install .` in a copy of the book's repository."
    %pip install --quiet git+{{repository}}"""


def tidy(address: str) -> str:
    """Accept a GitHub address as a browser or `git clone` shows it, or a local one."""
    if re.fullmatch(r"file:///[\w/.%-]+", address):
        return address
    address = re.sub(r"^git@github\.com:", "https://github.com/", address.strip())
    address = address.rstrip("/").removesuffix(".git")
    if not GITHUB.fullmatch(address):
        sys.exit(f"Colab opens only GitHub's repositories, not {address!r}: {COMMAND}")
    return address


def notebooks(root: Path) -> list[Path]:
    """List the chapters, study aids and appendices."""
    return sorted([*root.glob("book/*.ipynb"), *root.glob("book/appendix/*.ipynb")])


def addressed(root: Path, path: Path, address: str) -> dict[str, Any]:
    """Return the notebook with its link under the title, and its set-up cell next."""
    notebook = json.loads(path.read_bytes())
    cells = notebook["cells"]
    title, newline, rest = LINK.sub("", "".join(cells[0]["source"])).partition("\n")
    if found := GITHUB.fullmatch(address):
        link = COLAB.format(found[1], path.relative_to(root).as_posix())
        title += f"\n\n[Open in Colab]({link})"
    cells[0]["source"] = (title + newline + rest).splitlines(keepends=True)
    if cells[1]["metadata"].get("tags") != ["setup"]:
        cell = {"cell_type": "code", "id": "setup", "metadata": {"tags": ["setup"]}}
        cells.insert(1, cell | {"execution_count": None, "outputs": []})
    cells[1]["source"] = SET_UP.format(address).splitlines(keepends=True)
    return notebook


def changes(root: Path, address: str) -> Iterator[tuple[Path, str]]:
    """Yield each file that lacks the address, with the text that it should have."""
    for path in notebooks(root):
        notebook = addressed(root, path, address)
        if notebook != json.loads(path.read_bytes()):
            text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
            yield path, text + "\n"
    for name, pattern, line in [
        (WORKBOOK, REPOSITORY, f'REPOSITORY = "{address}"'),
        ("_config.yml", SETTING, rf'\1"{address}"'),
    ]:
        old = (root / name).read_text(encoding="utf-8")
        if (text := pattern.sub(line, old)) != old:
            yield root / name, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?", help="by default, the one in _config.yml")
    parser.add_argument("--check", action="store_true", help="fail unless it is set")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1])
    args = parser.parse_args()
    config = (args.root / "_config.yml").read_text(encoding="utf-8")
    address = tidy(args.url) if args.url else SETTING.findall(config)[0][1]
    if args.check and not GITHUB.fullmatch(address):
        sys.exit(f"The repository has no address yet. Run `{COMMAND}`, and commit.")
    for path, text in changes(args.root, address):
        if args.check:
            name = path.relative_to(args.root).as_posix()
            sys.exit(f"{name} lacks the address. Run `make address`.")
        path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
