"""Lays a table's cells out in columns, whatever file they came from."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from polyroute.figures.words import YEAR
from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import Paragraph, Piece, Row, TableBlock, row_of

FULL = "\x1f"
"""Stands between a cell's rounded value and its full one, until `table_of` parts them."""
MAX_CELLS = 10_000_000
_MAX_ADDED_BY_SPANS = 1_000_000
_LONGEST_REPEATED = 300
_SIGN_BEFORE = re.compile(r"\(?(?:[A-Z]{0,2}\$|[€£¥₹])\(?|\(")
_SIGN_AFTER = re.compile(r"[%)]+|[€£]")
_FIGURE = re.compile(r"[-−+($€£¥ ]*\d[\d.,' ]*[%)€ ]*")


class Cell(Struct, frozen=True):
    text: str
    across: int = 1
    down: int = 1


class _Slot(Struct, eq=False):
    """A cell's text, shared by all the positions that the cell covers."""

    text: str


def span(stated: str | None) -> int:
    """A file's count of the columns or rows that a cell covers."""
    digits = re.match(r"\s*(\d{1,6})", stated or "")
    return max(int(digits[1]), 1) if digits else 1


def check_size(cells: int, limit: int = MAX_CELLS) -> None:
    if cells > limit:
        raise Unreadable(f"a table in it is past the limit of {limit:,} cells; split it")


def grid_of(rows: Sequence[Sequence[Cell]], header_rows: int = 0, place: str = "") -> TableBlock:
    """A spanning cell stands in each of its columns and rows, and columns that only space others out go."""
    slots = _spread(rows)
    for row in slots:
        _join_signs(row)
    columns: list[Sequence[_Slot | None]] = []
    for column in zip(*slots, strict=True):
        if not any(slot and slot.text for slot in column):
            continue
        if columns and _are_one(columns[-1], column):
            columns[-1] = [a if a and a.text else b for a, b in zip(columns[-1], column, strict=True)]
        else:
            columns.append(column)
    texts = [_texts(row) for row in zip(*columns, strict=True)]
    headers = sum(map(any, texts[:header_rows]))
    kept = [row for row in texts if any(row)]
    return TableBlock(kept, headers if headers < len(kept) else 0, (place,) if place else ())


def _spread(rows: Sequence[Sequence[Cell]]) -> list[list[_Slot | None]]:
    taken: list[dict[int, _Slot]] = [{} for _ in rows]
    added = 0
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in taken[number]:
                column += 1
            covered, across = taken[number : number + cell.down], min(cell.across, 100)
            added += len(covered) * across - 1
            check_size(added, _MAX_ADDED_BY_SPANS)
            columns, slot = range(column, column + across), _Slot(cell.text)
            taken[number].update(dict.fromkeys(columns, slot))
            if len(cell.text) > _LONGEST_REPEATED:
                slot = _Slot("")
            for below in covered[1:]:
                below.update(dict.fromkeys(columns, slot))
            column += across
    width = max((max(row) + 1 for row in taken if row), default=0)
    check_size(width * len(rows))
    return [[row.get(column) for column in range(width)] for row in taken]


def _join_signs(row: list[_Slot | None]) -> None:
    """Financial tables give a currency sign, a percent sign or a bracket a cell of its own."""
    for at in range(len(row) - 1):
        left, right = row[at], row[at + 1]
        if not left or not right or left is right or min(len(left.text), len(right.text)) > 4:
            continue
        if _SIGN_BEFORE.fullmatch(left.text) and (_FIGURE.fullmatch(right.text) or right.text in ("—", "–")):
            row[at] = right
            right.text, left.text = left.text + right.text, ""
        elif _SIGN_AFTER.fullmatch(right.text) and _FIGURE.fullmatch(left.text) and not _is_next(row, at):
            row[at + 1] = left
            left.text, right.text = left.text + right.text, ""


