"""What `brain` is asked to do."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct

from polyroute.brain import plan as planning
from polyroute.brain.plan import Plan
from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, MB
from polyroute.formats.schema import Cost, Positive, from_data
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.runs import finding, store
from polyroute.runs.requests import Request
from polyroute.sources.fetching.addresses import is_url

Depth = Literal["quick", "standard", "deep"]
ROUNDS: dict[Depth, int] = {"quick": 1, "standard": 2, "deep": 4}
"""The most rounds of research."""
_WEB_IS_OFF = "only the given sources were used, so that none of their words leave; --web adds the web"


class BrainRequest(Request, frozen=True, kw_only=True, tag="brain"):
    objective: str
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    web: bool = False
    """The user allowed the web beside local sources."""
    style: str = ""
    plan_only: bool = False
    plan: Plan | None = None
    debug: bool = False
    max_tokens: int | None = None
    max_cost: float | None = None
    depth: Depth = "quick"
    strict: bool = False
    from_run: str = ""
    read_all: bool = False
    revise: str = ""
    """What is to change in the brief of `from_run`."""
    today: str = ""
    notes: tuple[str, ...] = ()

    def is_outdated(self, folder: Path) -> bool:
        """Damaged findings are made again, from the stored steps."""
        from polyroute.brain import records

        return not self.plan_only and not records.load(store.Run(folder))

    @property
    def title(self) -> str:
        return self.objective


class _Limits(Struct, frozen=True):
    depth: Depth
    max_tokens: Positive | None = None
    max_cost: Cost | None = None


def for_objective(
    objective: str,
    caller: Caller,
    *,
    sources: Sequence[str] = (),
    sources_only: bool = False,
    web: bool = False,
    style: str = "",
    plan_only: bool = False,
    plan: str | Path | None = None,
    debug: bool = False,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    depth: str | None = None,
    strict: bool = False,
    from_run: str | None = None,
    read_all: bool = False,
    revise: str | None = None,
) -> BrainRequest:
    """`plan` is a file, which also gives the options that are left out; alone, it means one round."""
    if web and sources_only:
        raise PolyrouteError("--web and --sources-only say the opposite", hint="Leave one out.")
    if revise is not None:
        _check_revision(revise, from_run, researches=bool(sources or plan or plan_only or read_all or web))
    edited = planning.from_file(Path(plan)) if plan else None
    if edited:
        objective, style = objective or edited.objective, style or edited.style
        web = web or (edited.web and not (sources or from_run or sources_only))
        sources, sources_only = sources or edited.sources, sources_only or (edited.sources_only and not web)
        strict, from_run = strict or edited.strict, from_run or edited.from_run
        read_all = read_all or edited.read_all
        if not from_run and not any(os.path.isfile(os.path.join(each, store.RUN_FILE)) for each in sources):
            edited = planning.beside(edited, (), str(plan))
    # Looked up now, since `last` would later be this run itself.
    followed = finding.find(Machine.load().roots, from_run, kind="brain") if from_run else None
    if revise and followed and followed.record().kind == "brain":
        earlier = followed.decoded(followed.record().request, BrainRequest)
        objective, style, strict = (
            objective or earlier.objective,
            style or earlier.style,
            strict or earlier.strict,
        )
    if not objective.strip() and not revise:
        raise PolyrouteError("there is no objective", hint="Give one, or pipe it in.")
    if len(objective.encode("utf-8", "replace")) > DOCUMENT_LIMIT:
        raise PolyrouteError(
            f"the objective is past the limit of {DOCUMENT_LIMIT // MB} MB", hint="Use --source."
        )
    if not all(str(each).strip() for each in sources):
        raise PolyrouteError("a --source is empty", hint="Take it out, as it would mean the whole folder.")
    if sources_only and not sources and not from_run:
        raise PolyrouteError("--sources-only needs a source", hint="Add --source PATH_OR_URL.")
    if read_all and not sources and not from_run:
        raise PolyrouteError("--read-all needs a source", hint="Add --source PATH_OR_URL.")
    limits = {
        "depth": depth or ("quick" if edited else "standard"),
        "max_tokens": max_tokens,
        "max_cost": max_cost,
    }
    checked = from_data(limits, _Limits, "brain")
    notes = [followed.remark] if followed and followed.remark else []
    if not (web or sources_only):
        web, sources_only = _web_choice(sources, followed)
        notes += [_WEB_IS_OFF] if sources_only and not revise else []
    return BrainRequest(
        cwd=os.getcwd(),
        caller=caller.within_environment(),
        objective=objective,
        sources=tuple(map(str, sources)),
        sources_only=sources_only,
        web=web,
        style=style,
        plan_only=plan_only,
        plan=edited,
        debug=debug,
        max_tokens=checked.max_tokens,
        max_cost=checked.max_cost,
        depth=checked.depth,
        strict=strict,
        from_run=followed.id if followed else "",
        read_all=read_all,
        revise=revise or "",
        today=date.today().isoformat(),
        notes=tuple(notes),
    )


def _check_revision(text: str, from_run: str | None, *, researches: bool) -> None:
    if not text.strip():
        raise PolyrouteError("--revise is empty", hint="Say what is to change in the brief.")
    if not from_run:
        raise PolyrouteError("--revise needs a brief", hint="Add --from RUN_ID, or --from last.")
    if researches:
        raise PolyrouteError(
            "--revise researches nothing, so it takes no sources and no plan",
            hint="Leave those out, or ask a follow-up with --from alone.",
        )


def _web_choice(sources: Sequence[str], followed: store.Run | None) -> tuple[bool, bool]:
    """`web` and `sources_only`, where the user gave neither. A search would carry a local file's words."""
    if not all(is_url(str(each)) for each in sources):
        return False, True
    if not followed or followed.record().kind != "brain":
        return False, False
    from polyroute.brain import records

    earlier, findings = followed.decoded(followed.record().request, BrainRequest), records.load(followed)
    has_files = not all(map(is_url, [*earlier.sources, *(findings.given if findings else ())]))
    return earlier.web, earlier.sources_only or (has_files and not earlier.web)
