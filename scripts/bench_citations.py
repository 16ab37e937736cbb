"""Measures the code checks on a citations data folder. No model is used and no URL is requested.

Each file's odd lines (the first, the third...) are the half that the rules are tuned on, and its even lines
are partly held out. Changed numbers and the sentences about tables are made here, seeded; each half has its
own wordings. A sentence is kept if all its figures are confirmed, and caught if it is faulted or one is not.
"""

import argparse
import html
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from polyroute.checking import rulings
from polyroute.checking.claims import Claim
from polyroute.checking.proofs import Cited
from polyroute.citations.sentence import Sentence
from polyroute.settings import Sources
from polyroute.sources import views
from polyroute.sources.fetching.library import Library

CELL_WORDINGS = {
    "tuning": (
        "{label} was {value} in {year}.",
        "In {year}, {label} came to {value}.",
        "The company reported {year} {label} of {value}.",
        "For fiscal {year} the figure for {label} stood at {value}.",
    ),
    "held-out": (
        "{label} amounted to {value} for {year}.",
        "During {year} the group recorded {value} under {label}.",
        "{label} ({year}): {value}",
        "At {value}, {label} for the year {year} drew little comment.",
        "According to the filing, FY{year} {label} reached {value}.",
    ),
}
CHANGE_WORDINGS = {
    "tuning": (
        "{label} {rose} from {old} in {before} to {new} in {year}, {up} {change}%.",
        "{label} was {new} in {year}, against {old} in {before}, a change of {sign}{change}%.",
        "{label} {rose} {change}% to {new} in {year} from {old} a year earlier.",
    ),
    "held-out": (
        "Between {before} and {year}, {label} went from {old} to {new} ({sign}{change}%).",
        "At {new}, {year} {label} was {change}% {higher} than the {old} of {before}.",
        "{label} showed a {change}% {increase}, reaching {new} in {year} compared with {old} in {before}.",
        "In {year}, {label} {rose} by {change} percent, from {old} to {new}.",
    ),
}
UP = {"rose": "rose", "up": "up", "sign": "+", "higher": "higher", "increase": "increase"}
DOWN = {"rose": "fell", "up": "down", "sign": "-", "higher": "lower", "increase": "decrease"}
YEAR = re.compile(r"\b20[012]\d\b")
AMOUNT = re.compile(r"\$?\d[\d,]*(?:\.\d+)?")


class Bench:
    def __init__(self, data: Path, scratch: Path, half: str, misses: str | None) -> None:
        self.data, self.scratch, self.half, self.misses = data, scratch, half, misses
        self.library = Library(Sources(), scratch / "copies", data, lambda _: True)
        self.results: dict[str, list[bool]] = defaultdict(list)
        self.faulted = Counter[str]()
        self.rng = random.Random(1)

    def rows(self, name: str) -> list[Any]:
        lines = (self.data / f"{name}.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines[self.half == "held-out" :: 2]]

    def page(self, name: str, text: str) -> str:
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)

    def note(self, name: str, hit: bool, *details: object) -> None:
        self.results[name].append(hit)
        if not hit and self.misses is not None and self.misses in name:
            print(name, *details, sep="\n    ")

    def claim(self, name: str, text: str, page: str, quotes: Any = ()) -> None:
        """A name that ends in "kept" is of true claims; any other is of false ones."""
        claim = rulings.checked(Claim("c", text, page, tuple(quotes)), self.library.open(page)[1])
        hit = (claim.status == "unjudged" and claim.is_confirmed) == name.endswith("kept")
        self.note(name, hit, text, claim.reason, claim.sentences, page)
        self.faulted[name] += claim.status != "unjudged"


def with_changed_digit(text: str, rng: random.Random) -> str:
    number = rng.choice(list(re.finditer(r"\d+(?:[.,]\d+)*", text)))
    place = rng.choice([index for index in range(*number.span()) if text[index].isdigit()])
    digits = "123456789" if place == number.start() else "0123456789"
    return text[:place] + rng.choice(digits.replace(text[place], "")) + text[place + 1 :]


def quotes(bench: Bench) -> None:
    for row in bench.rows("quotes"):
        found = bool(bench.library.open(row["page"])[1].find(row["quote"]))
        name = "real quotes found" if row["present"] else "altered quotes refused"
        bench.note(name, found == row["present"], row)
        if row["kind"] == "body_sentence":
            bench.claim("no quote: real sentences kept", row["quote"], row["page"])
        elif row["kind"] == "negation_changed":
            bench.claim("no quote: reversed sentences caught", row["quote"], row["page"])


def claims(bench: Bench) -> None:
    for file, name in (("claims", "WiCE"), ("claims_llm", "ExpertQA")):
        for row in bench.rows(file):
            if row["label"] != "supported" or not re.search(r"\d", row["claim"]):
                continue
            page = bench.page(f"{row['id']}.txt", row["source_text"])
            changed = [with_changed_digit(row["claim"], bench.rng) for _ in range(10)]
            for quoted in dict.fromkeys((tuple(row["quotes"]), ())):
                lead = name if quoted else f"{name}, no quote"
                bench.claim(f"{lead}: supported with numbers kept", row["claim"], page, quoted)
                for text in changed:
                    bench.claim(f"{lead}: changed numbers caught", text, page, quoted)


