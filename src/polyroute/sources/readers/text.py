"""Plain text and Markdown."""

import re
from collections.abc import Iterator
from itertools import groupby

from w3lib.encoding import http_content_type_encoding, read_bom

from polyroute.figures.words import UNSPACED
from polyroute.sources.page import Unreadable
from polyroute.sources.readers import walls
from polyroute.sources.readers.blocks import Content, File, Paragraph, Piece, TableBlock, own, squeezed
from polyroute.sources.readers.grids import check_size

UNSPACED_END = re.compile(f"[{UNSPACED}、，。]")
_OWN_LINE = re.compile(r"#|[-*•+] |\d+(?:\.\d+)*[.)] |\d+(?:\.\d+)+ (?=[A-Z])|>|[-=]{3,}$")
_HEADING = re.compile(r"#{1,6} ")
_RULE = re.compile(r"[|\s:-]+")
_STRUCK = re.compile(r"~~(?=[^\s~])[^~\n]{1,500}~~")


def _encoding(file: File) -> str:
    return read_bom(file.data)[0] or http_content_type_encoding(file.content_type) or "utf-8"


def head_of(file: File) -> str:
    return file.data[:8000].decode(_encoding(file), "replace").removeprefix("\ufeff")


def decoded(file: File) -> str:
    """By its byte-order mark or its declared encoding, or else as UTF-8. No encoding is guessed."""
    if "\0" in head_of(file):
        raise Unreadable(
            "it is of no known format, and has NUL bytes, so it is not text; save it as PDF or UTF-8"
        )
    try:
        return own(file.data.decode(_encoding(file)).removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = file.data.count(b"\n", 0, error.start) + 1
        raise Unreadable(
            f"line {line} is not {error.encoding.upper()} text; save it as UTF-8 (in Excel, as “CSV UTF-8”)"
        ) from None


def read(file: File) -> Content:
    text = decoded(file)
    is_markdown = file.suffix in ("md", "markdown") or file.media_type == "text/markdown"
    lines = (_STRUCK.sub("", text) if is_markdown else text).splitlines()
    has_sections = is_markdown and any(map(_HEADING.match, lines))
    numbered = [("" if has_sections else f"line {n}", line, _cells(line)) for n, line in enumerate(lines, 1)]
    found: list[Piece] = []
    for are_rows, group in groupby(numbered, key=lambda each: bool(each[2])):
        run = list(group)
        if are_rows:
            found.append(_table(run))
        else:
            found += _paragraphs((place, line) for place, line, _ in run)
    if file.content_type and found:  # a server sent it
        walls.check("", found, is_app=False)
    return Content(found)


def _cells(line: str) -> list[str]:
    """Empty unless the line is a table's row."""
    if "\t" in line.strip():
        return [squeezed(cell) for cell in line.split("\t")]
    if " | " in line or (line.lstrip().startswith("|") and line.count("|") > 2):
        row = line.strip()
        row = row[1:-1] if row.startswith("|") and row.endswith("|") else row
        return [squeezed(cell) for cell in re.split(r"(?<!\\)\|", row)]
    return []


def _table(run: list[tuple[str, str, list[str]]]) -> TableBlock:
    rows = [(place, cells) for place, line, cells in run if not _RULE.fullmatch(line)]
    width = max((len(cells) for _, cells in rows), default=0)
    check_size(width * len(rows))
    has_header = len(run) > 2 and bool(_RULE.fullmatch(run[1][1]))
    places = [place for place, _ in rows if place]
    return TableBlock([cells + [""] * (width - len(cells)) for _, cells in rows], int(has_header), places)


def _paragraphs(lines: Iterator[tuple[str, str]]) -> Iterator[Paragraph]:
    """Joins hard-wrapped lines, so that a quote widens to its whole sentence and keeps its "not"."""
    pieces: list[str] = []
    start, in_code = "", False
    for place, raw in (*lines, ("", "")):
        line = squeezed(raw)
        if line and pieces and _runs_on(pieces[-1], line):
            pieces += [joint(pieces[-1]), line]
            continue
        if text := "".join(pieces):
            in_code ^= text.startswith("```")
            heading = None if in_code else _HEADING.match(text)
            yield Paragraph(text, start, heading=heading.end() - 1 if heading else 0)
        pieces, start = [line] if line else [], place


def joint(last: str) -> str:
    """What stands between a line and the next line of its paragraph."""
    return "" if UNSPACED_END.match(last[-1]) or (last[-1] == "-" and last[-2:] != " -") else " "


def _runs_on(last: str, line: str) -> bool:
    if _OWN_LINE.match(line) or last.startswith(("#", "```")) or last[-1] in ".!?:。！？":
        return False
    long = len(last) >= (20 if UNSPACED_END.match(last[-1]) else 50)
    return line[0].islower() or (long and (last[-1].isalpha() or last[-1] in ",、，"))
