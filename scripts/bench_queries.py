"""Measures `read --sql` against loading the same file with `csv` and `sqlite3` alone, in CPU seconds.

    python scripts/bench_queries.py

The query's own process counts too. Each figure is the median of five runs, which take turns.
"""

import csv
import gc
import os
import random
import sqlite3
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from polyroute.settings import Sources
from polyroute.sources import reading

ROWS = 300_000
SUM = "SELECT region, SUM(amount) FROM table1 GROUP BY region"
ALL_COLUMNS = "SELECT * FROM table1 ORDER BY amount DESC LIMIT 3"


def write(path: Path, count: int, mark: str) -> Path:
    """With semicolons, its amounts are German."""
    chance = random.Random(1)
    with path.open("w", newline="") as file:
        rows = csv.writer(file, delimiter=mark)
        rows.writerow(["id", "date", "region", "units", "amount"])
        for number in range(count):
            day, amount = (
                f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
                chance.uniform(1, 5000),
            )
            typed = f"{amount:,.2f}".translate(str.maketrans(",.", ".,")) if mark == ";" else f"{amount:.2f}"
            rows.writerow(
                [number, day, chance.choice(["North", "South", "East"]), chance.randint(1, 99), typed]
            )
    return path


def plainly(path: Path, mark: str) -> None:
    with path.open(newline="") as file:
        rows, database = csv.reader(file, delimiter=mark), sqlite3.connect(":memory:")
        database.execute(f"CREATE TABLE table1 ({', '.join(next(rows))})")
        database.executemany("INSERT INTO table1 VALUES (?, ?, ?, ?, ?)", rows)


def queried(path: Path, sql: str) -> None:
    assert reading.read(str(path), reading.Wanted(sql=sql), Sources()).rows


def seconds(work: Callable[[], None]) -> float:
    gc.collect()
    began = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - began


def main(folder: Path) -> None:
    for name, mark in (("clean", ","), ("German", ";")):
        large, small = (write(folder / f"{count}.csv", count, mark) for count in (ROWS, ROWS // 10))
        works = [partial(plainly, large, mark), partial(queried, large, SUM)]
        works += [partial(queried, large, ALL_COLUMNS), partial(queried, small, SUM)]
        runs = zip(*([seconds(work) for work in works] for _ in range(5)), strict=True)
        plain, summed, every, tenth = map(median, runs)
        print(f"{name}, {ROWS:,} rows: csv and sqlite3 {plain:.2f} s")
        print(f"  a sum by group: {summed:.2f} s, {summed / plain:.1f} times that (target: at most 4)")
        print(f"  all columns, sorted: {every:.2f} s, {every / plain:.1f} times that")
        print(f"  ten times the rows take {summed / tenth:.1f} times as long (target: at most 12)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
