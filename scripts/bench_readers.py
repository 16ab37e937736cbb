"""Measures the readers' speed, growth and memory, in CPU seconds.

    python scripts/bench_readers.py [--pdf LONG.pdf] [--skip-large]

`--pdf` takes a real PDF, such as that of Debian's developers-reference package. It is repeated to 200 pages,
and read both here and with pypdf, the first release's reader, which must be installed for that. Words count
as run together if poppler's `pdftotext` has no such word, but has its two halves side by side.
"""

import argparse
import contextlib
import gc
import importlib
import io
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import pypdfium2

from polyroute.formats.files import MB
from polyroute.settings import Sources
from polyroute.sources import reading
from polyroute.sources.page import Unreadable
from polyroute.sources.readers import as_markdown, as_page
from polyroute.sources.reading import Wanted

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import documents


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    began = time.process_time()
    with contextlib.suppress(Unreadable):
        work()
    return time.process_time() - began


def in_turns(*works: Callable[[], object]) -> list[float]:
    """The median of five runs of each. They take turns, so that a busy machine slows them alike."""
    return [
        median(taken) for taken in zip(*([seconds(work) for work in works] for _ in range(5)), strict=True)
    ]


def sentence(n: int) -> str:
    return f"Depot {n * 7} sold {n * 13 % 997} vans to the harbour trust in the spring."


def rows(count: int) -> list[list[object]]:
    return [["Depot", 2023, 2024], *([f"Town {n}", n * 3, n * 1.5] for n in range(count))]


def html_table(count: int) -> bytes:
    return ("<table>" + "".join("<tr>" + "".join(f"<td>{c}" for c in row) for row in rows(count))).encode()


GROWING: dict[str, tuple[str, int, Callable[[int], bytes]]] = {
    "PDF pages": (
        "pdf",
        100,
        lambda n: documents.pdf(*([sentence(p * 40 + i) for i in range(40)] for p in range(n))),
    ),
    "Word paragraphs": ("docx", 2000, lambda n: documents.word(*map(sentence, range(n)))),
    "Word rows": ("docx", 1000, lambda n: documents.word(rows(n))),
    "Excel rows": ("xlsx", 5000, lambda n: documents.workbook({"Vans": rows(n)})),
    "slides": ("pptx", 100, lambda n: documents.slides(*[{"title": "Vans", "table": rows(9)}] * n)),
    "EPUB chapters": ("epub", 100, lambda n: documents.epub(*[f"<p>{sentence(1)}</p>" * 50] * n)),
    "CSV rows": ("csv", 20_000, lambda n: "\n".join(",".join(map(str, row)) for row in rows(n)).encode()),
    "JSON records": (
        "json",
        10_000,
        lambda n: b"[" + b",".join([b'{"town": "York", "vans": 12}'] * n) + b"]",
    ),
    "HTML rows": ("html", 3000, html_table),
    "HTML lists, each 1,000 deep": ("html", 8, lambda n: (b"<ul><li>a" * 1000 + b"</ul>" * 1000) * n),
    "HTML divs, each 1,000 deep": ("html", 8, lambda n: (b"<div>a" * 1000 + b"</div>" * 1000) * n),
    "levels of <ul>, refused": ("html", 30_000, lambda n: b"<ul><li>a" * n),
    "levels of <div>, refused": ("html", 54_000, lambda n: b"<div>" * n),
}


def growth(folder: Path) -> None:
    def report(name: str, size: int, work: Callable[[int], Callable[[], object]]) -> None:
        small, large = in_turns(work(size), work(size * 10))
        print(f"{size:,} {name}: {small:.3f} s; ten times as many: {large:.3f} s ({large / small:.1f} times)")

    def query(words: int) -> Callable[[], object]:
        (path := folder / f"{words}.txt").write_text("word " * words + "the zebra count was 96,131")
        assert "96,131" in reading.read(str(path), Wanted(query="zebra count"), Sources()).text
        return partial(reading.read, str(path), Wanted(query="zebra count"), Sources())

    for name, (suffix, size, build) in GROWING.items():
        report(name, size, lambda n: partial(as_page, build(n), "", f"a.{suffix}"))  # noqa: B023
    report("PDF pages as Markdown", 100, lambda n: partial(as_markdown, GROWING["PDF pages"][2](n)))
    report("words in one line, with --query", 20_000, query)


