"""Measures `verify --no-model`: python scripts/bench_verify.py [--data FOLDER] [--against PROGRAM] [PART]...

The parts are `faults`, `reports` (it needs the citations data folder), `speed`, `folder`, `growth` and
`stopping`.
Every link leads to a server of its own on loopback.
Each run has a scratch home and at most 2 GB; times are CPU seconds.
"""

import argparse
import json
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from polyroute.citations.document import read
from polyroute.verify.result import FAULTS

SAMPLES = Path(__file__).parents[1] / "tests" / "data" / "verify"
PROGRAM = str(Path(sys.executable).with_name("polyroute"))
_MEMORY = 2_000_000_000
_LINK = "[bikes](URL/0)"
# Each gives about 30 KB for n = 10,000.
SHAPES: dict[str, Callable[[int], str]] = {
    "a sentence of distinct numbers": lambda n: f"It sold {' '.join(map(str, range(n * 2 // 3)))} {_LINK}.",
    "sentences of 500 numbers": lambda n: "\n\n".join(
        f"It sold {' '.join(map(str, range(k, k + 500)))} {_LINK}." for k in range(0, n // 2, 500)
    ),
    "a sentence of links": lambda n: "It sold " + " ".join(f"[a bike](URL/0#{k})" for k in range(n // 12)),
    "sentences of 100 links": lambda n: "".join(
        "It sold 7 " + " ".join(f"[bikes](URL/{k})" for k in range(100)) + ". " for _ in range(n // 1000)
    ),
    "a sentence of marks": lambda n: "It sold" + "[1]" * n + "\n\n[1] URL/0",
    "a paragraph that one mark covers": lambda n: "It sold 7 bikes. " * (n // 6) + "[1]\n\n[1] URL/0",
    "bare marks": lambda n: "It sold bikes.1 " * (n // 6) + "\n\nWorks cited\n\n1. URL/0",
    "authors": lambda n: (
        "".join(f"It grew (Lee, {1500 + k % 500}). " for k in range(n // 20))
        + "\n\n## References\n\n"
        + "\n".join(f"Lee, T. ({1500 + k % 500}). A. URL/0" for k in range(n // 40))
    ),
    "quotations": lambda n: f"She said “we sold all of the bikes” ({_LINK}). " * (n // 16),
    "a list that deepens": lambda n: "\n".join(" " * 2 * k + "- a" for k in range(int((3 * n) ** 0.5))),
    "lists 45 deep": lambda n: ("- " * 45 + "a\n") * (n // 30),
    "quoted blocks": lambda n: "> # a\nb\n" * (n // 3),
    "a wide table": lambda n: "|a" * (n // 2) + "\n" + "|-" * (n // 2) + "\n" + "|b" * (n // 2),
    "tables with short rows": lambda n: (
        ("|a" * 200 + "\n" + "|-" * 200 + "\n" + "b\n" * 200 + "\n") * (n // 400)
    ),
    "many short lists": lambda n: "It grew (Lee, 2020) [9].\n\n1. Wu, T. 2020. URL/0\n\n" * (n // 20),
    "source lines": lambda n: "It grew.\n\n" + "Source: URL/0\n\n" * (n // 10),
    "link definitions": lambda n: "It grew.\n\n" + "".join(f"[a{k}]: URL/0\n" for k in range(n // 10)),
    "footnotes": lambda n: "".join(f"It grew.[^{k}]\n\n[^{k}]: URL/0\n\n" for k in range(n // 15)),
    **{
        f"repeated {piece!r}": (lambda n, piece=piece: "It grew " + piece * (3 * n // len(piece)))
        for piece in (
            *(
                "[",
                "[a](",
                "![",
                "*a ",
                "_a*",
                "`a``",
                "<a ",
                "<!--",
                "&a",
                "<sup>",
                "(",
                "“a ",
                "'a ",
                " ",
                "\\",
            ),
            *(
                "1,",
                "1.",
                "a.",
                "http://",
                "[^",
                "Lee (2020) ",
                "²",
                "a\n",
                "a\n\n",
                "[1] a\n",
                "\n- a",
                "\n# a",
            ),
        )
    },
}


class Measured(NamedTuple):
    seconds: float
    result: Any


def _facts(page: int, count: int) -> list[str]:
    """Sentences whose words are as unevenly common as those of real text."""
    chance = random.Random(page)

    def word() -> str:
        rank = int(3000 ** chance.random())
        return "".join("bcdfghklmnprstvz"[rank >> shift & 15] + "aeiou"[rank % 5] for shift in (0, 4, 8))

    return [
        f"The {word()} {word()} of {word()} had {chance.randrange(100, 90_000):,} {word()} in its {word()}"
        for _ in range(count)
    ]


class _Pages(BaseHTTPRequestHandler):
    """`/7` has 100 sentences, and `/7/2000` has 2,000."""

    def do_GET(self) -> None:
        if "never" in self.path:
            self.rfile.read(1)  # until the client hangs up
            return
        page, count = [*map(int, re.findall(r"\d+", self.path)), 100][:2]
        body = "".join(f"<p>{fact}.</p>" for fact in _facts(page, count)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def _started(
    document: str | Path, url: str, program: str, *options: str
) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryDirectory() as home:
        settings = Path(home, ".config", "polyroute", "config.yaml")
        settings.parent.mkdir(parents=True)
        settings.write_text("sources: {allow_private_hosts: true, allow_domains: [127.0.0.1]}")
        path = document if isinstance(document, Path) else Path(home, "d.md")
        if isinstance(document, str):
            path.write_text(document.replace("URL/", f"{url}/"), "utf-8")
        process = subprocess.Popen(
            [program, "verify", str(path), "--no-model", "--json", *options],
            env={"HOME": home, "XDG_CONFIG_HOME": f"{home}/.config", "PATH": home, "MALLOC_ARENA_MAX": "2"},
            cwd=home,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY)),
        )
        try:
            yield process
        finally:
            process.kill()


def measure(document: str | Path, url: str, program: str = PROGRAM, *options: str) -> Measured:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with _started(document, url, program, *options) as process:
        output, errors = process.communicate(timeout=300)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert output, errors.decode()
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Measured(seconds, json.loads(output))


def faults(url: str, given: argparse.Namespace) -> None:
    for folder in sorted(SAMPLES.iterdir()):
        planted = [line.split("\t")[1] for line in (folder / "faults.tsv").read_text("utf-8").splitlines()]
        for program in filter(None, [PROGRAM, given.against]):
            claims = measure(folder / "report.md", url, program).result["claims"]
            flagged = {claim["text"] for claim in claims if claim["status"] in FAULTS}
            figures = ((claim["text"], own) for claim in claims for own in claim.get("figures", ()))
            unconfirmed = {text for text, own in figures if own["outcome"] != "confirmed"} - flagged
            true = {claim["text"] for claim in claims if not any(each in claim["text"] for each in planted)}
            print(
                f"{folder.name}, {program}: {len(flagged - true)} of {len(planted)} faults caught, "
                f"{len(flagged & true)} false alarms in {len(true)} true sentences; "
                f"unconfirmed: {len(unconfirmed - true)} false and {len(unconfirmed & true)} true"
            )


def reports(url: str, given: argparse.Namespace) -> None:
    """A plain count of each report's marks and entries, against what was resolved."""
    for line in (given.data / "reports.jsonl").read_text("utf-8").splitlines():
        text = re.sub(r"(?m)^\[(\d+)\] https?://\S+", r"[\1] URL/\1", json.loads(line)["report"])
        text = re.sub(r"https?://[^\s)]+", "URL/999", text)
        entries = set(re.findall(r"(?m)^\[(\d+)\] URL", text))
        body = text[: text.rindex("[1] URL/")]
        marks = [each for each in re.findall(r"\[(\d+)\]", body) if each in entries]
        sentences = read(text.replace("URL/", f"{url}/")).sentences
        resolved = [each.rpartition("/")[2] for sentence in sentences for each in sentence.urls]
        resolved = [each for each in resolved if each != "999"]
        unresolved = [each.text for each in sentences if each.lost or re.search(r"\[\d+\]", each.text)]
        counts = measure(text, url).result["counts"]
        print(
            f"{len(marks)} marks, {len(resolved)} resolved, in the same order: {marks == resolved}; "
            f"sentences with a mark left over: {len(unresolved)}; {counts}"
        )


def _cited(sentences: int, pages: int, *, reworded: bool = True) -> str:
    size = max(sentences // pages, 100)
    facts = [_facts(page, size) for page in range(pages)]
    said = []
    for number in range(sentences):
        page, fact = number % pages, facts[number % pages][number // pages]
        fact = fact.replace(" had ", " counted ") if reworded else fact
        said.append(f"{fact} ([source](URL/{page}/{size}))." + (" " if (number + 1) % 5 else "\n\n"))
    return "".join(said)


def speed(url: str, given: argparse.Namespace) -> None:
    """The least of several runs, which the programs take by turns."""
    programs = list(filter(None, [PROGRAM, given.against]))
    for pages, reworded in ((100, False), (100, True), (1, True)):
        document = _cited(1000, pages, reworded=reworded)
        rounds = [[measure(document, url, each).seconds for each in programs] for _ in range(5)]
        least = list(map(min, zip(*rounds, strict=True)))
        print(f"1,000 {'reworded' if reworded else 'copied'} sentences over {pages} page(s):")
        for program, seconds in zip(programs, least, strict=True):
            print(f"  {program}: {seconds:.2f} s")
        if reworded:
            tenfold = measure(_cited(10_000, pages * 10 if pages > 1 else 1), url).seconds
            print(f"  ten times the sentences and sources: {tenfold:.2f} s, {tenfold / least[0]:.1f} times")


def folder(url: str, given: argparse.Namespace) -> None:
    """Files of 20 sentences under `--source`, and a memo with one sentence of each."""
    for count in (20, 200):
        with tempfile.TemporaryDirectory() as sources:
            facts = [_facts(number, 20) for number in range(count)]
            for number, own in enumerate(facts):
                Path(sources, f"{number}.txt").write_text(".\n".join(own), "utf-8")
            memo = "".join(f"{own[7]}.\n\n" for own in facts)
            seconds, result = measure(memo, url, PROGRAM, "--source", sources)
        print(f"{count} files and sentences: {seconds:.2f} s; {result['counts']}")


def growth(url: str, given: argparse.Namespace) -> None:
    for name, shape in SHAPES.items():
        if given.only in name:
            small, large = (
                measure(shape(n), url, PROGRAM, "--report", "r.html") for n in (given.n, given.n * 10)
            )
            refusal = large.result["error"] or ""
            holds = large.seconds <= 12 * small.seconds or (refusal and large.seconds < 2)
            print(
                f"{'ok  ' if holds else 'SLOW'} {name}: {small.seconds:.2f} s, then {large.seconds:.2f} s",
                refusal.partition(": ")[2],
                flush=True,
            )


def stopping(url: str, given: argparse.Namespace) -> None:
    """Wall seconds from a signal to the end, while pages never answer and while a long text is read."""
    silent = " ".join(f"It grew (URL/never/{page})." for page in range(6))
    for name, document in (("silent pages", silent), ("a long text", "It grew [a](" * 300_000)):
        for number in (signal.SIGINT, signal.SIGTERM):
            with _started(document, url, PROGRAM) as process:
                time.sleep(4)
                start = time.monotonic()
                process.send_signal(number)
                process.communicate()
            print(f"{name}, {number.name}: {time.monotonic() - start:.2f} s, exit {process.returncode}")


def main() -> None:
    parts = {each.__name__: each for each in (faults, reports, speed, folder, growth, stopping)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--data", type=Path, help="the citations data folder")
    parser.add_argument("--against", help="another polyroute program to compare with")
    parser.add_argument("--only", default="", help="the shapes whose name has this")
    parser.add_argument("-n", type=int, default=10_000, help="the smaller size of each shape")
    given = parser.parse_args()
    with _Server(("127.0.0.1", 0), _Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in given.parts or [each for each in parts if each != "reports" or given.data]:
            parts[name](f"http://127.0.0.1:{server.server_port}", given)
        server.shutdown()


if __name__ == "__main__":
    main()
