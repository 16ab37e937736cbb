"""`brain`, as a row of the table of operations."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from polyroute.brain.request import BrainRequest, for_objective
from polyroute.brain.result import Brief
from polyroute.routing.caller import PERSON
from polyroute.runs import finding
from polyroute.runs.calls import Calls
from polyroute.runs.session import Session

REQUEST, RESULT = BrainRequest, Brief


def from_prompt(words: str, paths: Sequence[str]) -> BrainRequest:
    return for_objective(words, PERSON, sources=paths)


def prepare(request: BrainRequest, session: Session) -> Callable[[], Brief]:
    session.runner("hermes")  # so that Hermes loads while the imports below do
    from polyroute.brain import pipeline
    from polyroute.brain.commission import Allowance, Commission
    from polyroute.brain.sources import GivenSources
    from polyroute.checking.crew import Crew, at_once

    settings, cwd = session.settings, Path(request.cwd)
    width = 1 if request.debug else at_once(settings)
    allowance = Allowance(request.max_tokens, request.max_cost)
    calls = Calls(session, width, allowance, verbose=request.debug)
    sources = GivenSources(
        request.sources,
        request.sources_only,
        settings.sources,
        session.run.folder / "pages",
        cwd,
        follows=[finding.find(session.machine.roots, request.from_run)] if request.from_run else [],
        logins=session.logins,
        stop=session.stopped,
    )
    session.resources.enter_context(sources.library)
    crew = Crew(calls, session.machine.router(cwd, request.caller), request.caller)
    return partial(pipeline.run, Commission(request, crew, sources, allowance))
