"""A query's way from its text to its result. It sees one source's tables, and nothing else."""

import marshal
import math
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from polyroute.figures.lexicon import Unit
from polyroute.formats.files import MB
from polyroute.formats.text import listed, one_line
from polyroute.sources.page import Page
from polyroute.sources.queries.datasets import Dataset, datasets, quoted
from polyroute.sources.queries.statement import BadQuery, Query, escaped
from polyroute.sources.queries.values import Column

SECONDS = 10
MEMORY = 500 * MB
MAX_ROWS = 1000
MAX_EVIDENCE_ROWS = 100
_WITH_CHANGED_DATA = 6
"""How many times as long a query may take, with all its runs on changed data."""
_OTHER_DATE = re.compile(r"\d{4}/\d|\d\d?[./]\d\d?[./]\d{4}")
Value = float | str | None


class Measure(Struct, frozen=True):
    """What is known of the table's columns that a column of a result comes from."""

    units: Sequence[Unit]
    scales: Sequence[float]
    has_fractions: bool
    """They hold percentages, which a query sees as 0.12."""


class Selection(Struct, frozen=True):
    """A query's result."""

    query: Query
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    is_cut: bool
    warnings: Sequence[str]
    about: Sequence[str]
    """Its tables, with their captions and the first and last day or year in them."""
    constants: Sequence[tuple[int, Value]] = ()
    """Each column and value that does not depend on the data."""
    measures: Sequence[Measure] = ()
    """One for each of its columns."""

    @property
    def lines(self) -> list[str]:
        """Its header and rows, as a page has a table."""
        return [" | ".join(map(shown, row)) for row in (self.columns, *self.rows)]


def shown(value: Value) -> str:
    return "" if value is None else " ".join(str(value).replace("|", "¦").split())


class Database:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._kept = lru_cache(256)(self._outcome)

    @cached_property
    def tables(self) -> list[Dataset]:
        return datasets(self._page)

    def select(self, sql: str, *, as_evidence: bool = False) -> Selection:
        """Raises `BadQuery`. As evidence, it is run on changed data too, and must be short."""
        found = self._kept(sql, as_evidence)
        if isinstance(found, str):
            raise BadQuery(found)
        return found

    def _outcome(self, sql: str, as_evidence: bool) -> Selection | str:
        try:
            return self._select(Query(sql), as_evidence)
        except BadQuery as error:
            return str(error)

    def _select(self, query: Query, as_evidence: bool) -> Selection:
        if not self.tables:
            raise BadQuery("the source has no table")
        used = {name: each for each in self.tables for name in each.names if name.lower() in query.names}
        read = {table: _columns(table, query) for table in dict.fromkeys(used.values())}
        columns = [(table, number, each) for table, own in read.items() for number, each in own.items()]
        cautions = [text for table, number, each in columns for text in _cautions(table, number, each, query)]
        loaded = {escaped(name): _loaded(table, read[table]) for name, table in used.items()}
        answer = _in_worker(query, loaded, as_evidence)
        if "error" in answer:
            raise BadQuery(self._explained(answer["error"], list(read)))
        if as_evidence and answer["is_cut"]:
            raise BadQuery(f"it gives more than {MAX_EVIDENCE_ROWS} rows; narrow it to those that are meant")
        width, selected = len(answer["columns"]), query.selected
        expressions = selected if len(selected) == width else [set()] * width
        return Selection(
            query,
            answer["columns"],
            [list(map(_tidy, row)) for row in answer["rows"]],
            answer["is_cut"],
            warnings=[*(remark for table in read for remark in table.remarks), *cautions],
            about=_about(read) if as_evidence else (),
            constants=[(column, _tidy(value)) for column, value in answer["constants"]],
            measures=[_measure(names, columns) for names in expressions],
        )

    def _explained(self, error: str, used: Sequence[Dataset]) -> str:
        if error == "interrupted":
            return f"it ran past the limit of {SECONDS} seconds"
        if error == "out of memory" or "too big" in error:
            return f"it is past the limit on memory ({MEMORY // MB} MB, and 1 MB for one value)"
        if error.startswith("no such table"):
            return f"{one_line(error)}; this source has {listed([each.names[0] for each in self.tables])}"
        if error.startswith("no such column"):
            known = listed([quoted(name) for table in used for name in table.columns], 40)
            return f"{one_line(error)}; a text goes in single quotes, and the columns are {known}"
        return one_line(error)


