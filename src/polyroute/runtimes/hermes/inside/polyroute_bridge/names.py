"""The names of Hermes's that the worker and the plugin rest on, and what is lost without each.

Hermes renames its private ones freely, so every one that is used must stand in `USES`.
"""

import functools
import re
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .modules import Refusal, hermes, is_later, own_files


class _Use(NamedTuple):
    loss: str
    """What holds if any of the names is missing."""
    names: dict[str, str]
    """By their owner: a `module`, a `module:Class`, or an object of a `module:Class()`."""
    builds: Literal["all", "first", "later"] = "all"
    is_vital: bool = False
    """The worker does not start without it."""


_AGENT, _FRONT, _POOL = "run_agent:AIAgent", "cli:HermesCLI", "agent.credential_pool:CredentialPool"
_LOGGED_OUT = "children that refresh an Anthropic login side by side can log you out"
_CHORES = "each child does the chores of a person's session"
_UNGUARDED = "a check is not held to the terminal's rule against ending the gateway"
_LONGER = "a child's prompt is longer"

REFRESHING = _Use(
    _LOGGED_OUT,
    {
        _POOL: "_refresh_entry _persist _replace_entry _entry_needs_refresh",
        f"{_POOL}()": "_entries",
        "agent.anthropic_adapter": "_refresh_oauth_token _get_hermes_oauth_file",
    },
    "first",
)
USES = (
    _Use(
        "no child can be built from your settings",
        {
            "run_agent": "AIAgent",
            "cli": "CLI_CONFIG load_cli_config",
            _FRONT: "_ensure_runtime_credentials _resolve_turn_agent_config",
            "hermes_cli.config": "DEFAULT_CONFIG load_config read_raw_config apply_terminal_config_to_env",
            "hermes_cli.env_loader": "load_hermes_dotenv",
            "hermes_cli.runtime_provider": "resolve_runtime_provider",
            "hermes_state": "SessionDB",
        },
        is_vital=True,
    ),
    _Use(
        "a child cannot be held to its limits and your hooks",
        {
            "agent.shell_hooks": "register_from_config iter_configured_hooks allowlist_entry_for",
            "agent.skill_utils": "get_all_skills_dirs",
            "hermes_cli.managed_scope": "get_managed_dir",
            "hermes_cli.tools_config": "_get_platform_tools",
            "tools.file_tools": "_resolve_path_for_task get_read_block_error",
            "tools.terminal_tool": "set_approval_callback _get_env_config",
            "toolsets": "TOOLSETS create_custom_toolset resolve_toolset get_toolset_names",
        },
        is_vital=True,
    ),
    # A child that needs one of these is refused, by `require`.
    _Use("no child's login can be resolved", {f"{_FRONT}()": "_explicit_api_key _explicit_base_url"}),
    _Use(
        "no child can run, since a call that a hook blocks would go unreported",
        {"hermes_cli.plugins:PluginManager()": "_hooks"},
    ),
    _Use(
        "no child can run while `provider_routing` is set",
        {f"{_FRONT}()": "_providers_only _providers_ignore _provider_require_params"},
    ),
    _Use("no child can use a model alias's endpoint", {"hermes_cli.model_switch": "_load_direct_aliases"}),
    # Children run without these.
    _Use("only the environment tells if approvals are bypassed", {"tools.approval": "_YOLO_MODE_FROZEN"}),
    _Use("Hermes may build a child's list of tools anew", {f"{_AGENT}()": "_skip_mcp_refresh"}),
    _Use("a child gets no tools of your memory provider", {f"{_AGENT}()": "_memory_manager"}),
    _Use(
        "a child without project rules may see a subfolder's",
        {f"{_AGENT}()": "_subdirectory_hints"},
        "first",
    ),
    _Use(
        "a reply that was cut off may be left out of the costs, and not be named as such",
        {
            _AGENT: "_interruptible_api_call _interruptible_streaming_api_call _get_transport",
            "hermes_constants": "PARTIAL_STREAM_STUB_ID",
        },
    ),
    _Use("reasoning that has no opening tag stays in an answer", {_AGENT: "_strip_think_blocks"}),
    _Use("your `on_session_finalize` hooks do not run for children", {"cli": "_notify_session_finalize"}),
    _Use(_LOGGED_OUT, {"hermes_cli.auth": "_auth_store_lock"}),
    _Use(_LOGGED_OUT, {"agent.credential_pool": "_SINGLE_USE_REFRESH_PROVIDERS"}, "later"),
    REFRESHING,
    _Use(
        _CHORES,
        {"cli": "_run_state_db_auto_maintenance _run_checkpoint_auto_maintenance", _FRONT: "_console_print"},
    ),
    _Use(_CHORES, {_FRONT: "_init_session_store _write_terminal_breadcrumb"}, "later"),
    _Use(_LONGER, {"agent.system_prompt": "STEER_CHANNEL_NOTE HERMES_AGENT_HELP_GUIDANCE"}),
    _Use(_LONGER, {_AGENT: "_build_system_prompt"}),
    _Use(_LONGER, {"agent.system_prompt": "HERMES_AGENT_HELP_GUIDANCE_NO_SKILLS"}, "later"),
    _Use("a forked child writes nothing to Hermes's logs", {"hermes_logging": "_queue_listener"}),
    _Use("Hermes loads more slowly", {"tools.registry": "_module_registers_tools"}),
    # The plugin's.
    _Use(
        "your `pre_tool_call` hooks do not see a `delegate_task` that polyroute runs",
        {"hermes_cli.plugins": "_dispatch_pre_tool_call_hooks"},
        "later",
    ),
    _Use(
        "polyroute cannot run a `delegate_task` while tools are hidden behind `tool_search`",
        {"agent.tool_executor": "_tool_search_scoped_names"},
    ),
    _Use(
        "an agent can only name a check, and not give a command",
        {"tools.terminal_tool": "_check_all_guards _get_env_config"},
    ),
    _Use(_UNGUARDED, {"hermes_cli.cron": "_contains_gateway_lifecycle_command"}, "first"),
    _Use(_UNGUARDED, {"tools.terminal_tool": "_pre_exec_block _Rejected"}, "later"),
)


