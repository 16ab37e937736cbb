"""The shape of the settings. Defaults that belong to a preset are in `defaults/presets`."""

from typing import Any, ClassVar, Literal

from msgspec import Struct, field

from polyroute.formats.schema import Count, Dollars, Names, Positive, Seconds

Memory = Literal["none", "read", "write"]
TaskType = Literal["code", "research", "inspection"]


class Candidate(Struct, frozen=True, omit_defaults=True):
    """A model or a pattern of models. With no provider, it is the parent's."""

    shorthand: ClassVar[str] = "model"
    kinds: ClassVar[dict[str, Any]] = {"config": {"temperature": float, "top_p": float, "max_tokens": int}}
    model: str | None = None
    provider: str | None = None
    config: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return "/".join(filter(None, [self.provider, self.model or "default model"]))


class Terminal(Struct, frozen=True, omit_defaults=True):
    backend: Literal["local", "docker", "singularity", "modal", "daytona", "ssh"] | None = None
    image: str | None = None
    cwd: str | None = None

    @property
    def is_box(self) -> bool:
        """Commands run somewhere other than on this machine's own shell."""
        return self.backend not in (None, "local")


class Profile(Struct, frozen=True):
    """The defaults are those of `restricted`, so that an omitted key never widens a profile."""

    toolsets: Names = ("read_file", "search_files", "web")
    memory: Memory = "none"
    memory_provider_tools: bool = False
    terminal: Terminal = Terminal()
    description: str = ""


class DelegationSettings(Struct, frozen=True):
    default_profile: str | None = None
    mcp_max_profile: str = "restricted"
    max_concurrent_children: Positive = 10
    max_spawn_depth: Positive = 3
    timeout_seconds: Seconds = 600
    idle_timeout_seconds: Seconds = 300
    startup_timeout_seconds: Seconds = 120
    warm_worker: bool = True
    worker_idle_seconds: Seconds = 600
    kernel_confinement: bool = True
    """A confined child cannot use `sudo`."""
    unconfined_builders: bool = False
    profiles: dict[str, Profile] = field(default_factory=dict)


class Worktrees(Struct, frozen=True):
    writable: tuple[str, ...] = ()
    setup: str = ""


class Lane(Struct, frozen=True):
    name: str | None = None
    runtime: str = "hermes"
    provider: str | None = None
    model: str | None = None


class Lanes(Struct, frozen=True):
    parent: Lane = Lane()
    specialist: Lane = Lane()
    long_context: Lane = Lane()
    orchestrator: Lane = Lane()
    fanout: Lane = Lane()


class Thresholds(Struct, frozen=True):
    reasoning_max_tokens: Count = 50_000
    specialist_max_tokens: Count = 200_000
    long_context_over_tokens: Count = 300_000
    long_context_min_files: Positive = 5
    fanout_min_subtasks: Positive = 2
    orchestrator_min_domains: Positive = 2


class Cues(Struct, frozen=True):
    """Words and phrases, matched whole and in any case; `*` stands for up to four words, or in a word
    for any letters."""

    file_nouns: Names = ()
    item_nouns: Names = ()
    independent: Names = ()
    protected_files: Names = ()
    write_verbs: Names = ()
    irreversible: Names = ()
    destroy_verbs: Names = ()
    valuables: Names = ()
    act_verbs: Names = ()
    live_things: Names = ()
    code_things: Names = ()
    talk: Names = ()
    tiny: Names = ()
    edits: Names = ()
    whole_codebase: Names = ()
    comparison: Names = ()
    clean_room: Names = ()
    structured: Names = ()
    review: Names = ()
    code: Names = ()
    research: Names = ()


class RoleNames(Struct, frozen=True):
    orchestrator: str | None = None
    researcher: str | None = None
    builder: str | None = None
    synthesizer: str | None = None
    verifier: str | None = None
    fallback: str | None = None


class RoleTools(Struct, frozen=True):
    orchestrator: Names = ()
    researcher: Names = ("web", "browser")
    builder: Names = ("terminal", "file")
    synthesizer: Names = ()
    verifier: Names = ()
    fallback: Names = ()


class BrainLimits(Struct, frozen=True):
    max_parallel: Positive = 3
    timeout_sec: Seconds = 600
    retry_count: Count = 1
    orchestrator_timeout_sec: Seconds = 120
    orchestrator_retry_count: Count = 1
    artifacts_dir: str = ".hermes/plans/polybrain"


class Polybrain(Struct, frozen=True):
    models: RoleNames = RoleNames()
    providers: RoleNames = RoleNames()
    toolsets: RoleTools = RoleTools()
    settings: BrainLimits = BrainLimits()


class Sources(Struct, frozen=True):
    allow_private_hosts: bool = False
    allow_domains: Names = ()
    block_domains: Names = ()
    contact: str | None = None


class Price(Struct, frozen=True):
    """In dollars a million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None
    """For input that is read from the provider's cache, and written to it. Unset, they are `input`."""


class Settings(Struct, frozen=True):
    format_version: Literal[1] = 1
    preset: str = "default"
    matrix: str = "inherit"
    roles: dict[str, tuple[Candidate, ...]] = field(default_factory=dict)
    delegation: DelegationSettings = field(default_factory=DelegationSettings)
    worktrees: Worktrees = Worktrees()
    lanes: Lanes = Lanes()
    thresholds: Thresholds = Thresholds()
    cues: Cues = Cues()
    route_as_if_installed: bool = False
    """`route` then names a lane's runtime even where it is missing."""
    polybrain: Polybrain = Polybrain()
    sources: Sources = Sources()
    checks: dict[str, str] = field(default_factory=dict)
    prices: dict[str, Price] = field(default_factory=dict)
    executables: dict[str, str] = field(default_factory=dict)
