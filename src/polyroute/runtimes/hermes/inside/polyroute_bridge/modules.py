"""Hermes's modules, as the worker reaches them. Features are detected; versions are never compared."""

import importlib
import importlib.util
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Emit = Callable[..., None]
"""Writes one event for polyroute: its type, then its fields."""

_NEEDED = {
    "run_agent": ["AIAgent"],
    "agent.skill_utils": ["get_all_skills_dirs"],
    "agent.shell_hooks": ["register_from_config", "iter_configured_hooks", "allowlist_entry_for"],
    "toolsets": ["create_custom_toolset", "resolve_toolset", "get_toolset_names"],
    "hermes_cli.config": ["load_config", "read_raw_config", "apply_terminal_config_to_env"],
    "hermes_cli.env_loader": ["load_hermes_dotenv"],
    "hermes_cli.managed_scope": ["get_managed_dir"],
    "hermes_cli.runtime_provider": ["resolve_runtime_provider"],
    "hermes_cli.tools_config": ["_get_platform_tools"],
    "hermes_state": ["SessionDB"],
    "tools.file_tools": ["_resolve_path_for_task", "get_read_block_error"],
    "tools.terminal_tool": ["set_approval_callback", "_get_env_config"],
}


class Refusal(Exception):
    """This Hermes would not hold the job's limits."""


def hermes(module: str) -> Any:
    return importlib.import_module(module)


def optional(module: str) -> Any:
    """A module that only some builds have, or None."""
    return hermes(module) if importlib.util.find_spec(module) else None


def await_file(path: Path) -> bool:
    """Until polyroute has written its answer there. False if the child is interrupted first."""
    while not path.exists():
        if hermes("tools.interrupt").is_interrupted():
            return False
        time.sleep(0.01)
    return True


def load() -> None:
    for module, names in _NEEDED.items():
        for name in names:
            if not hasattr(hermes(module), name):
                sys.exit(f"this Hermes has no {module}.{name}")


def _log_listener() -> Any:
    return getattr(sys.modules.get("hermes_logging"), "_queue_listener", None)


def pause_threads() -> None:
    """A fork copies no thread, and would copy any lock that Hermes's logging thread holds."""
    if listener := _log_listener():
        listener.stop()


def resume_threads() -> None:
    if listener := _log_listener():
        listener.start()
