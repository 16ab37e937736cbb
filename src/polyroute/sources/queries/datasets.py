"""A page's tables as a query sees them: named, with their headers, and without their rows of totals."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count, takewhile
from pathlib import PureWindowsPath
from urllib.parse import unquote

from polyroute.figures import cells, notation, words
from polyroute.formats.text import counted, listed, one_line
from polyroute.sources import tables
from polyroute.sources.page import Page, Table
from polyroute.sources.queries import totals, values
from polyroute.sources.queries.values import Column

_ROW = re.compile(r"(?:(.*), )?row \d+")
_NOTE = re.compile(r"[*†`]|\w+:|(?:\S+ ){5}")
_SAMPLE = 20_000


class Dataset:
    def __init__(self, page: Page, table: Table, names: Sequence[str]) -> None:
        self.page, self.table, self.names = page, table, names
        self._typed: dict[int, Column] = {}
        top = [line.split(" | ") for line in self._text.split("\n", tables.TOP_ROWS)[: tables.TOP_ROWS]]
        self._width = len(top[0])
        header = top[: 1 if self._width == 1 else tables.header_size(top, table.header_rows)]
        self._first = len(header)
        if naming := next((n for n, row in enumerate(header, start=1) if _names_all(row)), 0):
            # Under it, a row without amounts is data all the same, unless it has no label, as one of units.
            unlabelled = takewhile(lambda row: not row[0] or row[0].startswith("("), header[naming:])
            self._first = max(naming + len(list(unlabelled)), table.header_rows)
            header = header[naming - 1 : naming]
        self.columns = _names(header, self._width)
        above = page.text[max(table.start - 400, 0) : table.start].split("\n")[-3:-1]
        self.caption = " ".join(line for line in above if len(line) < 120 and " | " not in line)

    @property
    def _text(self) -> str:
        return self.page.text[self.table.start : self.table.end]

    @cached_property
    def _cells(self) -> list[str]:
        """Row after row, in one list, which is several times as quick as a list for each row."""
        found = self._text.replace("\n", " | ").split(" | ")
        for row, column, value in self.table.stored:
            found[row * self._width + column] = value
        return found

    def _row(self, number: int) -> list[str]:
        return self._cells[number * self._width : (number + 1) * self._width]

    @property
    def count(self) -> int:
        return len(self._cells) // self._width - self._first - len(self._left_out)

    @cached_property
    def _decimal_comma(self) -> bool:
        if self.page.decimal_comma is not None:
            return self.page.decimal_comma
        sample = (cell.strip("$€£%()-+ ") for cell in self._cells[:2000])
        styles = values.settled_style(filter(words.DIGITS.fullmatch, sample))
        return styles.pop() if len(styles) == 1 else notation.uses_decimal_comma(self.page.text[:_SAMPLE])

    def _whole_column(self, number: int) -> Column:
        if number not in self._typed:
            own = self._cells[self._first * self._width + number :: self._width]
            self._typed[number] = values.typed(own, self._decimal_comma)
        return self._typed[number]

    def column(self, number: int) -> Column:
        if not self._left_out:
            return self._whole_column(number)
        own = self._cells[number :: self._width]
        kept = [cell for row, cell in enumerate(own) if row >= self._first and row not in self._left_out]
        return values.typed(kept, self._decimal_comma)

    def heading(self, number: int) -> cells.Heading:
        """The unit and scale that a column's header declares, or else that of the labels, or the caption."""
        own, corner = (
            cells.heading((self.columns[n].replace("_", " "),), self._decimal_comma) for n in (number, 0)
        )
        if own.unit or own.scales:
            return own
        if (corner.unit or corner.scales) and self.column(0).kind != "number":
            return corner
        return cells.heading((self.caption,), self._decimal_comma)

    @cached_property
    def _left_out(self) -> dict[int, str]:
        """For each row that is no data, what it is."""
        last, found = len(self._cells) // self._width - 1, {}
        while last > self._first and self._is_note(last):
            found[last] = "a note"
            last -= 1
        header, firsts = self._row(max(self._first - 1, 0)), self._cells[:: self._width]
        if self._first and firsts.count(header[0]) > 1:
            again = (row for row in range(self._first, last + 1) if firsts[row] == header[0])
            found |= {row: "a repeated header" for row in again if self._row(row) == header}
        return found | dict.fromkeys(self._totals(firsts, last), "a row of totals")

    def _is_note(self, row: int) -> bool:
        label, *rest = self._row(row)
        return bool(rest) and not any(rest) and bool(_NOTE.match(label))

    def _totals(self, firsts: Sequence[str], last: int) -> Iterable[int]:
        """`firsts` has each row's first cell. The data ends at the row `last`."""
        ends = range(max(last - 2, self._first + 2), last + 1)
        suspects = {row for row in ends if totals.SUMS_UP.match(firsts[row].lower())}
        suspects.update(self._labelled_totals)
        if last > self._first + 1 and not firsts[last] and firsts[last - 1]:
            suspects.add(last)
        if not suspects:
            return ()
        numbers = [
            [0.0] * self._first + [value if isinstance(value, float) else 0 for value in column.values]
            for column in map(self._whole_column, range(self._width))
            if column.kind == "number"
        ]
        return totals.among({row: self._row(row) for row in sorted(suspects)}, numbers, self._first, last)

    @cached_property
    def _labelled_totals(self) -> list[int]:
        text, found = self._text.lower(), []
        if any(word in text for word in totals.STEMS):
            for row, line in enumerate(text.split("\n")):
                if row < self._first or not totals.WORD.search(line):
                    continue
                if any(totals.WORD.search(cell) for cell in line.split(" | ") if len(cell) < 60):
                    found.append(row)
        return found

    @cached_property
    def periods(self) -> list[str]:
        """From when to when each column of dates or years runs."""
        found = []
        for number, name in enumerate(self.columns):
            sample = values.typed(self._cells[number :: self._width][self._first :][:50], self._decimal_comma)
            is_years = sample.kind == "number" and cells.heading((name,), False).is_of_dates
            if sample.kind == "date" or is_years:
                own = {str(each).removesuffix(".0")[:10] for each in self.column(number).values if each}
                if own:
                    found.append(f"{name} runs from {min(own)} to {max(own)}")
        return found

    @property
    def remarks(self) -> list[str]:
        by_kind: dict[str, list[str]] = {}
        kinds = {row: f"left out as {kind}" for row, kind in self._left_out.items()}
        doubtful = (row for row in self._labelled_totals if totals.WORD.match(self._row(row)[0].lower()))
        kinds = dict.fromkeys(doubtful, "counted as data, since it does not add up") | kinds
        for row, kind in sorted(kinds.items()):
            by_kind.setdefault(kind, []).append(f"“{one_line(' | '.join(self._row(row)), 60)}”")
        return [f"{self.names[0]}: {kind}: {listed(rows, 3)}" for kind, rows in by_kind.items()]

    def __str__(self) -> str:
        others = f" (also {quoted(self.names[1])})" if self.names[1:] else ""
        columns = ", ".join(map(quoted, self.columns))
        return f"{self.names[0]}{others}: {counted(self.count, 'row')}; columns {columns}"


