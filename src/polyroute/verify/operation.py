"""`verify`, as a row of the table of operations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.evidence.citations.limits import CitationCount
from polyroute.evidence.fetching.addresses import is_url
from polyroute.formats.files import write_text
from polyroute.routing.caller import PERSON
from polyroute.runs.session import Session
from polyroute.verify import opening, summary
from polyroute.verify.checking import Checker
from polyroute.verify.opening import Manuscript
from polyroute.verify.request import VerifyRequest, for_document
from polyroute.verify.result import Verification
from polyroute.verify.rulings import Ruling

REQUEST, RESULT = VerifyRequest, Verification


def from_prompt(words: str, paths: Sequence[str]) -> VerifyRequest:
    return for_document(words, PERSON)


def prepare(request: VerifyRequest, session: Session) -> Callable[[], Verification]:
    logins, crew = dict(session.logins), None
    given = opening.given_sources(request)
    manuscript = opening.manuscript_of(request, session, logins, given)
    CitationCount().add(len(given) * sum(not each.urls for each in manuscript.sentences))
    library = session.resources.enter_context(opening.library_for(request, session, logins))
    checker = Checker(manuscript.sentences, library, session.stopped, for_model=request.use_model)
    cited = (url for each in manuscript.sentences for url in each.urls if not is_url(url))
    if request.report and request.report in {*map(checker.address, cited), *given}:
        raise PolyrouteError(
            f"{request.report}: the report would replace a source", hint="Give it another name."
        )
    if request.use_model:
        from polyroute.crew.members import Crew, at_once
        from polyroute.runs.calls import Calls

        router = session.machine.router(Path(request.cwd), request.caller)
        crew = Crew(Calls(session, at_once(session.settings)), router, request.caller, ["verifier"])

    def work() -> Verification:
        rulings = checker.rulings(given, session.watcher)
        gaps, warnings = checker.gaps, checker.warnings
        if crew and not session.stopped():
            from polyroute.verify.judging import judged

            rulings, missing = judged(rulings, checker, crew)
            gaps, warnings = [*gaps, *missing], [*warnings, *crew.warnings]
        result = summary.summed_up(manuscript, rulings, gaps, warnings)
        if session.stopped():
            return replace(result, status="cancelled")
        return _with_report(result, manuscript, rulings, request, session) if request.report else result

    return work


def _with_report(
    result: Verification,
    manuscript: Manuscript,
    rulings: Sequence[Ruling],
    request: VerifyRequest,
    session: Session,
) -> Verification:
    from polyroute.verify.report import marked_up

    path = session.run.folder / request.report
    try:
        write_text(path, marked_up(manuscript, rulings, result, by_model=request.use_model))
    except OSError as error:
        gap = f"the report could not be written to {path}: {error.strerror}"
        return replace(
            result, status="partial" if result.status == "ok" else result.status, gaps=(*result.gaps, gap)
        )
    return replace(result, report=str(path))