def against_pypdf(path: Path, folder: Path) -> None:
    source, long = pypdfium2.PdfDocument(path), pypdfium2.PdfDocument.new()
    while len(long) < 200:
        long.import_pages(source, list(range(min(len(source), 200 - len(long)))))
    long.save(copy := folder / "long.pdf")
    data, pypdf = copy.read_bytes(), importlib.import_module("pypdf")
    readers: dict[str, Callable[[], str]] = {
        "pypdf": lambda: "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages),
        "polyroute": lambda: as_page(data).text,
    }
    words = re.findall(r"[^\W\d]+", subprocess.check_output(["pdftotext", copy, "-"], text=True))
    joined = {a + b for a, b in pairwise(words) if len(a + b) > 3} - set(words)
    taken = dict(zip(readers, in_turns(*readers.values()), strict=True))
    for name, read in readers.items():
        together = sum(word in joined for word in re.findall(r"[^\W\d]+", read()))
        print(f"200 pages with {name}: {taken[name]:.2f} s, {together} words run together")
    print(f"{taken['pypdf'] / taken['polyroute']:.1f} times as fast (target: 8, with under 20 run together)")


def large_workbook(path: Path) -> None:
    chance, count, sheet = random.Random(1), 0, "xl/worksheets/sheet1.xml"
    small = zipfile.ZipFile(io.BytesIO(documents.workbook({"Vans": [[(1, "#,##0.00")]]})))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name in set(small.namelist()) - {sheet}:
            book.writestr(name, small.read(name))
        with book.open(sheet, "w") as stream:
            stream.write(small.read(sheet).partition(b"<row")[0])
            while count % 1000 or path.stat().st_size < 20 * MB:
                count += 1
                cells = "".join(
                    f'<c r="{c}{count}" s="{int(c < "C")}"><v>{chance.randrange(10**6)}</v></c>'
                    for c in "ABCDEFGHIJ"
                )
                stream.write(f'<row r="{count}">{cells}</row>'.encode())
            stream.write(b"</sheetData></worksheet>")
    print(f"a 20 MB workbook of {count:,} rows: {cost_of_reading(path)} (target: under 600 MB)")


LARGE = {
    "html": ("<table>", "<tr><td>Town {}</td><td>{}</td><td>{}</td><td>{}.5</td></tr>\n", "</table>"),
    "csv": ("Depot,Crates,Vans,Rate\n", "Town {},{},{},{}.5\n", ""),
    "json": ("[", '{{"town": "Town {}", "crates": {}, "vans": {}}},', "{}]"),
    "txt": ("", "Depot {} sold {} vans to the harbour’s trust in the spring.\n", ""),
}


def large_texts(folder: Path) -> None:
    chance = random.Random(1)
    for suffix, (start, row, end) in LARGE.items():
        with (path := folder / f"large.{suffix}").open("wb") as stream:
            stream.write(start.encode())
            count = 0
            while stream.tell() < 24 * MB:
                count += 1
                stream.write(row.format(count, *map(chance.randrange, (10**5, 999, 99))).encode())
            stream.write(end.encode())
        print(f"24 MB of {suffix} in {count:,} rows: {cost_of_reading(path)} (target: under 600 MB)")


def cost_of_reading(path: Path) -> str:
    child = subprocess.Popen([sys.executable, "-m", "polyroute", "read", path], stdout=subprocess.DEVNULL)
    _, child.returncode, used = os.wait4(child.pid, 0)
    assert child.returncode == 0
    return f"{used.ru_utime:.0f} s, {used.ru_maxrss / (MB if sys.platform == 'darwin' else 1024):.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdf", type=Path)
    parser.add_argument("--skip-large", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if not arguments.skip_large:  # first, since a child's peak counts from this process's size
            large_texts(Path(name))
            large_workbook(Path(name, "large.xlsx"))
        if arguments.pdf:
            against_pypdf(arguments.pdf, Path(name))
        growth(Path(name))
    bomb = documents.zipped({"word/document.xml": bytes(200 * MB)})
    print(f"a {len(bomb) // 1024} KB zip of 200 MB is refused in {seconds(partial(as_page, bomb)):.3f} s")


if __name__ == "__main__":
    main()