def scales(bench: Bench) -> None:
    names = {"right": "right scale kept", "wrong_scale": "wrong scale caught"}
    for row in bench.rows("scaled_numbers"):
        page = bench.page(f"{row['id']}.txt", row["source_text"])
        for key, name in {**names, "wrong_value": "wrong scaled value caught"}.items():
            bench.claim(name, f"It was {row[key]}.", page, row["quotes"])


def yearly_rows(table: list[list[str]]) -> Iterator[tuple[list[str], dict[int, str]]]:
    """The rows under a header that gives each year one column, with their plain amounts by year."""
    columns: dict[int, int] = {}
    labels = [row[0].strip().lower() for row in table]
    for row, label in zip(table, labels, strict=True):
        years = [(int(year), n) for n, cell in enumerate(row[1:], 1) for year in YEAR.findall(cell)]
        if years:
            is_plain = len(dict(years)) == len({n for _, n in years}) == len(years)
            columns = dict(years) if is_plain else {}
        elif label and labels.count(label) == 1 and not YEAR.search(label):
            cells = {year: row[n].replace(" ", "") for year, n in columns.items()}
            cells = {year: cell for year, cell in cells.items() if AMOUNT.fullmatch(cell) and value(cell)}
            if len(set(map(value, cells.values()))) == len(cells) > 1:
                yield row, cells


def value(cell: str) -> float:
    return float(re.sub("[$,]", "", cell))


def as_html(row: Any) -> str:
    cells = ("".join(f"<td>{html.escape(cell)}</td>" for cell in line) for line in row["table"])
    paragraphs = "".join(f"<p>{html.escape(text)}</p>" for text in row["paragraphs"])
    return f"<meta charset=utf-8>{paragraphs}<table><tr>{'</tr><tr>'.join(cells)}</tr></table>"


def tables(bench: Bench) -> None:
    for number, row in enumerate(bench.rows("tables")):
        page = bench.page(f"table{number}.html", as_html(row))
        found = list(yearly_rows(row["table"]))
        for line, cells in bench.rng.sample(found, min(len(found), 3)):
            others = [each for other, each in found if other is not line]
            for name, text in sentences_about(bench, line[0].strip(" :"), cells, others):
                bench.claim(f"table: {name}", text, page, [" | ".join(line)])
                bench.claim(f"table, no quote: {name}", text, page)
    for number, row in enumerate(bench.rows("tables")):
        formulas(bench, row["derivations"], bench.page(f"table{number}.html", as_html(row)))


def sentences_about(
    bench: Bench, label: str, cells: dict[int, str], others: list[dict[int, str]]
) -> Iterator[tuple[str, str]]:
    """The amounts have no currency sign, since with one a sentence would also have to give the scale."""
    rng = bench.rng
    year, wrong_year = rng.sample(sorted(cells), 2)
    cell = rng.choice(CELL_WORDINGS[bench.half])
    wrong_rows = [each[year] for each in others if year in each and value(each[year]) != value(cells[year])]
    amounts = {"cell kept": cells[year], "wrong year's cell caught": cells[wrong_year]}
    amounts |= {"wrong row's cell caught": rng.choice(wrong_rows)} if wrong_rows else {}
    for name, amount in amounts.items():
        yield name, cell.format(label=label, year=year, value=amount.lstrip("$"))
    before, year = sorted(cells)[-2:]
    if year != before + 1:
        return
    old, new = cells[before].lstrip("$"), cells[year].lstrip("$")
    change, digits = abs(value(new) / value(old) - 1) * 100, rng.choice((0, 1, 1, 2))
    wrong = change + rng.choice((-1, 1) if change > 10 else (1,)) * rng.uniform(1.5, 9)
    wording = rng.choice(CHANGE_WORDINGS[bench.half])
    parts = {"label": label, "year": year, "before": before, "old": old, "new": new}
    right_way, wrong_way = (UP, DOWN) if value(new) > value(old) else (DOWN, UP)
    for name, percent, way in (
        ("right percentage change kept", change, right_way),
        ("wrong percentage change caught", wrong, right_way),
        ("change in the wrong direction caught", change, wrong_way),
    ):
        yield name, wording.format(**parts, **way, change=f"{percent:.{digits}f}")


def formulas(bench: Bench, derivations: list[Any], page: str) -> None:
    index = bench.library.open(page)[1]
    checker, cited = rulings.Checker(lambda _: index), [Cited(page, units=range(len(index.units)))]
    for each in derivations:
        scale = {"percent": "%", "": ""}.get(each["scale"], f" {each['scale']}")
        right = f"{each['answer']:,}"
        for name, result in (("right result kept", right), ("changed result caught", None)):
            text = f"The result is {result or with_changed_digit(right, bench.rng)}{scale}."
            ruling = checker.check(Sentence("c", text, formulas=[each["formula"]]), cited)
            bench.note(
                f"formulas: {name}",
                ruling.is_confirmed == bool(result),
                text,
                each["formula"],
                ruling.objection,
            )
            bench.faulted[f"formulas: {name}"] += ruling.is_refuted