def quoted(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'


def datasets(page: Page) -> list[Dataset]:
    """The largest table also has its file's name, and the first of each sheet that sheet's."""
    found: list[Dataset] = []
    shown = [each for each in page.tables if not any(a <= each.start < b for a, b in page.furniture)]
    taken = {f"table{number}" for number in range(1, len(shown) + 2)}
    shown = shown or _one_column(page)
    largest = max(shown, key=lambda each: each.end - each.start, default=None)
    for number, table in enumerate(shown, start=1):
        sheet = _ROW.fullmatch(page.place_at(table.start))
        own = [(sheet and sheet[1]) or ""]
        if table is largest:
            file = PureWindowsPath(unquote(page.url.partition("?")[0]))
            own += [file.stem, file.name]
        names = [f"table{number}"]
        for name in (*own, *(re.sub(r"\W+", "_", each) for each in own[:2])):
            if name and name.lower() not in taken and not name.lower().startswith("sqlite_"):
                names.append(name)
                taken.add(name.lower())
        found.append(Dataset(page, table, names))
    return found


def _one_column(page: Page) -> list[Table]:
    """Its cells are read as paragraphs."""
    if len(page.places) < 2 or not _ROW.fullmatch(page.places[-1][1]):
        return []
    rows = [start for start, place in page.places if _ROW.fullmatch(place)]
    return [Table(rows[0], len(page.text))] if len(rows) >= len(page.places) - 1 else []


def _names_all(row: Sequence[str]) -> bool:
    """Unlike a line above the header, such as `As of: | 31.12.2024`."""
    return len(set(row) - {""}) == len(row) and not row[0].endswith(":")


def _names(header: Sequence[Sequence[str]], width: int) -> list[str]:
    """The lowest header's, with those above where that is empty or repeated."""
    names: list[str] = []
    taken = set()
    for number in range(width):
        parts = [row[number] for row in header if number < len(row) and row[number]]
        is_own = bool(parts) and header[-1].count(parts[-1]) < 2
        name = (parts[-1] if is_own else " ".join(dict.fromkeys(parts))) or f"column{number + 1}"
        tried = (name if n == 1 else f"{name}_{n}" for n in count(1))
        names.append(next(each for each in tried if each.lower() not in taken))
        taken.add(names[-1].lower())
    return names
