"""Runs one query, in a process of its own, where limits on memory and time hold whatever the query does.

It is started as a script and imports only the standard library. Its input and output are `marshal`led.
"""

import marshal
import math
import sqlite3
import statistics
import sys
import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

_LONGEST_VALUE = 1_000_000
_MOST_VARIABLES = 900
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
# They reach outside the table, or give another result each time.
_DENIED = ("load_extension", "fts3_tokenizer", "random", "sqlite_", "current_", "changes", "total_changes")
_CHANGES = {
    "number": ["{0} * 3.7 + rowid % 7 + 1.3", "{0} * 0.31 - 11.7"],
    "date": ["date({0}, '+40 years')", "date({0}, '+2 days')"],
    "text": ["{0} || '~'"],
}
_Rows = list[tuple[Any, ...]]


class _Median:
    def __init__(self) -> None:
        self._values: list[float] = []

    def step(self, value: Any) -> None:
        if isinstance(value, int | float):
            self._values.append(value)

    def finalize(self) -> Any:
        return statistics.median(self._values) if self._values else None


class _Engine:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self.refused = job, ""
        self._database = database = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        database.create_aggregate("median", 1, _Median)
        database.execute("PRAGMA temp_store = MEMORY")
        for name, columns in job["tables"].items():
            kinds = (f"{each} {'NUMERIC' if kind == 'number' else 'TEXT'}" for each, kind, _ in columns)
            database.execute(f"CREATE TABLE {name} ({', '.join(kinds)})")
            self._fill(name, [values for _, _, values in columns])
        database.execute(f"PRAGMA hard_heap_limit = {job['memory']}")
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)

    def _fill(self, name: str, columns: list[list[Any]]) -> None:
        """Many rows in one statement take a third of the time."""
        width, values = len(columns), list(chain.from_iterable(zip(*columns, strict=True)))
        step, row = max(_MOST_VARIABLES // width, 1) * width, f"({', '.join('?' * width)})"
        whole = len(values) - len(values) % step
        self._database.execute("BEGIN")
        for start, end, size in ((0, whole, step), (whole, len(values), width)):
            insert = f"INSERT INTO {name} VALUES {', '.join([row] * (size // width))}"
            self._database.executemany(insert, (values[at : at + size] for at in range(start, end, size)))
        self._database.execute("COMMIT")

    def _authorize(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        name = ((second if action == sqlite3.SQLITE_FUNCTION else first) or "").lower()
        if action == sqlite3.SQLITE_FUNCTION and name.startswith(_DENIED):
            self.refused = f"the function {name} is not allowed"
        elif action not in _READS:
            self.refused = "a query may only read its own source's tables, with SELECT"
        return sqlite3.SQLITE_DENY if self.refused else sqlite3.SQLITE_OK

    def run(self) -> tuple[list[str], _Rows, bool]:
        """The columns, up to one row more than is wanted, and whether their size cut the rows short."""
        deadline, database = time.monotonic() + self._job["seconds"], self._database
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        database.set_authorizer(self._authorize)
        try:
            cursor = database.execute(self._job["sql"])
            rows, size, is_too_large = [], 0, False
            for row in cursor:
                rows.append(row)
                size += sum(len(each) for each in row if isinstance(each, str | bytes))
                if len(rows) > self._job["rows"] or (is_too_large := size > _LONGEST_VALUE):
                    break
            names = [each[0] for each in cursor.description or ()]
            cursor.close()
            return names, rows, is_too_large
        finally:
            database.set_authorizer(None)
            database.set_progress_handler(None, 0)

    def _changes(self) -> Iterator[list[str]]:
        """Values that the query names stay as they are, so that it still finds its rows."""
        kept = ", ".join(self._job["literals"])
        for name, columns in self._job["tables"].items():
            again = f"INSERT INTO {name} SELECT * FROM {name}"
            for column, kind, _ in sorted(columns, key=lambda each: each[1] != "number"):
                for change in _CHANGES[kind]:
                    value = change.format(column)
                    yield [f"UPDATE {name} SET {column} = {value} WHERE {column} NOT IN ({kept})"]
            yield [again]
            yield [again, again]
            others = ", ".join(_CHANGES[kind][0].format(column) for column, kind, _ in columns)
            yield [f"INSERT INTO {name} SELECT {others} FROM {name}"]

    def constants(self, rows: _Rows) -> list[tuple[int, Any]]:
        """Each column and value of the result that stays, whatever is done to the data."""
        left = {(column, value) for row in rows for column, value in enumerate(row) if value is not None}
        for statements in self._changes():
            if not left:
                break
            self._database.execute("BEGIN")
            try:
                for statement in statements:
                    self._database.execute(statement)
                _, changed, is_too_large = self.run()
            except (sqlite3.Error, MemoryError):
                break
            self._database.execute("ROLLBACK")
            if len(changed) >= len(rows) and not is_too_large:
                left = {
                    (n, value) for n, value in left if not self._has_moved(value, [r[n] for r in changed])
                }
        return list(left)

    def _has_moved(self, value: Any, now: list[Any]) -> bool:
        """To nothing, to 0 or to another of the query's own constants is no move."""
        if isinstance(value, int | float):
            numbers = [each for each in now if isinstance(each, int | float)]
            is_new = any(each and each not in self._job["typed"] for each in numbers)
            return is_new and not any(math.isclose(value, each, rel_tol=0.01) for each in numbers)
        return value not in now and any(each and each not in self._job["typed"] for each in now)


def _answer(job: dict[str, Any]) -> dict[str, Any]:
    engine = None
    try:
        engine = _Engine(job)
        names, rows, is_too_large = engine.run()
        is_cut = is_too_large or len(rows) > job["rows"]
        rows = rows[: job["rows"]]
        constants = engine.constants(rows) if job["probe"] and not is_cut else []
    except MemoryError:
        return {"error": "out of memory"}
    except (sqlite3.Error, ValueError) as error:
        return {"error": (engine and engine.refused) or str(error)}
    return {"columns": names, "rows": rows, "is_cut": is_cut, "constants": constants}


if __name__ == "__main__":
    sys.stdout.buffer.write(marshal.dumps(_answer(marshal.loads(sys.stdin.buffer.read()))))
