"""`verify`, as a row of the table of operations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from polyroute.formats.folders import FolderReader
from polyroute.routing.caller import PERSON
from polyroute.runs import outputs
from polyroute.runs.session import Session
from polyroute.sources.fetching.addresses import is_url
from polyroute.verify import opening, summary
from polyroute.verify.checking import Examination
from polyroute.verify.request import VerifyRequest, for_document
from polyroute.verify.result import Verification

REQUEST, RESULT = VerifyRequest, Verification


def from_prompt(words: str, paths: Sequence[str]) -> VerifyRequest:
    return for_document(words, PERSON)


def prepare(request: VerifyRequest, session: Session) -> Callable[[], Verification]:
    logins, crew = dict(session.logins), None
    exports: list[str] = []
    listing = FolderReader(only_text=True)
    given = opening.given_sources(request, listing, exports)
    manuscript = opening.manuscript_of(request, session, logins, given)
    library = session.resources.enter_context(opening.library_for(request, session, logins))
    examination = Examination(manuscript, request, library, session.stopped)
    examination.warnings += listing.warnings
    examination.passed_over += [each for each in exports if each != request.report]
    cited = (url for each in manuscript.sentences for url in each.urls if not is_url(url))
    report, inputs = session.run.folder / request.report, {*map(examination.address, cited), *given}
    # A resume goes on in any case, and puts its report aside if a file is in the way.
    forced = "" if session.ledger else outputs.check(report, inputs, force=request.force)
    if request.use_model:
        from polyroute.checking.crew import Crew, at_once
        from polyroute.runs.calls import Calls

        router = session.machine.router(Path(request.cwd), request.caller)
        crew = Crew(Calls(session, at_once(session.settings)), router, request.caller, ["verifier"])

    def work() -> Verification:
        rulings = examination.rulings(given, session.watcher)
        gaps, warnings, test = examination.gaps, examination.warnings, None
        if crew and not session.stopped():
            from polyroute.verify.judging import judged

            rulings, test, missing = judged(rulings, examination.checker, crew)
            gaps, warnings = [*gaps, *missing], [*warnings, *crew.warnings]
        result = summary.summed_up(manuscript, rulings, gaps, warnings)
        result = replace(result, verifier_test=test, by_model=request.use_model)
        if session.stopped():
            return replace(result, status="cancelled")
        if not request.report:
            return result
        from polyroute.verify.report import marked_up

        return _with_report(
            result, marked_up(manuscript, rulings, result), report, forced, session.run.folder
        )

    return work


def _with_report(result: Verification, page: str, path: Path, forced: str, run_folder: Path) -> Verification:
    try:
        written = outputs.write_or_put_aside(path, page.encode("utf-8", "replace"), forced, run_folder)
    except OSError as error:
        gap = f"the report could not be written to {path}: {error.strerror}"
        status = "partial" if result.status == "ok" else result.status
        return replace(result, status=status, gaps=(*result.gaps, gap))
    if written != path:
        aside = f"{path} may have been changed and stays, so the report is in {written}"
        result = replace(result, warnings=(*result.warnings, aside))
    return replace(result, report=str(written))
