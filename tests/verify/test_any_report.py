"""One report gives the same verdicts, however it cites and whatever file it comes in."""

import re
from itertools import cycle, product

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from support import documents
from support.machine import DATA

SAMPLE = DATA / "verify" / "transit"
BODY, _, _LISTED = (SAMPLE / "report.md").read_text("utf-8").partition("## Sources")
BODY = BODY.translate(str.maketrans("“”", '""'))  # the PDFs are in Latin-1
SOURCES = re.findall(r"\[(.*)\]\((.*)\)", _LISTED)
AUTHORS = ["Varga", "Okafor", "Lindqvist", "Moreau", "Adeyemi", "Santos"]

# A mark in a sentence, the same after its full stop, the list's title, and an entry.
STYLES = {
    "numbered": (" [{n}]", "", "## Sources", "{n}. {title}, {url}"),
    "links": (" ([{author}]({url}))", "", "", ""),
    "footnotes": ("", "[^{n}]", "", "[^{n}]: {title}, {url}"),
    "gemini": ("", "{n}", "#### Works cited", "{n}. {title}, accessed May 5, 2026, {url}"),
    "cite": (" [cite: {n}]", "", "## Kaynaklar", "{n}. {title}, {url}"),
    "dagger": ("[{n}†source]", "", "Citations:", "[{n}] {url}"),
    "raised": ("", "<sup>{n}</sup>", "## Notes", "{n}. {title}, {url}"),
    "author-year": (" ({author}, 202{n})", "", "## References", "{author}, A. (202{n}). {title}. {url}"),
    "table": (" [{n}]", "", "| No. | Title | Link |\n|---|---|---|", "| {n} | {title} | {url} |"),
}


def written(style, base):
    inside, after, title, entry = STYLES[style]
    values = [
        {"n": n, "title": name, "url": f"{base}/{file}", "author": AUTHORS[n - 1]}
        for n, (name, file) in enumerate(SOURCES, start=1)
    ]

    def mark(found):
        own, stop = values[int(found[1]) - 1], found[2]
        if style == "gemini" and not stop:  # it has a column for these
            return f" | {own['n']}"
        return inside.format(**own) + stop + after.format(**own)

    body = BODY
    if style == "gemini":
        body = re.sub(r"(?m)^(\| (?:District|Item)[^|]*\|)(.*\n)", r"\1 Source |\2|---", body)
    gap = "\n" if style == "table" else "\n\n"
    return re.sub(r" \[(\d)\](\.?)", mark, body) + gap.join(
        [title, *(entry.format(**each) for each in values)]
    )


def blocks_of(markdown):
    """As `documents.word` takes them."""
    markdown = re.sub(r"<sup>(\d)</sup>", r"^{\1}", markdown)
    notes = dict(re.findall(r"(?m)^\[\^(\d)\]: (.*)", markdown))
    markdown = re.sub(
        r"\[\^(\d)\]", lambda found: f"^[{notes[found[1]]}]", re.sub(r"(?m)^\[\^.*", "", markdown)
    )
    for block in markdown.strip().split("\n\n"):
        if block.startswith("|"):
            yield [
                [cell.strip() for cell in row.split("|")[1:-1]]
                for row in block.split("\n")
                if "---" not in row
            ]
        else:
            yield from (re.sub("^#+", "#", line) for line in block.split("\n") if line)


def as_pdf(markdown):
    pages = [[]]
    for block in blocks_of(markdown):
        if isinstance(block, list):
            wide = int(block[0][0] == "No.") + 1  # that column needs the room of two
            lines = [[*row[:wide], "", *row[wide:]] for row in block]
        elif block.startswith("# "):
            lines = [(16, block[2:])]
        else:
            lines = [
                line.strip() for line in re.findall(r"(?:(?:\]\(\S+\)|\^{\d}|.){1,78}|\S+)(?: |$)", block)
            ]
        pages += [[]] * (len(pages[-1]) + len(lines) > 36)
        pages[-1] += [*lines, ""]
    return documents.pdf(*pages, foot="Page {page}")


_HTML = MarkdownIt().enable("table").use(footnote_plugin)
FORMATS = {
    "md": str,
    "txt": lambda markdown: ("\ufeff" + markdown.replace("\n", "\r\n")).encode("utf-16-le"),
    "html": lambda markdown: f"<!doctype html><meta charset=utf-8>{_HTML.render(markdown)}",
    "docx": lambda markdown: documents.word(*blocks_of(markdown)),
    "pdf": as_pdf,
}
_CANNOT = {("footnotes", "pdf")}  # `documents.pdf` draws none
_QUICK = set(zip(STYLES, cycle(FORMATS)))
"""Each style once, and each format at least once. The other pairs are `slow`."""


@pytest.fixture
def verdicts(cli, machine, server):
    machine.settings(sources={"allow_private_hosts": True})
    for path in SAMPLE.iterdir():
        kind = {".html": "text/html", ".csv": "text/csv"}.get(path.suffix, "text/plain")
        server.page(
            f"/{path.name}",
            lambda h, path=path, kind=kind: h.send(path.read_bytes(), f"{kind}; charset=utf-8"),
        )

    def of(document):
        claims = cli("verify", document, "--no-model", "--json", code=1).json["claims"]
        return [
            (claim["text"], claim["url"].replace(server.url, "SERVER"), claim["status"]) for claim in claims
        ]

    return of


_plain = []


@pytest.fixture
def plain(verdicts, machine, server):
    """The verdicts on numbered Markdown, worked out by the first test that needs them."""
    if not _plain:
        _plain.extend(verdicts(machine.write("plain.md", written("numbered", server.url))))
    assert len(_plain) == 61
    return _plain


@pytest.mark.parametrize(
    ("style", "extension"),
    [
        pair if pair in _QUICK else pytest.param(*pair, marks=pytest.mark.slow)
        for pair in product(STYLES, FORMATS)
        if pair not in _CANNOT
    ],
)
def test_each_style_and_format_gives_the_same_verdicts(verdicts, plain, machine, server, style, extension):
    assert verdicts(machine.write(f"r.{extension}", FORMATS[extension](written(style, server.url)))) == plain


def test_a_url_gives_them_too_and_its_links_start_there(verdicts, plain, server):
    assert verdicts(server.page("/2026/report", FORMATS["html"](written("links", "..")))) == plain
