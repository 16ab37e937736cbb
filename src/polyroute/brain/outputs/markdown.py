"""The brief as Markdown: `synthesis.md`, which `verify` can check, and the export."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from polyroute.brain.findings import Findings
from polyroute.brain.inline import Stretch
from polyroute.brain.outputs.layout import Calculation, Layout, Shown, SourceEntry
from polyroute.checking.reports.naming import is_web
from polyroute.formats.text import printable

# What a viewer would take for HTML, a link, a definition, a footnote, code or emphasis.
_ACTIVE = re.compile(r"\\(?=[^\w\s]|$)|<(?=[A-Za-z/!?])|(?<=\])[(:]|(?<=\[)\^|`|(?<! )\*|\*(?! )|\b_|_\b")
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)] )|(?=[-+] |#+ |>|~~~))")


def brief(findings: Findings) -> str:
    """For the run's owner. It links to files, and in English says why a gap is."""
    layout = Layout(findings)
    gaps = [gap.message for gap in findings.gaps] if layout.language == "en" else layout.gaps
    return _document(layout, gaps, links_files=True)


def exported(findings: Findings) -> bytes:
    layout = Layout(findings)
    return printable(_document(layout, layout.gaps, links_files=False)).encode()


def inert(text: str) -> str:
    """A model's or a page's text, on one line, that stays text."""
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))


def section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}\n", *lines]) if lines else ""


def _document(layout: Layout, gaps: Sequence[str], *, links_files: bool) -> str:
    notes = [
        f"[^f{c.number}]: = `{c.worked.formula}`{inert(c.given)}" for c in layout.calculations if c.worked
    ]
    notes += [f"[^q{c.number}]: sql: {_query(c.query.sql)}" for c in layout.calculations if c.query]
    parts = [
        *(f"> {note}" for note in layout.notes),
        "".join(_body(layout)).strip(),
        f"> † *{layout.phrases.analysis}*" if layout.has_analysis else "",
        section(layout.phrases.gaps, [f"- {inert(gap)}" for gap in gaps]),
        section(layout.phrases.sources, [_source(each, links_files) for each in layout.sources]),
        "\n".join(notes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _query(sql: str) -> str:
    """One star alone starts no emphasis."""
    return inert(sql).replace("\\*", "*") if sql.count("*") < 2 else inert(sql)


def _body(layout: Layout) -> Iterator[str]:
    follows_item = False
    for block in layout.blocks:
        said = (" | " if block.in_table else " ").join(map(_part, block.cells))
        yield "\n" if block.kind == "row" or (block.opens_item and follows_item) else "\n\n"
        if block.heading:
            yield f"{'#' * block.heading} {said}"
        elif block.kind == "header":
            yield f"| {said} |\n|{' --- |' * len(block.cells)}"
        elif block.kind == "row":
            yield f"| {said} |"
        else:
            leads = [f"{number}. " if number else "- " for number in block.items]
            lead = leads.pop() if block.opens_item else ""
            yield " " * len("".join(leads)) + lead + _STARTS_A_BLOCK.sub(r"\1\\", said)
        follows_item = block.opens_item


def _part(part: Shown) -> str:
    text = _text(part.text)
    text = f"*{text}*" if part.is_analysis and text else text
    if part.label == "†":
        return f"{text}†"
    marks = "".join(f"[{each.label}]" for each in part.citations) + "".join(map(_mark, part.calculations))
    return " ".join(filter(None, [text, marks, part.label])) + part.stop


def _mark(calculation: Calculation) -> str:
    if calculation.task:
        return f"[computed: {calculation.task}]"
    return f"[^{'q' if calculation.query else 'f'}{calculation.number}]"


def _text(stretches: Sequence[Stretch]) -> str:
    pieces = []
    for bold, group in groupby(stretches, lambda each: each.bold):
        text = "".join(map(_piece, group))
        pieces.append(re.sub(r"\S(?:.*\S)?", r"**\g<0>**", text) if bold else text)
    return "".join(pieces).strip()


def _piece(stretch: Stretch) -> str:
    if stretch.code and "`" not in stretch.text:
        return f"`{stretch.text}`"
    return _ACTIVE.sub(r"\\\g<0>", re.sub(r"\s+", " ", stretch.text))


def _source(entry: SourceEntry, links_files: bool) -> str:
    name = re.sub(r"[][]", r"\\\g<0>", inert(entry.name))
    if links_files or is_web(entry.page.address):
        url = re.sub(r"[<>\r\n]", lambda found: f"%{ord(found[0]):02X}", entry.page.address)
        name = f"[{name}](<{url}>)" if re.search(r"[\s()]", url) else f"[{name}]({url})"
    return f"{entry.number}. " + ", ".join(filter(None, [name, inert(entry.details)]))
