"""Blocks as a writer would type them, for a model that is to revise, follow up or judge a brief."""

from collections.abc import Iterable, Sequence

from polyroute.brain.blocks import CELL_BREAK, DraftBlock, Statement


def of(blocks: Sequence[DraftBlock], *, with_marks: bool) -> str:
    lines, chart = [], ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind in ("header", "row"):
            row = block.statements[0]
            lines.append(f"| {_row(row) if with_marks else row.text} |")
            if block.kind == "header":
                lines.append("|" + "---|" * (row.text.count(CELL_BREAK) + 1))
                chart = block.chart
            if not (following and following.kind == "row"):
                lines += ["", f"[chart: {chart}]", ""] if chart else [""]
            continue
        text = " ".join(_sentence(each) if with_marks else each.text for each in block.statements)
        if block.kind == "heading":
            lead = "#" * block.level + " "
        elif block.kind == "item":
            lead = "    " * (block.level - 1) + ("1.  " if block.numbered else "-   ")
        else:
            lead = "    " * block.level
        lines += [lead + text, ""]
    return "\n".join(lines).strip()


def _marks(statement: Statement, names: Iterable[str]) -> str:
    return "".join(f" [{name}]" if name in statement.cites else f" [= {name}]" for name in names)


def _label(statement: Statement) -> str:
    return " [assumption]" if statement.kind == "assumption" else ""


def _sentence(statement: Statement) -> str:
    text = statement.text.rstrip(".:!?。")
    marks = _marks(statement, (*statement.cites, *statement.formulas))
    return text + marks + _label(statement) + statement.text[len(text) :]


def _row(row: Statement) -> str:
    cells = enumerate(row.text.split(CELL_BREAK))
    return CELL_BREAK.join(cell + _marks(row, row.marks_in(place)) for place, cell in cells) + _label(row)