def _is_next(row: Sequence[_Slot | None], at: int) -> bool:
    """Whether the sign after this position is not its own: it leads the next figure, or heads a column."""
    figure, sign, following = (slot.text if slot else "" for slot in (*row[at : at + 3], None)[:3])
    return bool(YEAR.fullmatch(figure) or (sign in "€£" and _FIGURE.fullmatch(following)))


def _are_one(left: Sequence[_Slot | None], right: Sequence[_Slot | None]) -> bool:
    pairs = [(a, b) for a, b in zip(left, right, strict=True) if a and b and a.text and b.text]
    return bool(pairs) and all(a is b for a, b in pairs)


def _texts(row: Sequence[_Slot | None]) -> list[str]:
    """A cell across the whole table, or a long one, stands only in its first column."""
    texts = [slot.text if slot else "" for slot in row]
    is_banner = row[0] is row[-1]
    for at in range(1, len(row)):
        if row[at] is row[at - 1] and (is_banner or len(texts[at]) > _LONGEST_REPEATED):
            texts[at] = ""
    return texts


def sheet_blocks(rows: Sequence[tuple[int, Row]], name: str = "") -> Iterator[Piece]:
    """The titles, tables and notes among a sheet's numbered rows, none of which is empty."""
    lead = f"{name}, row " if name else "row "
    for part in _parts(rows):
        wide = [at for at, (_, cells) in enumerate(part) if cells.filled > 1]
        start, end = (wide[0], wide[-1] + 1) if wide else (len(part), len(part))
        while end < len(part) and part[end][0] == part[end - 1][0] + 1:
            end += 1
        for at, (number, cells) in enumerate(part):
            if at == start:
                places = [f"{lead}{n}" for n, _ in part[start:end]]
                yield table_of(_used([cells for _, cells in part[start:end]]), 0, places)
            elif not start < at < end:
                yield Paragraph("".join(cells).partition(FULL)[0], f"{lead}{number}")


def table_of(rows: Iterable[Row], header_rows: int, places: Sequence[str]) -> TableBlock:
    """The rows as they are shown, with the full values of their rounded cells set apart."""
    shown, stored = [], []
    for number, row in enumerate(rows):
        if FULL in row.text:
            parted = [cell.partition(FULL) for cell in row]
            stored += [(number, column, full) for column, (_, mark, full) in enumerate(parted) if mark]
            row = row_of([cell for cell, _, _ in parted])
        shown.append(row)
    return TableBlock(shown, header_rows, places, stored=tuple(stored))


def _has_figures(cells: Row) -> bool:
    shown = (cell.partition(FULL)[0] for cell in cells)
    return any(_FIGURE.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in shown)


def _parts(rows: Sequence[tuple[int, Row]]) -> Iterator[Sequence[tuple[int, Row]]]:
    """An empty row ends a table only if a new header follows it, or if all above it was a preamble."""
    if not rows or rows[-1][0] - rows[0][0] < len(rows):  # no row is empty
        yield rows
        return
    start, gap, width, has_figures = 0, 0, 0, False
    for at, (number, cells) in enumerate(rows):
        if at and number > rows[at - 1][0] + 1:
            gap = at
        if (filled := cells.filled) < 2:
            continue
        is_new = has_figures and filled * 2 > min(width, 4)
        if gap and width and (is_new or filled > width + 1) and not _has_figures(cells):
            yield rows[start:gap]
            start, width, has_figures = gap, 0, False
        gap, width, has_figures = 0, max(width, filled), has_figures or _has_figures(cells)
    yield rows[start:]


def _used(rows: Sequence[Row]) -> Iterable[Row]:
    """The rows at one width, without the columns that are empty throughout."""
    if {row.width for row in rows} == {rows[0].filled}:
        check_size(rows[0].width * len(rows))
        return rows
    used = sorted({column for row in rows for column, text in enumerate(row) if text})
    check_size(len(used) * len(rows))
    return (row_of([row[column] if column < len(row) else "" for column in used]) for row in map(list, rows))
