"""The brief as one HTML file: the run's `report.html`, and the export, which lacks the run's own record."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from markupsafe import Markup, escape

from polyroute.brain import inline
from polyroute.brain.blocks import CELL_BREAK, DraftBlock
from polyroute.brain.findings import Findings
from polyroute.brain.inline import Stretch
from polyroute.brain.outputs import charts
from polyroute.brain.outputs.layout import Layout, Shown, SourceMark
from polyroute.checking.reports.page import render
from polyroute.figures import notation
from polyroute.runs.ledger import Entry, total, totals_by

_BUTTON = Markup('<button class="cite{}" popovertarget="{}">{}</button>')


def report(findings: Findings, status: str, run_id: str, ledger: Sequence[Entry]) -> str:
    return _page(
        findings,
        run_id=run_id,
        status=status,
        timeline=_timeline(ledger),
        by_role=totals_by(ledger, lambda entry: entry.role),
        usage=total(entry.attempt.usage for entry in ledger),
    )


def exported(findings: Findings) -> bytes:
    return _page(findings).encode()


def _page(findings: Findings, **record: object) -> str:
    layout = Layout(findings)
    citations = {_id(c): c for block in layout.blocks for each in block.cells for c in each.citations}
    return render(
        "brain",
        "outputs/report.html.j2",
        findings=findings,
        layout=layout,
        language=layout.language,
        body=Markup("".join(_body(layout))),
        citations=citations,
        plain=inline.plain,
        **record,
    )


def _id(citation: SourceMark) -> str:
    """Sentences that cite the same table mark different cells in it."""
    id = "claim-" + "+".join(claim.id for claim in citation.claims)
    has_table = citation.queries or any(" | " in row for claim in citation.claims for row in claim.sentences)
    return f"{id}-{zlib.crc32(citation.said.encode('utf-8', 'replace')):x}" if has_table else id


def _chart(layout: Layout, table: Sequence[DraftBlock]) -> str:
    header, *rows = (block.statements[0] for block in table)
    if not table[0].chart:
        return ""
    checked = [inline.plain(each.text).split(CELL_BREAK) for each in rows if each.is_cited]
    comma = notation.uses_decimal_comma(" ".join(each.text for each in layout.findings.statements))
    return charts.figure(table[0].chart, inline.plain(header.text).split(CELL_BREAK), checked, comma)


def _body(layout: Layout) -> Iterator[str]:
    lists: list[str] = []
    table: list[DraftBlock] = []
    first = 1 if layout.has_title else 0
    blocks, drafts = layout.blocks[first:], layout.findings.blocks[first:]
    for block, following, draft in zip_longest(blocks, blocks[1:], drafts):
        tags = ["ol" if number else "ul" for number in block.items]
        while lists != tags[: len(lists)]:
            yield f"</li></{lists.pop()}>\n"
        if block.opens_item:
            yield "</li>\n<li>" if lists == tags else f"<{tags[-1]}>\n<li>"
            yield " ".join(map(_part, block.cells))
            lists = tags
        elif block.kind == "header":
            yield f"<table>\n<thead>{_row('th', block.cells)}</thead>\n"
            table = [draft]
        elif block.kind == "row":
            yield f"{_row('td', block.cells)}\n"
            table.append(draft)
        else:
            tag = f"h{max(block.heading, 2)}" if block.heading else "p"
            yield f"<{tag}>{' '.join(map(_part, block.cells))}</{tag}>\n"
        if block.in_table and not (following and following.kind == "row"):
            yield f"</table>\n{_chart(layout, table)}"
    yield from (f"</li></{tag}>\n" for tag in reversed(lists))


def _row(tag: str, cells: Sequence[Shown]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_part(each)}</{tag}>" for each in cells) + "</tr>"


def _part(part: Shown) -> str:
    figures = [each.worked.figure for each in part.calculations if each.worked]
    text = "".join(_stretch(each, figures) for each in part.text)
    text = f'<em class="analysis">{text}</em>' if part.is_analysis else text
    if part.label == "†":
        return f"{text}†"
    marks = [_BUTTON.format("", _id(each), each.label) for each in part.citations]
    for each in part.calculations:  # on a screen, the source's own mark opens a query
        marks.append(_BUTTON.format(" query" if each.query else " formula", f"f{each.number}", each.name))
    if part.label:
        marks.append(Markup(' <span class="assumption">{}</span>').format(part.label))
    return f'{text}<span class="marks">{"".join(marks)}{escape(part.stop)}</span>' if marks else text


def _stretch(stretch: Stretch, derived: Sequence[str]) -> str:
    figures = "|".join(map(re.escape, derived)) or "(?!)"
    pieces = re.split(rf"(?<![\d.,])({figures})(?![.,]?\d)", stretch.text)
    text = "".join(
        f"<u>{escape(each)}</u>" if place % 2 else escape(each) for place, each in enumerate(pieces)
    )
    if stretch.code:
        text = f"<code>{text}</code>"
    return f"<strong>{text}</strong>" if stretch.bold else text


def _timeline(ledger: Sequence[Entry]) -> list[tuple[Entry, float, float]]:
    """Each attempt with its bar's offset and width in percent. Pauses, as before a resume, are closed."""
    bars, paused, busy_until = [], 0.0, 0.0
    for entry in sorted(ledger, key=lambda entry: entry.started):
        paused += max(entry.started - busy_until, 0)
        busy_until = max(busy_until, entry.started + entry.seconds)
        bars.append((entry, entry.started - paused))
    span = (busy_until - paused) or 1
    return [(entry, 100 * start / span, 100 * entry.seconds / span) for entry, start in bars]
