"""What `brain` is asked to do."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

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
    request = BrainRequest(
        cwd=os.getcwd(),
        caller=caller.within_environment(),
        objective=objective,
        sources=tuple(map(str, sources)),
        sources_only=sources_only,
        web=web,
        style=style,
        plan_only=plan_only,
        debug=debug,
        strict=strict,
        from_run=from_run or "",
        read_all=read_all,
        revise=revise or "",
        today=date.today().isoformat(),
    )
    if plan:
        request = _with_plan(request, plan)
    followed = None
    if request.from_run:  # looked up now, since `last` would later be this run itself
        followed = finding.find(Machine.load().roots, request.from_run, kind="brain")
        request = _following(request, followed)
    _check(request)
    depth = depth or ("quick" if plan else "standard")
    limits = from_data({"depth": depth, "max_tokens": max_tokens, "max_cost": max_cost}, _Limits, "brain")
    request = replace(request, **asdict(limits))
    if request.web or request.sources_only:
        return request
    web, sources_only = _web_choice(request.sources, followed)
    if sources_only and not revise:
        request = replace(request, notes=(*request.notes, _WEB_IS_OFF))
    return replace(request, web=web, sources_only=sources_only)


def _with_plan(asked: BrainRequest, file: str | Path) -> BrainRequest:
    plan = planning.from_file(Path(file))
    sources, from_run = asked.sources or plan.sources, asked.from_run or plan.from_run
    # The plan's leave to use the web was not given for other sources.
    web = asked.web or (plan.web and not (asked.sources or asked.from_run or asked.sources_only))
    if not from_run and not any(os.path.isfile(os.path.join(each, store.RUN_FILE)) for each in sources):
        plan = planning.beside(plan, (), str(file))  # otherwise its tasks may depend on an earlier run's
    return replace(
        asked,
        plan=plan,
        objective=asked.objective or plan.objective,
        sources=sources,
        sources_only=asked.sources_only or (plan.sources_only and not web),
        web=web,
        style=asked.style or plan.style,
        strict=asked.strict or plan.strict,
        from_run=from_run,
        read_all=asked.read_all or plan.read_all,
    )


def _following(asked: BrainRequest, run: store.Run) -> BrainRequest:
    asked = replace(asked, from_run=run.id, notes=(run.remark,) if run.remark else ())
    if not asked.revise or run.record().kind != "brain":
        return asked
    earlier = run.decoded(run.record().request, BrainRequest)
    return replace(
        asked,
        objective=asked.objective or earlier.objective,
        style=asked.style or earlier.style,
        strict=asked.strict or earlier.strict,
    )


def _check(request: BrainRequest) -> None:
    if not request.objective.strip() and not request.revise:
        raise PolyrouteError("there is no objective", hint="Give one, or pipe it in.")
    if len(request.objective.encode("utf-8", "replace")) > DOCUMENT_LIMIT:
        raise PolyrouteError(
            f"the objective is past the limit of {DOCUMENT_LIMIT // MB} MB", hint="Use --source."
        )
    if not all(each.strip() for each in request.sources):
        raise PolyrouteError("a --source is empty", hint="Take it out, as it would mean the whole folder.")
    if (request.sources_only or request.read_all) and not (request.sources or request.from_run):
        flag = "--sources-only" if request.sources_only else "--read-all"
        raise PolyrouteError(f"{flag} needs a source", hint="Add --source PATH_OR_URL.")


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
    if not all(map(is_url, sources)):
        return False, True
    if not followed or followed.record().kind != "brain":
        return False, False
    from polyroute.brain import records

    earlier, findings = followed.decoded(followed.record().request, BrainRequest), records.load(followed)
    has_files = not all(map(is_url, [*earlier.sources, *(findings.given if findings else ())]))
    return earlier.web, earlier.sources_only or (has_files and not earlier.web)
