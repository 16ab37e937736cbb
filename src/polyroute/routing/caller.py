"""Who asks for a run, and the limits that everything it starts must stay within."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.routing import profiles
from polyroute.routing.profiles import Grant, Inventory, Limits
from polyroute.settings import Candidate, DelegationSettings, Profile
from polyroute.settings.config import variable

# What Codex, OpenCode and Claude Code set for the commands that their models run.
_AGENT_TERMINALS = (
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "OPENCODE",
    "CLAUDECODE",
)


class Caller(msgspec.Struct, frozen=True):
    """The default is a person at a terminal, whose tools are those of the runtime's command line."""

    is_agent: bool = False
    through_mcp: bool = False
    """Its tools are unknown, so it is capped at `mcp_max_profile`."""
    depth: int = 0
    ceilings: tuple[Limits, ...] = ()
    model: Candidate | None = None
    """The model of a live session, which then counts as the parent's."""
    commands: tuple[str, ...] = ()
    """The checks that a person gave, or that this agent's approvals and hooks have let through."""
    shares_tools: bool = False
    """A child that names no toolsets gets this caller's tools, within its profile."""

    def within_environment(self) -> "Caller":
        """Add the depth and ceiling that this process inherited, if it runs inside a child."""
        try:
            depth = msgspec.convert(variable("POLYROUTE_DEPTH") or "0", int, strict=False)
            inherited = variable("POLYROUTE_CEILING")
            ceilings = (msgspec.json.decode(inherited, type=Limits),) if inherited else ()
        except msgspec.DecodeError as error:
            raise PolyrouteError(
                f"POLYROUTE_DEPTH or POLYROUTE_CEILING is not valid: {error}",
                hint="polyroute sets them for its own children; unset them.",
            ) from None
        return replace(
            self,
            is_agent=self.is_agent or depth > 0 or bool(variable("HERMES_SESSION_ID")),
            depth=max(self.depth, depth),
            ceilings=tuple(dict.fromkeys([*self.ceilings, *ceilings])),
        )

    def within(self, other: "Caller") -> "Caller":
        """For a run that `other` goes on with."""
        return replace(
            self,
            is_agent=self.is_agent or other.is_agent,
            through_mcp=self.through_mcp or other.through_mcp,
            ceilings=(*self.ceilings, *other.ceilings),
        )

    def check_depth(self, delegation: DelegationSettings) -> None:
        if self.depth >= delegation.max_spawn_depth:
            raise PolyrouteError(
                f"the depth cap of {delegation.max_spawn_depth} is reached, so no child can start",
                hint="Do this work yourself, or raise delegation.max_spawn_depth.",
            )

    @property
    def may_give_commands(self) -> bool:
        """A command from a model would pass by its runtime's approvals and hooks. See `commands`."""
        return not self.is_agent and not any(map(variable, _AGENT_TERMINALS))

    def has(self, tool: str) -> bool:
        """Whether its own limits give it that tool on this machine, and not only in a container."""
        return all(
            profiles.intersect({tool}, {*each.tools}) and not each.terminal.is_box for each in self.ceilings
        )

    def may_read_files(self, delegation: DelegationSettings) -> bool:
        bounds = [ceiling.tools for ceiling in self.ceilings]
        if self.through_mcp:
            bounds.append(delegation.profiles[delegation.mcp_max_profile].toolsets)
        return all({"read_file", "file", "all", "*"} & {*names} for names in bounds)

    def grant(
        self,
        asked: Sequence[str] | None,
        profile: Profile,
        inventory: Inventory,
        delegation: DelegationSettings,
    ) -> Grant:
        toolsets = inventory.toolsets
        bounds = [profiles.limits_of(profile, toolsets)]
        if self.through_mcp:
            bounds.append(profiles.limits_of(delegation.profiles[delegation.mcp_max_profile], toolsets))
        bounds += self.ceilings or [Limits(tuple(inventory.own_tools), "write", True)]
        return profiles.grant(asked, bounds, toolsets)


PERSON = Caller()
