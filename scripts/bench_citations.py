"""Measures the code checks on a citations data folder: python scripts/bench_citations.py FOLDER

No model is used and no URL is requested. Changed numbers and reversed claims are made here, seeded.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import psutil

from polyroute.evidence.check import Claim, check
from polyroute.evidence.fetching.library import Library
from polyroute.settings import Sources


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def show(name: str, results: Iterable[bool], target: str = "") -> None:
    hits = list(results)
    print(f"{name:<46}{sum(hits):>4} of {len(hits):<5}{sum(hits) / len(hits):7.1%}  {target}")


def with_changed_digit(text: str, rng: random.Random) -> str:
    number = rng.choice(list(re.finditer(r"\d+(?:[.,]\d+)*", text)))
    place = rng.choice([index for index in range(*number.span()) if text[index].isdigit()])
    digits = "123456789" if place == number.start() else "0123456789"
    return text[:place] + rng.choice(digits.replace(text[place], "")) + text[place + 1 :]


def accuracy(data: Path, scratch: Path) -> None:
    library = Library(Sources(), scratch / "copies", data, lambda _: True)

    def status(row: Any, text: str) -> str:
        page = scratch / f"{row['id']}.txt"
        page.write_text(row["source_text"], encoding="utf-8")
        return check(Claim("c", text, str(page), tuple(row["quotes"])), library).status

    quotes = [
        (row, bool(library.open(row["page"])[1].find(row["quote"]))) for row in rows(data / "quotes.jsonl")
    ]
    show("real quotes found", (found for row, found in quotes if row["present"]), "at least 99%")
    show("altered quotes accepted", (found for row, found in quotes if not row["present"]), "none")

    for kind, name in (
        ("body_sentence", "real sentences kept"),
        ("negation_changed", "reversed sentences caught"),
    ):
        stated = (Claim("c", row["quote"], row["page"]) for row, _ in quotes if row["kind"] == kind)
        kept = (check(claim, library).status == "unjudged" for claim in stated)
        show(f"no quotes: {name}", (each == (kind == "body_sentence") for each in kept))

    for name, targets in (("claims", ("at least 90%", "at least 92%")), ("claims_llm", ("", ""))):
        supported = [row for row in rows(data / f"{name}.jsonl") if row["label"] == "supported"]
        numeric = [row for row in supported if re.search(r"\d", row["claim"])]
        rng = random.Random(1)
        changed = [(row, with_changed_digit(row["claim"], rng)) for row in numeric for _ in range(10)]
        if name == "claims":
            unquoted = (status({**row, "quotes": []}, row["claim"]) == "unjudged" for row in numeric)
            show("no quotes: supported with numbers, kept", unquoted)
        kept = (status(row, row["claim"]) == "unjudged" for row in numeric)
        show(f"{name}: supported with numbers, kept", kept, targets[0])
        show(f"{name}: changed numbers caught", (status(*pair) != "unjudged" for pair in changed), targets[1])
        show(
            f"{name}: supported, taken for reversed",
            (status(r, r["claim"]) == "unsupported" for r in supported),
        )

    scaled = rows(data / "scaled_numbers.jsonl")
    for key, name, target in (
        ("right", "right scales kept", "at least 93%"),
        ("wrong_scale", "wrong scales caught", "at least 93%"),
        ("wrong_value", "wrong scaled values caught", ""),
    ):
        kept = (status(row, f"It was {row[key]}.") == "unjudged" for row in scaled)
        show(name, (each == (key == "right") for each in kept), target)


def speed(data: Path, scratch: Path, pages: int) -> tuple[float, float]:
    """Seconds and peak MB of `polyroute verify` on ten claims for each of `pages` real pages."""
    originals = sorted((data / "pages").glob("*.html"))
    library = Library(Sources(), scratch / "copies", data, lambda _: True)
    lines = []
    for number in range(pages):
        original = originals[number % len(originals)]
        (scratch / f"{number}.html").write_bytes(original.read_bytes())
        for sentence in sorted(library.open(str(original))[1].units, key=len)[-10:]:
            lines.append(json.dumps({"text": sentence, "url": f"{number}.html", "quotes": [sentence]}))
    random.Random(1).shuffle(lines)
    (scratch / "claims.jsonl").write_text("\n".join(lines), encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "polyroute",
        "verify",
        "--no-model",
        "--json",
        "--claims",
        "claims.jsonl",
    ]
    began, peak = time.monotonic(), 0
    with (scratch / "out.json").open("wb") as out:
        child = psutil.Popen(command, cwd=scratch, stdout=out, stderr=subprocess.DEVNULL)
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.02)
    seconds = time.monotonic() - began
    checked = json.loads((scratch / "out.json").read_bytes())["claims"]
    passed = sum(claim["status"] == "unjudged" for claim in checked)
    print(f"{len(checked):,} claims ({passed:,} pass), {pages:,} pages: {seconds:.1f} s, {peak / 1e6:.0f} MB")
    return seconds, peak


def main() -> None:
    if len(sys.argv) != 2 or not Path(sys.argv[1], "quotes.jsonl").is_file():
        sys.exit(__doc__)
    data = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(data, Path(scratch))
        small, large = (speed(data, Path(scratch), pages)[0] for pages in (100, 1000))
    print(f"ten times the input took {large / small:.1f} times as long (target: at most 12)")


if __name__ == "__main__":
    main()