def accuracy(bench: Bench) -> None:
    for part in (quotes, claims, scales, tables):
        bench.rng.seed(1)
        part(bench)
    print(f"The {bench.half} half")
    for name, hits in sorted(bench.results.items(), key=lambda item: item[0].rpartition(":")[0]):
        print(
            f"{name:<58}{sum(hits):>4} of {len(hits):<5}{sum(hits) / len(hits):7.1%}; "
            f"{bench.faulted[name]:>4} faulted"
        )


def verified(scratch: Path, claims: list[dict[str, Any]]) -> float:
    """CPU seconds of `polyroute verify` on these claims."""
    random.Random(1).shuffle(claims)
    (scratch / "claims.jsonl").write_text("\n".join(map(json.dumps, claims)), encoding="utf-8")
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
    began = sum(os.times()[2:4])
    done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    if len(json.loads(done.stdout)["claims"]) != len(claims):
        sys.exit(done.stderr.decode())
    return sum(os.times()[2:4]) - began


def real_pages(bench: Bench, size: int, quoted: bool) -> float:
    """Ten claims for each page."""
    originals = sorted((bench.data / "pages").glob("*.html"))
    longest = [sorted(bench.library.open(str(each))[1].units, key=len)[-10:] for each in originals]
    claims = []
    for number in range(size // 10):
        (bench.scratch / f"{number}.html").write_bytes(originals[number % len(originals)].read_bytes())
        for text in longest[number % len(originals)]:
            claims.append({"text": text, "url": f"{number}.html", "quotes": [text] * quoted})
    return verified(bench.scratch, claims)


def one_source(bench: Bench, size: int, quoted: bool) -> float:
    """A sentence of the source for each claim."""
    goods = ("bikes", "vans", "helmets", "pumps", "lamps", "locks", "tyres")
    lines = [f"Depot D{n} sold {n * 37 + 11:,} {goods[n % 7]} in {2000 + n % 25}." for n in range(size)]
    page = bench.page(f"one{size}.txt", "\n".join(lines))
    return verified(bench.scratch, [{"text": text, "url": page, "quotes": [text] * quoted} for text in lines])


def many_numbers(bench: Bench, size: int, lacking: bool) -> float:
    """One sentence of distinct numbers, all of which the source has, or lacks."""
    text, source = (
        f"The counts were {', '.join(str(n * 7 + start) for n in range(size))} and no more."
        for start in (10_000, 10_000 + lacking)
    )
    claim, began = Claim("c", text, bench.page(f"many{size}{lacking}.txt", source)), time.process_time()
    rulings.checked(claim, bench.library.open(claim.url)[1])
    return time.process_time() - began


def long_line(bench: Bench, size: int) -> float:
    """A match at the end of one line without a full stop."""
    page = bench.page(
        f"line{size}.txt", "the tide came in and went out " * size + "and Acme sold 96,131 bikes"
    )
    began = time.process_time()
    index = bench.library.open(page)[1]
    found = "96,131 bikes" in views.cut_to(index.page, views.best(index, "Acme bikes", 6000))[0]
    print("" if found else "(the match was missed) ", end="")
    return time.process_time() - began


def growth(bench: Bench) -> None:
    cases: dict[str, tuple[int, Callable[[int], float]]] = {
        "claims with quotes, ten a page": (1000, lambda size: real_pages(bench, size, True)),
        "claims without quotes, ten a page": (1000, lambda size: real_pages(bench, size, False)),
        "claims with quotes, one source": (1000, lambda size: one_source(bench, size, True)),
        "claims without quotes, one source": (1000, lambda size: one_source(bench, size, False)),
        "numbers in one sentence, all found": (2000, lambda size: many_numbers(bench, size, False)),
        "numbers in one sentence, none found": (2000, lambda size: many_numbers(bench, size, True)),
        "phrases in one line": (10_000, lambda size: long_line(bench, size)),
    }
    print("CPU seconds; ten times the input should take at most twelve times as long")
    for name, (size, run) in cases.items():
        small, large = run(size), run(size * 10)
        print(
            f"{size:,} {name}: {small:.2f}; ten times that: {large:.2f} ({large / small:.1f} times)",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("accuracy", "growth"))
    parser.add_argument(
        "--tune", nargs="?", const="-", metavar="NAME", help="list NAME's misses in the tuning half"
    )
    given = parser.parse_args()
    if not (given.folder / "quotes.jsonl").is_file():
        parser.error(f"{given.folder} has no quotes.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            given.folder.resolve(), Path(scratch), "held-out" if given.tune is None else "tuning", given.tune
        )
        if given.only != "growth":
            accuracy(bench)
        if given.only != "accuracy" and given.tune is None:
            growth(bench)


if __name__ == "__main__":
    main()
