"""What `brain` is asked to do."""

import os
from collections.abc import Sequence
from pathlib import Path

from polyroute.brain import plan as planning
from polyroute.brain.plan import Plan
from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, MB
from polyroute.routing.caller import Caller
from polyroute.runs.requests import Request


class BrainRequest(Request, frozen=True, kw_only=True, tag="brain"):
    objective: str
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    style: str = ""
    plan_only: bool = False
    plan: Plan | None = None
    debug: bool = False
    max_tokens: int | None = None

    @property
    def title(self) -> str:
        return self.objective


def for_objective(
    objective: str,
    caller: Caller,
    *,
    sources: Sequence[str] = (),
    sources_only: bool = False,
    style: str = "",
    plan_only: bool = False,
    plan: str | Path | None = None,
    debug: bool = False,
    max_tokens: int | None = None,
) -> BrainRequest:
    """`plan` is a file, which also gives the options that are left out."""
    edited = planning.from_file(Path(plan)) if plan else None
    if edited:
        objective, style = objective or edited.objective, style or edited.style
        sources, sources_only = sources or edited.sources, sources_only or edited.sources_only
    if not objective.strip():
        raise PolyrouteError("there is no objective", hint="Give one, or pipe it in.")
    if len(objective.encode("utf-8", "replace")) > DOCUMENT_LIMIT:
        raise PolyrouteError(
            f"the objective is past the limit of {DOCUMENT_LIMIT // MB} MB", hint="Use --source."
        )
    if sources_only and not sources:
        raise PolyrouteError("--sources-only needs a source", hint="Add --source PATH_OR_URL.")
    return BrainRequest(
        cwd=os.getcwd(),
        caller=caller.within_environment(),
        objective=objective,
        sources=tuple(map(str, sources)),
        sources_only=sources_only,
        style=style,
        plan_only=plan_only,
        plan=edited,
        debug=debug,
        max_tokens=max_tokens,
    )
