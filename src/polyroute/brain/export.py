"""A stored brief as a file to send.

It has no local folder's path, nothing that was rejected, not the question, and of a local file only quotes.
"""

import os
from importlib import import_module
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.brain import stored
from polyroute.brain.blocks import Statement, changed
from polyroute.brain.findings import Findings, Gap, Work
from polyroute.checking.claims import Claim
from polyroute.checking.reports import marking
from polyroute.checking.reports.naming import is_web
from polyroute.errors import PolyrouteError
from polyroute.runs import outputs
from polyroute.runs.store import Run

FORMATS = {".docx": "word", ".html": "html", ".md": "markdown", ".bib": "bibtex"}
"""For each extension, the module of `outputs` whose `exported(findings)` gives the file's bytes."""


class Exported(Struct, frozen=True):
    run_id: str
    path: str
    format: str


def export(run: Run, path: Path, *, force: bool = False) -> Exported:
    """The file is written whole or not at all."""
    path = Path(os.path.expanduser(path)).absolute()
    extension = path.suffix.lower()
    if extension not in FORMATS:
        raise PolyrouteError(
            f"{path.name}: unknown export format",
            hint=f"End the file's name in one of: {', '.join(FORMATS)}.",
        )
    findings = stored.load(run)
    if not findings.blocks:
        why = f": {findings.error}" if findings.error else ""
        raise PolyrouteError(f"run {run.id} has no brief{why}", hint=f"See `polyroute runs show {run.id}`.")
    writer = import_module(f"polyroute.brain.outputs.{FORMATS[extension]}")
    try:
        forced = outputs.check(path, findings.given, force=force)
        outputs.write(path, writer.exported(_for_others(findings)), forced)
    except OSError as error:
        raise PolyrouteError(
            f"{path}: cannot be written ({error.strerror or error})",
            hint="Check the path, its permissions and the free space, and close the file if it is open.",
        ) from None
    return Exported(run.id, str(path), extension[1:])


def _for_others(findings: Findings) -> Findings:
    question = findings.objective.strip(" ?.").casefold()

    def without_question(gap: Gap) -> Gap:
        is_repeated = gap.kind == "unanswered" and question in gap.subject.casefold()
        return replace(gap, subject="") if is_repeated else gap

    gaps, claims = tuple(map(without_question, findings.gaps)), tuple(map(_only_quoted, findings.claims))
    findings = replace(findings, objective="", gaps=gaps, claims=claims)
    if all(map(is_web, findings.given)):
        return findings
    work = tuple(map(_without_commands, findings.work))
    return replace(findings, work=work, blocks=changed(findings.blocks, _with_used_rows))


def _only_quoted(claim: Claim) -> Claim:
    if is_web(claim.url):
        return claim
    return replace(claim, passage="", sentences=() if claim.sql else claim.sentences)


def _without_commands(work: Work) -> Work:
    """A builder may have typed or printed any part of a file."""
    return replace(work, computation=work.computation and replace(work.computation, commands=()))


def _with_used_rows(statement: Statement) -> Statement:
    """A query's result may be the whole file."""
    queries = (replace(each, result=marking.used(each.result, statement.text)) for each in statement.queries)
    return replace(statement, queries=tuple(queries))
