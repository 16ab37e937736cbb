"""The five roles: each one's model, tools and limits."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.routing import profiles, roles
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Limits
from polyroute.routing.router import Router
from polyroute.routing.task import Task
from polyroute.runs.answers import Answer, Call
from polyroute.runs.calls import Calls
from polyroute.runtimes.fences import Fence, apart_in
from polyroute.runtimes.jobs import HostTool, Job, Reply
from polyroute.settings import Candidate, Settings
from polyroute.settings.config import DEFAULT_PROFILE

ROLES = ("orchestrator", "researcher", "builder", "synthesizer", "verifier")


class _Member(Struct, frozen=True):
    instructions: str
    candidates: tuple[Candidate, ...]
    limits: Limits


def at_once(settings: Settings) -> int:
    return min(settings.polybrain.settings.max_parallel, settings.delegation.max_concurrent_children)


def _candidates_for(role: str, router: Router, warnings: list[str]) -> tuple[Candidate, ...]:
    """The role's models in the order in which they are tried, the `fallback` setting last."""
    models, providers = router.settings.polybrain.models, router.settings.polybrain.providers
    catalog = router.catalog("hermes")
    agent = router.agents.get(role).pinned_to(getattr(models, role), getattr(providers, role))
    choice = roles.choose(Task(), agent, router.roles, catalog)
    warnings += choice.warnings
    if not (models.fallback or providers.fallback):
        return choice.candidates
    fallback = Candidate(models.fallback, providers.fallback)
    return choice.candidates + roles.pinned([fallback], catalog, warnings)


class Crew:
    def __init__(self, calls: Calls, router: Router, caller: Caller, needed: Sequence[str] = ROLES) -> None:
        self.calls, self._cwd = calls, router.cwd
        self._caller, self._settings = caller, router.settings.polybrain.settings
        runner = calls.session.runner("hermes")
        self.inventory, self.confines = runner.inventory(), runner.confines
        self.warnings = list(self.inventory.warnings)
        self._members = {role: self._member(role, router) for role in needed}
        for member in self._members.values():
            runner.check(Job(prompt="", model=member.candidates[0], cwd=router.cwd))
            calls.check_budget("hermes", member.candidates, has_tools=bool(member.limits.tools))

    def _member(self, role: str, router: Router) -> _Member:
        agent, delegation = router.agents.get(role), router.settings.delegation
        # The builder runs commands, so the profile that the user wants for children holds for it too.
        default = delegation.default_profile if role == "builder" else None
        profile = router.profile(agent.profile or default or DEFAULT_PROFILE)
        profile = replace(profile, memory="none", memory_provider_tools=False)
        asked = getattr(router.settings.polybrain.toolsets, role)
        limits = self._caller.grant(asked, profile, self.inventory, delegation).limits
        return _Member(agent.instructions, _candidates_for(role, router, self.warnings), limits)

    def tools(self, role: str, narrowed_to: Sequence[str] = ()) -> tuple[str, ...]:
        """A plan can narrow a role's tools. Names that would leave it none are passed over."""
        own, asked = self._members[role].limits.tools, set()
        for name in narrowed_to:
            with contextlib.suppress(PolyrouteError):
                asked |= profiles.resolve([name], self.inventory.toolsets)
        return tuple(sorted(profiles.intersect(asked, set(own)))) or own

    def _apart(self, folder: Path) -> tuple[str, ...]:
        return apart_in([folder], self._cwd, self.calls.session.settings.worktrees.writable)

    def stored(self, label: str, basis: str) -> Answer | None:
        """What an earlier start of this run got under that label and basis, finished or not."""
        job = Job(prompt="", cwd=self.calls.session.run.folder)
        call = Call(label=label, role="", job=job, candidates=(), timeout=0, depth=0, basis=basis)
        return self.calls.stored(call)

    def ask(
        self,
        role: str,
        label: str,
        prompt: str,
        complaint: Callable[[Reply], str | None] = lambda reply: None,
        *,
        tools: tuple[str, ...] | None = None,
        host_tools: Sequence[HostTool] = (),
        held_back: tuple[str, ...] = (),
        cwd: Path | None = None,
        continues: str = "",
        basis: str = "",
        keep: bool = True,
    ) -> Answer:
        """`basis` is that of `Call`. Without `keep`, the answer is not stored as a step.

        `continues` is the `folder` of an earlier answer. Its model goes on with that conversation.
        """
        member, settings, session = self._members[role], self._settings, self.calls.session
        answered = [each.attempt.model for each in session.ledger if continues and each.folder == continues]
        first = next((n for n, each in enumerate(member.candidates) if each.model in answered), 0)
        folder = cwd or session.run.folder
        job = Job(
            prompt=prompt,
            instructions=member.instructions,
            limits=member.limits if tools is None else replace(member.limits, tools=tools),
            cwd=folder,
            fence=Fence(apart=self._apart(folder), offline=True) if member.limits.writes else Fence(),
            host_tools=host_tools,
            held_back=held_back,
            continues=session.run.folder / "children" / continues if continues else None,
        )
        plans = role == "orchestrator"
        call = Call(
            label=label,
            role=role,
            job=job,
            candidates=member.candidates[first:],
            timeout=settings.orchestrator_timeout_sec if plans else settings.timeout_sec,
            retries=settings.orchestrator_retry_count if plans else settings.retry_count,
            depth=self._caller.depth + 1,
            persistent=True,
            complaint=complaint,
            basis=basis,
        )
        answer = self.calls.ask(call) if keep else self.calls.make(call)
        self.warnings += answer.warnings
        return answer
