"""A run's findings, and the Markdown files made from them."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from polyroute.brain.draft import Block, Statement
from polyroute.brain.research import Work
from polyroute.evidence.check import Claim
from polyroute.evidence.page import Page
from polyroute.formats.text import one_line


class Findings(Struct, frozen=True):
    objective: str
    work: Sequence[Work] = ()
    claims: Sequence[Claim] = ()
    blocks: Sequence[Block] = ()
    removed: Sequence[Statement] = ()
    sources: Sequence[Page] = ()
    """The cited pages, in the order of their numbers."""
    notes: Sequence[str] = ()
    gaps: Sequence[str] = ()

    def source_numbers(self) -> dict[str, int]:
        """For each claim whose page is cited, that page's number."""
        numbers = {page.url: number for number, page in enumerate(self.sources, start=1)}
        return {claim.id: numbers[claim.url] for claim in self.claims if claim.url in numbers}

    def rejected(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.status not in ("supported", "unjudged")]


def inert(text: str) -> str:
    """Keep a Markdown viewer from taking a model's or a page's text for HTML, a link or a definition."""
    return re.sub(r"\\(?=[<(:\\])|<(?=[A-Za-z/!?])|(?<=\])[(:]", r"\\\g<0>", " ".join(text.split()))


def dates(page: Page) -> str:
    return f"{f'published {page.published}' if page.published else 'undated'}, retrieved {page.retrieved}"


def body(findings: Findings, escape: Callable[[str], str], cite: Callable[[Statement], str]) -> str:
    """The brief's own text as Markdown, with each statement's citations before its full stop."""
    pieces: list[str] = []
    last = ""
    for block in findings.blocks:
        said = []
        for statement in block.statements:
            text = escape(statement.text)
            stop = text[-1] if text[-1] in ".!?。！？" else ""
            said.append(f"{text.removesuffix(stop)} {cite(statement)}{stop}")
        if block.kind == "heading":
            line = f"{block.lead} {escape(block.text)}"
        elif block.kind == "label":
            line = block.lead + escape(block.text)
        elif block.kind == "header":
            line = f"| {escape(block.text)} |\n|{' --- |' * (block.text.count('|') + 1)}"
        else:
            line = f"| {said[0]} |" if block.kind == "row" else block.lead + " ".join(said)
        together = block.kind == "row" or {block.kind, last} <= {"item", "label"}
        pieces.append(f"\n{line}" if together else f"\n\n{line.lstrip()}")
        last = block.kind
    return "".join(pieces).strip()


def markdown(findings: Findings) -> str:
    numbers = findings.source_numbers()

    def cite(statement: Statement) -> str:
        marks = (f"[{numbers[id]}]" if id in numbers else f"[computed: {id}]" for id in statement.cites)
        return "".join(dict.fromkeys(marks))

    sources = [
        f"{number}. {_link(page)}, {dates(page)}" for number, page in enumerate(findings.sources, start=1)
    ]
    parts = [*(f"> {note}" for note in findings.notes), body(findings, inert, cite)]
    parts += [_section("Gaps", [f"- {inert(gap)}" for gap in findings.gaps]), _section("Sources", sources)]
    return "\n\n".join(filter(None, parts)) + "\n"


def verification(findings: Findings) -> str:
    kept = [each for block in findings.blocks for each in block.statements]
    parts = [
        "# Verification",
        _section("In the brief", [_statement_line(each) for each in kept]),
        _section("Removed from the brief", [_statement_line(each) for each in findings.removed]),
        _section("Claims", [_claim_lines(claim) for claim in findings.claims]) or "No claims were gathered.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def task_file(work: Work) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", work.answer.text))])
    title = "Computed, not cited" if work.task.role == "builder" else "The model's answer"
    parts = [
        f"# Task {work.task.id} ({work.task.role})",
        inert(work.task.goal),
        f"Gap: {inert(work.gap)}" if work.gap else "",
        _section("Claims", [_claim_lines(claim) for claim in work.claims]),
        _section(title, [fence, work.answer.text, fence] if work.answer.text else []),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}\n", *lines]) if lines else ""


def _link(page: Page) -> str:
    title = re.sub(
        r"[][]", r"\\\g<0>", inert(one_line(page.title or page.url.rstrip("/").rpartition("/")[2], 120))
    )
    url = re.sub(r"[<>\r\n]", lambda found: f"%{ord(found[0]):02X}", page.url)
    return f"[{title}](<{url}>)" if re.search(r"[\s()]", url) else f"[{title}]({url})"


def _statement_line(statement: Statement) -> str:
    cites = f" (cites {', '.join(statement.cites)})" if statement.cites else ""
    id = f"{statement.id}: " if statement.id else ""
    lines = [f"- **{statement.verdict or 'NOT JUDGED'}** {id}{inert(statement.text)}{cites}"]
    lines += [f"  - Why: {inert(statement.reason)}"] if statement.reason else []
    lines += [f"  - A correction of: {inert(statement.corrected_from)}"] if statement.corrected_from else []
    return "\n".join(lines)


def _claim_lines(claim: Claim) -> str:
    lines = [
        f"- **{claim.status}** {claim.id}: {inert(claim.text)}",
        f"  - Source: {inert(claim.url) or 'none'}",
    ]
    lines += [f"  - Why: {inert(claim.reason)}"] if claim.reason else []
    return "\n".join([*lines, *(f"  - > {inert(sentence)}" for sentence in claim.sentences)])
