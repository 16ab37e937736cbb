"""A draft as blocks of statements, each of which is checked, and may be removed, by itself."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking.claims import Worked

StatementKind = Literal["fact", "derived", "analysis", "assumption", "title"]
"""A `title` is a heading, a table's header, or a list item that only names the items nested in it."""
CELL_BREAK = " | "


class Queried(Struct, frozen=True):
    sql: str
    cite: str
    """The claim whose source it ran on."""
    result: str
    """Its header and rows, a line for each."""


class Statement(Struct, frozen=True):
    text: str
    """Inline Markdown, without citations. A table row's cells are joined by `CELL_BREAK`."""
    kind: StatementKind = "fact"
    cites: tuple[str, ...] = ()
    formulas: tuple[str, ...] = ()
    header: str = ""
    """For a table row, its table's."""
    columns: tuple[tuple[str, int], ...] = ()
    """For a table row, each id and formula with the cell that it was written in."""
    verdict: Literal["", "PASS", "FAIL", "REMOVED"] = ""
    """Empty until it is judged. `REMOVED` is by code, or for want of a verdict."""
    reason: str = ""
    is_contradicted: bool = False
    correction: str = ""
    """What the verifier offered in its place."""
    corrected_from: str = ""
    worked: tuple[Worked, ...] = ()
    """Its formulas, worked out. An operand's `support` is a position in `cites`."""
    left: str = ""
    """For a table's header that was removed, what can stay of it."""
    context: tuple[str, ...] = ()
    """As that of a `Sentence`."""
    now_follows: str = ""
    """What stands before it, once the sentence that it referred back to has gone."""
    queries: tuple[Queried, ...] = ()

    @property
    def stands(self) -> bool:
        return self.verdict in ("", "PASS")

    @property
    def is_cited(self) -> bool:
        return self.kind in ("fact", "derived")

    @property
    def has_ruling(self) -> bool:
        """Whether it goes through the checker."""
        return self.is_cited or self.kind == "assumption"

    def marks_in(self, cell: int) -> list[str]:
        """For a table row, the ids and formulas of one cell. The last has those that were written in none."""
        last, known = self.text.count(CELL_BREAK), dict(self.columns)
        names = (*self.cites, *self.formulas)
        return [
            each for each in names if (each, cell) in self.columns or (cell == last and each not in known)
        ]

    def removed(self, reason: str) -> "Statement":
        return replace(self, verdict="REMOVED", reason=reason)


class DraftBlock(Struct, frozen=True):
    kind: Literal["heading", "paragraph", "item", "header", "row"]
    statements: tuple[Statement, ...]
    level: int = 0
    """A heading's level, or how many lists it is in."""
    numbered: bool = False
    chart: str = ""
    """For a table's header, the kind of chart that is to be drawn of it."""

    @property
    def is_title(self) -> bool:
        return all(each.kind == "title" for each in self.statements)

    def holds(self, other: "DraftBlock") -> bool:
        """Whether a block that follows this one is part of what this one heads."""
        if self.kind == "heading":
            return other.kind != "heading" or other.level > self.level
        if self.kind == "header":
            return other.kind == "row"
        within = other.level > self.level or (other.level == self.level and other.kind == "paragraph")
        return self.kind == "item" and other.kind != "heading" and within


def standing(blocks: Sequence[DraftBlock]) -> list[Statement]:
    return [each for block in blocks for each in block.statements if each.stands]


def fallen(blocks: Sequence[DraftBlock]) -> list[Statement]:
    return [each for block in blocks for each in block.statements if not each.stands]


def facts(blocks: Sequence[DraftBlock]) -> list[Statement]:
    """The standing statements that rest on evidence, derived ones too."""
    return [each for each in standing(blocks) if each.is_cited]


def changed(blocks: Sequence[DraftBlock], change: Callable[[Statement], Statement]) -> tuple[DraftBlock, ...]:
    return tuple(replace(block, statements=tuple(map(change, block.statements))) for block in blocks)


def pruned(blocks: Sequence[DraftBlock]) -> tuple[DraftBlock, ...]:
    """What stands. A title goes with the last thing under it, and a lead-in with its list or table."""
    kept: list[DraftBlock] = []
    for block, following in reversed(list(zip(blocks, [*blocks[1:], None], strict=False))):
        below = kept[-1] if kept else None
        statements = standing([block])
        led_in = following and following.kind in ("item", "header") and block.kind == "paragraph"
        if led_in and not (below and below.kind in ("item", "header")):
            statements = [each for each in statements if each.is_cited or not _leads_in(each)]
        if block.kind == "header" and not statements:  # its rows need one
            statements = [Statement(block.statements[0].left, "title")]
        if statements and (not block.is_title or (below and block.holds(below))):
            kept.append(replace(block, statements=tuple(statements)))
        elif block.kind == "item":
            _lift(kept, block)
    return tuple(reversed(kept))


def _leads_in(statement: Statement) -> bool:
    return statement.text.rstrip("*_ ").endswith((":", "："))


def _lift(reversed_blocks: list[DraftBlock], gone: DraftBlock) -> None:
    """What was nested in a removed item would otherwise seem to belong to the item before."""
    for place in reversed(range(len(reversed_blocks))):
        block = reversed_blocks[place]
        if not gone.holds(block):
            return
        reversed_blocks[place] = replace(block, level=block.level - 1)