def _columns(table: Dataset, query: Query) -> dict[int, Column]:
    """Only those that the query names are read."""
    takes_all = query.takes_all_columns
    numbers = (n for n, name in enumerate(table.columns) if takes_all or name.lower() in query.names)
    return {n: table.column(n) for n in numbers}


def _about(tables: Iterable[Dataset]) -> list[str]:
    return [line for table in tables for line in (str(table), table.caption, *table.periods) if line]


def _measure(names: set[str], read: Sequence[tuple[Dataset, int, Column]]) -> Measure:
    """Where its expression names none of them, as after a WITH, it may come from any. A count has no unit."""
    if "count" in names and names.isdisjoint(("sum", "total", "avg")):
        return Measure([], [], has_fractions=False)
    named = [(table, n, column) for table, n, column in read if table.columns[n].lower() in names]
    numbers = [(table, n, column) for table, n, column in named or read if column.kind == "number"]
    headings = [table.heading(number) for table, number, _ in numbers]
    figures = [figure for _, _, column in numbers for figure in column.units]
    units = [*(each.unit for each in figures if not each.is_percent), *(each.unit for each in headings)]
    scales = [scale for each in headings for scale in each.scales]
    return Measure(list(filter(None, units)), scales, any(each.is_percent for each in figures))


def _cautions(table: Dataset, number: int, column: Column, query: Query) -> Iterator[str]:
    """Raises `BadQuery` where SQLite would give a wrong result in silence."""
    name, sample = quoted(table.columns[number]), next((str(each) for each in column.values if each), "")
    if column.kind != "number" and sample and table.columns[number].lower() in query.summed:
        raise BadQuery(f"{name} cannot be added up, since it holds no numbers, but “{one_line(sample, 40)}”")
    yield from (f"{table.names[0]}: {name} {doubt}" for doubt in column.doubts)
    if column.kind == "date" and any(map(_OTHER_DATE.match, query.conditions)):
        raise BadQuery(f"the dates of {name} are written like {sample}, whatever the file has")
    is_timed = column.kind == "date" and len(sample) > len("2024-01-31")
    if is_timed and query.uses("between", "<=", "=") and not query.uses("strftime"):
        yield f"{table.names[0]}: {name} has times, which are later than their bare day; compare date({name})"


def _loaded(table: Dataset, columns: Mapping[int, Column]) -> list[tuple[str, str, Sequence[Value]]]:
    found = [(escaped(table.columns[n]), each.kind, each.values) for n, each in columns.items()]
    return found or [(escaped(table.columns[0]), "text", [None] * table.count)]


def _in_worker(query: Query, tables: Mapping[str, object], as_evidence: bool) -> dict[str, Any]:
    job = {
        "sql": query.sql,
        "tables": tables,
        "literals": query.literals,
        "typed": query.typed,
        "probe": as_evidence,
        "rows": MAX_EVIDENCE_ROWS if as_evidence else MAX_ROWS,
        "seconds": SECONDS,
        "memory": MEMORY,
    }
    seconds = SECONDS * (_WITH_CHANGED_DATA if as_evidence else 2)
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("worker.py"))]
    try:
        ended = subprocess.run(command, input=marshal.dumps(job), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return {"error": "interrupted"}
    if ended.returncode:
        cause = ended.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        return {"error": f"its process ended with status {ended.returncode} ({cause or 'no message'})"}
    answer: dict[str, Any] = marshal.loads(ended.stdout)
    return answer


def _tidy(value: Value | bytes) -> Value:
    """Without the noise that adding up floats leaves in the last digits."""
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    rounded = round(value, 2) if abs(value) > 1e10 else float(f"{value:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
