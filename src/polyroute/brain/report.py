"""report.html: one file, with no script and no outside request."""

import re
from collections.abc import Sequence

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from polyroute.brain import brief
from polyroute.brain.brief import Findings
from polyroute.brain.draft import Statement
from polyroute.evidence.citations.marks import CLOSE, OPEN, bare
from polyroute.formats.resources import packaged
from polyroute.formats.text import printable
from polyroute.runs.ledger import Entry, total, totals_by

_CITATION = Markup(
    '<button class="cite" popovertarget="claim-{0}" aria-label="Show the source of claim {0}">{1}</button>'
)


def html(findings: Findings, status: str, run_id: str, ledger: Sequence[Entry]) -> str:
    numbers = findings.source_numbers()

    def cite(statement: Statement) -> str:
        return "".join(f"{OPEN}{id.encode().hex()}{CLOSE}" for id in statement.cites)

    def button(found: re.Match[str]) -> str:
        id = bytes.fromhex(found[1]).decode()
        return str(_CITATION.format(id, numbers.get(id, "computed")))

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["link", "image", "autolink", "reference"])
    rendered = parser.render(brief.body(findings, bare, cite))
    cited = {id for block in findings.blocks for each in block.statements for id in each.cites}
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(packaged("brain", "report.html.j2").read_text("utf-8")).render(
        findings=findings,
        status=status,
        run_id=run_id,
        body=Markup(re.sub(f"{OPEN}([0-9a-f]+){CLOSE}", button, rendered)),
        cited=[claim for claim in findings.claims if claim.id in cited],
        computed=[work for work in findings.work if work.task.id in cited],
        pages={page.url: page for page in findings.sources},
        dates=brief.dates,
        timeline=_timeline(ledger),
        by_role=totals_by(ledger, lambda entry: entry.role),
        usage=total(entry.attempt.usage for entry in ledger),
    )
    return printable(page)


def _timeline(ledger: Sequence[Entry]) -> list[tuple[Entry, float, float]]:
    """Each attempt with its bar's offset and width in percent. Pauses, as before a resume, are closed."""
    bars, paused, busy_until = [], 0.0, 0.0
    for entry in sorted(ledger, key=lambda entry: entry.started):
        paused += max(entry.started - busy_until, 0)
        busy_until = max(busy_until, entry.started + entry.seconds)
        bars.append((entry, entry.started - paused))
    span = (busy_until - paused) or 1
    return [(entry, 100 * start / span, 100 * entry.seconds / span) for entry, start in bars]
