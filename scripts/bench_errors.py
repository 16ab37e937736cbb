"""Measures `verify --source --no-model` on errors that models and people really made, beside a plain lookup.

The rules are tuned on each file's odd lines, and on every other document of the real errors' even lines.
The rest is held out. The long reports are made here, each of twenty tables of annual reports with their
notes; their sums are people's.
"""

import argparse
import json
import os
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench_citations import CELL_WORDINGS, as_html, value, with_changed_digit, yearly_rows

from polyroute import api

TABLES_A_REPORT = 20
NUMBER = re.compile(r"(\d[\d,]*(?:\.\d+)?)(?::\d+)*( ?(?:thousand|million|billion))?")
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
QUESTION = re.compile(r"What (?:is|was|are|were) (the .*)\?", re.IGNORECASE)


class Case(NamedTuple):
    group: str
    true: bool
    text: str


def lookup(sentence: str, source: str) -> bool:
    """Whether each number stands anywhere in the source, allowing for rounding, scale and times of day."""
    found = {value(digits) * SCALES.get(scale.strip(), 1) for digits, scale in NUMBER.findall(source)}
    found |= {each * scale for each in found for scale in (1e3, 1e6)} | {
        each - 12 for each in found if 12 < each < 25
    }
    for digits, word in NUMBER.findall(sentence):
        scale = SCALES.get(word.strip(), 1)
        half_step = 10 ** -len(digits.partition(".")[2]) / 2 * scale
        if not any(abs(each - value(digits) * scale) <= half_step for each in found):
            return False
    return True


def real_errors(rows: Sequence[Any]) -> Iterator[tuple[str, str, list[Case]]]:
    for row in rows:
        cases = (Case(row["kind"], each["true"], each["text"]) for each in row["sentences"])
        if with_digit := [each for each in cases if re.search(r"\d", each.text)]:
            yield row["suffix"], row["source"], with_digit


def long_reports(rows: Sequence[Any], half: str) -> Iterator[tuple[str, str, list[Case]]]:
    rng = random.Random(1)
    for start in range(0, len(rows), TABLES_A_REPORT):
        part, cases = rows[start : start + TABLES_A_REPORT], []
        for row in part:
            found = list(yearly_rows(row["table"]))
            for line, cells in rng.sample(found, min(len(found), 3)):
                year = rng.choice(sorted(cells))
                wording = rng.choice(CELL_WORDINGS[half])
                text = wording.format(label=line[0].strip(" :"), year=year, value=cells[year].lstrip("$"))
                cases.append(Case("long reports", True, text))
            for each in row["derivations"]:
                if asked := QUESTION.fullmatch(each["question"].strip()):
                    scale, right = (
                        {"percent": "%", "": ""}.get(each["scale"], f" {each['scale']}"),
                        f"{each['answer']:,}",
                    )
                    for result in (right, with_changed_digit(right, rng)):
                        cases.append(
                            Case("sums over them", result == right, f"T{asked[1][1:]} was {result}{scale}.")
                        )
        yield ".html", "".join(map(as_html, part)), cases


def verified(suffix: str, source: str, cases: Sequence[Case], scratch: Path) -> list[list[Any]]:
    """Each case's claims."""
    (scratch / f"source{suffix}").write_text(source, "utf-8")
    (scratch / "memo.md").write_text("\n\n".join(" ".join(each.text.split()) for each in cases), "utf-8")
    result = api.verify(scratch / "memo.md", against=[scratch / f"source{suffix}"], use_model=False)
    return [[claim for claim in result["claims"] if claim["line"] == 2 * n + 1] for n in range(len(cases))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tune", action="store_true", help="measure the tuning half")
    parser.add_argument("--log", type=Path, help="write each case there, with its claims")
    given = parser.parse_args()
    half = "tuning" if given.tune else "held-out"
    errors, tables = (
        [json.loads(line) for line in (given.folder / name).read_bytes().splitlines()[not given.tune :: 2]]
        for name in ("real_errors.jsonl", "tables.jsonl")
    )
    real = list(real_errors(errors)) if given.tune else list(real_errors(errors))[1::2]
    counts, log = Counter[tuple[str, bool, str]](), []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_DATA_HOME=scratch, XDG_CONFIG_HOME=scratch)
        for suffix, source, cases in (*real, *long_reports(tables, half)):
            for case, claims in zip(cases, verified(suffix, source, cases, Path(scratch)), strict=True):
                faulted = any(
                    each["status"] in ("number_mismatch", "quote_missing", "unsupported") for each in claims
                )
                doubted = faulted or any(
                    own["outcome"] != "confirmed" for each in claims for own in each.get("figures", ())
                )
                found = {
                    "all": True,
                    "faulted": faulted,
                    "doubted": doubted,
                    "lookup": not lookup(case.text, source),
                }
                counts.update((case.group, case.true, name) for name, holds in found.items() if holds)
                log.append({**case._asdict(), **found, "claims": claims, "source": source[:20_000]})
    print(f"The {half} part{'':<15}sentences  faulted  doubted  faulted by the lookup")
    for group, true in sorted({key[:2] for key in counts}, key=lambda key: (key[0], not key[1])):
        total = counts[group, true, "all"]
        rates = "".join(
            f"{counts[group, true, name] / total:9.1%}" for name in ("faulted", "doubted", "lookup")
        )
        print(f"{group + (', true' if true else ', false'):<32}{total:>9}{rates}")
    if given.log:
        given.log.write_text("\n".join(map(json.dumps, log)), "utf-8")


if __name__ == "__main__":
    main()
