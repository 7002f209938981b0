"""A Sphinx extension that folds the code of tagged cells. Neighbours share a fold."""

from docutils import nodes
from sphinx.application import Sphinx

LABELS = {
    "opening": "Set-up and imports",
    "solution": "Solution, and a version that is wrong on purpose",
    "plot": "Plotting code",
    "details": "Details",
    "checks": "Checks",
}
WITH_OUTPUT = {"tag_setup", "tag_solution"}  # other cells' outputs stay in sight


def kind_of(node: nodes.Node | None) -> str | None:
    classes = node["classes"] if isinstance(node, nodes.container) else []
    return next((kind for kind in LABELS if f"tag_{kind}" in classes), None)


def outputs_in_sight(cell: nodes.Element) -> list[nodes.Element]:
    if WITH_OUTPUT & set(cell["classes"]):
        return []
    return [part for part in cell if part.get("nb_element") == "cell_code_output"]


def share_a_fold(cell: nodes.Element, following: nodes.Element) -> bool:
    kinds = {kind_of(cell), kind_of(following)}
    if cell.next_node(descend=False, siblings=True) is not following:
        return False
    if kinds & {"opening", "solution"}:
        return kinds == {"opening"}
    return not outputs_in_sight(cell)


def fold(cells: list[nodes.Element]) -> None:
    """Put neighbouring cells in a <details>, and their outputs after it."""
    kinds = [kind for kind in LABELS if kind in map(kind_of, cells)]
    label = " and ".join(LABELS[kind] for kind in kinds).capitalize()
    start = f'<details class="fold {" ".join(kinds)}"><summary>{label}</summary>'
    after = [nodes.raw("", "</details>", format="html")]
    for cell in cells:
        for output in outputs_in_sight(cell):
            cell.remove(output)
            after.append(nodes.container("", output, classes=["cell"]))
    parent = cells[0].parent
    parent.insert(parent.index(cells[0]), nodes.raw("", start, format="html"))
    parent.insert(parent.index(cells[-1]) + 1, after)


def on_doctree_resolved(app: Sphinx, doctree: nodes.document, name: str) -> None:
    groups: list[list[nodes.Element]] = []
    for cell in doctree.findall(kind_of):
        if groups and share_a_fold(groups[-1][-1], cell):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    for cells in groups:
        fold(cells)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", on_doctree_resolved)
    return {"parallel_read_safe": True}
