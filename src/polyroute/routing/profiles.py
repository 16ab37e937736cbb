"""What a child may do: (what was asked for) ∩ (its profile) ∩ (its parent's limits).

Sets hold tool names. A name that ends in `*` stands for a whole MCP server, whose tools are
known only once it has started.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError, suggest
from polyroute.settings import Memory, Profile, Terminal

Toolsets = Mapping[str, Sequence[str]]

_NEVER = {"clarify", "delegate_task", "polyroute_runs"}
COMMAND_TOOLS = {"terminal", "process", "process_manage", "execute_code"}
WRITING_TOOLS = {"write_file", "patch", *COMMAND_TOOLS}
FILE_TOOLS = {"read_file", "search_files", *WRITING_TOOLS}


class Limits(Struct, frozen=True):
    """A child's limits, which are also the ceiling of whatever it starts."""

    tools: tuple[str, ...] = ()
    memory: Memory = "none"
    memory_provider_tools: bool = False
    terminal: Terminal = Terminal()

    @property
    def writes(self) -> bool:
        return not WRITING_TOOLS.isdisjoint(self.tools)

    def without(self, tools: Set[str]) -> "Limits":
        return replace(self, tools=tuple(tool for tool in self.tools if tool not in tools))


class Inventory(Struct, frozen=True):
    """What a runtime has on this machine."""

    toolsets: Toolsets
    own_tools: Sequence[str]
    """The tools of a person at this runtime's command line."""
    can_search: bool = False
    warnings: Sequence[str] = ()


class Grant(Struct, frozen=True):
    limits: Limits
    trimmed: tuple[str, ...] = ()


def resolve(names: Iterable[str], toolsets: Toolsets) -> set[str]:
    known = {tool for tools in toolsets.values() for tool in tools}
    resolved: set[str] = set()
    for name in names:
        if name in ("all", "*"):
            resolved.add("*")
        elif name in toolsets:
            resolved.update(toolsets[name])
        elif _covers(known, name):
            resolved.add(name)
        else:
            raise PolyrouteError(f"unknown toolset or tool '{name}'", hint=suggest(name, {*toolsets, *known}))
    return resolved


def limits_of(profile: Profile, toolsets: Toolsets) -> Limits:
    tools = resolve(profile.toolsets, toolsets)
    if profile.memory == "write":
        tools.add("memory")
    return Limits(tuple(sorted(tools)), profile.memory, profile.memory_provider_tools, profile.terminal)


def grant(asked: Sequence[str] | None, bounds: Sequence[Limits], toolsets: Toolsets) -> Grant:
    """Intersect the request with each bound: the profile first, then the ceilings above it.

    With nothing asked for, the child gets its profile's tools.
    """
    wanted = set(bounds[0].tools) if asked is None else resolve(asked, toolsets)
    tools = wanted - _NEVER
    for bound in bounds:
        tools = intersect(tools, set(bound.tools)) - _NEVER
    memory = min((bound.memory for bound in bounds), key=get_args(Memory).index)
    if memory != "write":
        tools.discard("memory")
    # A boxed parent's children stay in its box, whatever their own profile says.
    boxes = [bound.terminal for bound in bounds if bound.terminal.is_box]
    terminal = boxes[-1] if boxes else bounds[0].terminal
    provider_tools = all(bound.memory_provider_tools for bound in bounds)
    limits = Limits(tuple(sorted(tools)), memory, provider_tools, terminal)
    return Grant(limits, tuple(sorted(name for name in wanted - {"*"} if not intersect({name}, tools))))


def intersect(one: Set[str], other: Set[str]) -> set[str]:
    return {name for name in one if _covers(other, name)} | {name for name in other if _covers(one, name)}


def _covers(names: Set[str], name: str) -> bool:
    return name in names or any(each.endswith("*") and name.startswith(each[:-1]) for each in names)
