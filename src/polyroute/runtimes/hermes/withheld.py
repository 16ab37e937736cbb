"""What `hermes chat` applies and a child does not get. Everything else reaches a child.

Nor is Hermes's question before an expensive model asked: the user chose the model, in a role or a flag.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, field

from polyroute.formats.yaml_file import section


class Withheld(Struct, frozen=True):
    reason: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Keys of Hermes's config, each with the value that a child gets; None where it is not read."""
    variables: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    """Those of `AIAgent`. Its callbacks, which drive a person's screen, are never passed on either."""


WITHHELD = (
    Withheld(
        "A child has nobody to ask, and nothing is approved in your name.",
        {
            "approvals.mode": "manual",
            "command_allowlist": [],
            "hooks_auto_accept": False,
            "delegation.subagent_auto_approve": False,
        },
        ("HERMES_YOLO_MODE", "HERMES_ACCEPT_HOOKS"),
    ),
    Withheld(
        "Another model would answer unannounced. Name a role's fallbacks in `roles`.",
        dict.fromkeys(["fallback_providers", "fallback_model", "delegation.fallback_providers"]),
        arguments=("fallback_model",),
    ),
    Withheld(
        "A child's model comes from its task or its role.",
        {f"delegation.{key}": None for key in ("model", "provider", "base_url", "request_overrides")},
    ),
    Withheld(
        "A child is offered exactly the tools that it was granted.",
        {"tools.tool_search.enabled": "off"},
        arguments=("enabled_toolsets",),
    ),
    Withheld(
        "polyroute has time limits and retries of its own.",
        {"agent.auto_recovery_cycles": 0, "delegation.child_timeout_seconds": None},
    ),
    Withheld(
        "These cost time or model calls that a short task gains nothing from.",
        {
            "agent.environment_probe": False,
            "auxiliary.title_generation.enabled": False,
            "memory.nudge_interval": 0,
            "skills.creation_nudge_interval": 0,
        },
    ),
    Withheld(
        "A child's output is stored, so secrets in it stay masked.",
        {"security.redact_secrets": True},
    ),
    Withheld(
        "These shape a person's chat, and a child is none.",
        {
            "display.file_mutation_verifier": False,
            "display.turn_completion_explainer": False,
            "agent.coding_context": None,
            "platform_hints.cli": None,
            "max_concurrent_sessions": None,
        },
        arguments=("platform", "session_id", "session_db", "quiet_mode", "tool_progress_mode", "tool_delay"),
    ),
)
ARGUMENTS = [name for row in WITHHELD for name in row.arguments]
SECTIONS = sorted({key.partition(".")[0] for row in WITHHELD for key in row.settings})


def overrides() -> dict[str, Any]:
    """The table's settings, as a config to lay over the user's."""
    config: dict[str, Any] = {}
    settings = {key: value for row in WITHHELD for key, value in row.settings.items() if value is not None}
    for key, value in settings.items():
        *parents, last = key.split(".")
        inner = config
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[last] = value
    return config


def set_by_user(
    config: dict[str, Any], variables: Mapping[str, str], defaults: dict[str, Any]
) -> Iterator[tuple[list[str], str]]:
    """For each reason, the names that the user has given a value which children do not get."""
    for row in WITHHELD:
        names = [name for name in row.variables if variables.get(name, "").lower() not in ("", "0", "false")]
        for key, childs in row.settings.items():
            *parents, last = key.split(".")
            value = section(config, *parents).get(last)
            if value not in (None, "", [], {}, childs, section(defaults, *parents).get(last)):
                names.append(key)
        if names:
            yield names, row.reason