def absent(use: _Use, *, of_objects: bool = False) -> list[str]:
    """The attributes of objects are looked for only on request, since that reads all of Hermes's source."""
    return [
        f"{owner.replace(':', '.').removesuffix('()')}.{name}"
        for owner, names in use.names.items()
        if of_objects or not owner.endswith("()")
        for name in names.split()
        if not _has(owner, name)
    ]


def _has(owner: str, name: str) -> bool:
    if owner.endswith("()"):  # to build one would take a login
        return name in _attributes_in_source()
    module, _, kind = owner.partition(":")
    try:
        return hasattr(getattr(hermes(module), kind, None) if kind else hermes(module), name)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        return False


@functools.cache
def _attributes_in_source() -> set[str]:
    texts = (Path(file).read_text("utf-8", "replace") for file in own_files() if file.endswith(".py"))
    return {name for text in texts for name in re.findall(r"""[."'](_\w+)""", text)}


def _lack(use: _Use, names: list[str]) -> str:
    return f"this Hermes has no {', '.join(names)}, so {use.loss}"


def require_vital() -> None:
    for use in USES:
        if use.is_vital and (names := absent(use)):
            sys.exit(_lack(use, names))


def require(owner: Any, *names: str) -> None:
    """Refuse the child unless that module or object has them."""
    for name in names:
        if not hasattr(owner, name):
            use = next(use for use in USES if name in " ".join(use.names.values()).split())
            raise Refusal(_lack(use, [name]))


def lacks() -> list[str]:
    """For `doctor`: what this build should have and has not."""
    build = "later" if is_later() else "first"
    expected = [use for use in USES if use.builds in ("all", build)]
    return [_lack(use, names) for use in expected if (names := absent(use, of_objects=True))]
