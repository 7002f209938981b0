"""One HTML file that holds the playground and a model, and asks for nothing else."""

import html
from string import Template

from aiayn.playground.packing import pack
from aiayn.playground.script import FOLDER, STYLE, as_json, playground_script
from aiayn.translator import Translator


def whole_page(translator: Translator, name: str) -> str:
    """Return the page for a model on the CPU, unless it would run wrongly there."""
    card, parts = pack(translator)
    card["files"] = [f"part-{number}" for number in range(len(parts))]
    data = [
        f'<script type="application/json" id="{file}">{as_json(part)}</script>'
        for file, part in zip(card["files"], parts)
    ]
    return Template((FOLDER / "page.html").read_text("utf-8")).substitute(
        name=html.escape(name),
        languages=html.escape(f"{card['from']} to {card['to']}"),
        parameters=f"{card['parameters']:,}",
        style=STYLE.read_text("utf-8"),
        data="\n".join(data),
        script=playground_script({"own": card}),
    )
