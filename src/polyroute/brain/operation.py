"""`brain`, as a row of the table of operations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from polyroute.brain.request import BrainRequest, for_objective
from polyroute.brain.result import Brief
from polyroute.routing.caller import PERSON
from polyroute.runs.budget import Budget
from polyroute.runs.calls import Calls
from polyroute.runs.session import Session

REQUEST, RESULT = BrainRequest, Brief


def from_prompt(words: str, paths: Sequence[str]) -> BrainRequest:
    return for_objective(words, PERSON, sources=paths)


def prepare(request: BrainRequest, session: Session) -> Callable[[], Brief]:
    session.runner("hermes")  # so that Hermes loads while the imports below do
    from polyroute.brain.pipeline import Pipeline
    from polyroute.brain.sources import GivenSources
    from polyroute.crew.members import Crew, at_once

    settings, cwd = session.settings, Path(request.cwd)
    width = 1 if request.debug else at_once(settings)
    calls = Calls(session, width, Budget(request.max_tokens), verbose=request.debug)
    sources = GivenSources(
        request.sources,
        request.sources_only,
        settings.sources,
        session.run.folder / "pages",
        cwd,
        logins=session.logins,
        stop=session.stopped,
    )
    session.resources.enter_context(sources.library)
    crew = Crew(calls, session.machine.router(cwd, request.caller), request.caller)
    return Pipeline(request, crew, sources).run
