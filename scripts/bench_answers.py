"""The check of `--ask`, on people's questions about tables: python scripts/bench_answers.py FOLDER [--tune]

FOLDER has TAT-QA's `scaled_numbers.jsonl`. The rules were tuned on every other question, which `--tune` takes
and lists the misses of. Without it, the rest are taken.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from polyroute.checking import answers
from polyroute.sources.index import Index


def tries(case: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each kind of answer, with its text and its quote."""
    cell, scale, (row,) = case["cell"], case["scale"], case["quotes"]

    def numbers(line: str) -> list[str]:
        return re.findall(r"\d[\d,.]*", line.partition(" | ")[2])

    yield "right, as the cell has it", cell, row
    yield "right, with its scale", f"{cell} {scale}", row
    yield "a digit changed", f"{(int(cell[0]) % 9) + 1}{cell[1:]}", row
    yield "another scale", f"{cell} {'billion' if scale != 'billion' else 'million'}", row
    if other := next((each for each in numbers(row) if each != cell), None):
        yield "another column's", other, row
    lines, column = case["source_text"].split("\n"), numbers(row).index(cell) if cell in numbers(row) else 0
    before = lines[lines.index(row) - 1] if row in lines else ""
    if len(numbers(before)) == len(numbers(row)) and before[0].isalpha() and cell not in before:
        yield "another row's, with that row quoted", numbers(before)[column], before


def main() -> None:
    tunes = "--tune" in sys.argv
    lines = Path(sys.argv[1], "scaled_numbers.jsonl").read_text("utf-8").splitlines()
    made, failed = Counter[str](), Counter[str]()
    for case in map(json.loads, lines[not tunes :: 2]):
        index = Index(case["source_text"])
        for kind, answer, quote in tries(case):
            made[kind] += 1
            try:
                answers.checked(case["question"], answer, [quote], index)
            except answers.Unproven as error:
                failed[kind] += 1
                if tunes and kind.startswith("right"):
                    print(f"{case['question']} {answer} | {quote}: {error}")
    for kind, count in made.items():
        print(f"{kind}: {failed[kind]} of {count} fail")


if __name__ == "__main__":
    main()
