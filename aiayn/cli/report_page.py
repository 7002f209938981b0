"""The page of `evaluate --report`: every translation, from the worst to the best.

They are ranked by chrF, because the BLEU of one short sentence is often zero. The page
has no script, and loads nothing.
"""

from collections.abc import Sequence
from html import escape

from sacrebleu.metrics import CHRF

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'">
<title>Translations, worst first</title>
<style>
  body { font: 16px/1.45 system-ui, sans-serif; max-width: 80em; margin: auto;
         padding: 1em; overflow-wrap: anywhere; }
  h1 { font-size: 1.5em; margin: 0; }
  pre, td { white-space: pre-wrap; }
  table { width: 100%; border-collapse: collapse; table-layout: fixed; }
  thead { position: sticky; top: 0; background: Canvas; }
  tr { border-bottom: 1px solid #8886; }
  th, td { padding: 0.5em; text-align: start; vertical-align: top; }
  :is(th, td):nth-child(-n + 2) { width: 3.5em; text-align: end; }
  @media (max-width: 40em) {
    thead { display: none; }
    table, tbody, tr, td { display: block; }
    tr { padding: 0.5em 0; }
    td { padding: 0.15em 0; }
    td::before { content: attr(data-label); display: block; direction: ltr;
                 font-size: 0.8em; opacity: 0.7; }
    td:nth-child(-n + 2), td:nth-child(-n + 2)::before { display: inline;
                                                         margin-right: 0.5em; }
  }
</style>
<h1>Translations, worst first</h1>
"""
COLUMNS = ("chrF", "Pair", "Source", "Reference", "Translation")


def report_page(
    summary: str,
    sources: Sequence[str],
    references: Sequence[str],
    outputs: Sequence[str],
) -> str:
    """Return the page. A pair's number is its line in the file of `--output`."""
    chrf = CHRF().sentence_score
    triples = enumerate(zip(sources, references, outputs), start=1)
    rows = sorted(
        (chrf(output, [reference]).score, number, source, reference, output)
        for number, (source, reference, output) in triples
    )
    lines = [f"<pre>{escape(summary)}</pre>", "<table><thead><tr>"]
    lines += [*(f"<th>{name}</th>" for name in COLUMNS), "</tr></thead><tbody>"]
    for score, number, *texts in rows:
        cells = (
            f'<td data-label="{name}" dir="auto">{escape(text)}</td>'
            for name, text in zip(COLUMNS, [f"{score:.1f}", str(number), *texts])
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return HEAD + "\n".join([*lines, "</tbody></table></html>\n"])
