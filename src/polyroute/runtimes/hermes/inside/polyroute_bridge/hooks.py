"""The user's hooks. One that the user has not approved is never run, and never approved here."""

import os
from typing import Any

from . import names
from .modules import Emit, hermes, optional


def unapproved(config: dict[str, Any]) -> list[str]:
    hooks = hermes("agent.shell_hooks")
    return [
        f"the {hook.event} hook `{hook.command}`"
        for hook in hooks.iter_configured_hooks(config)
        if not hooks.allowlist_entry_for(hook.event, hook.command)
    ]


def register(config: dict[str, Any], emit: Emit) -> None:
    os.environ.pop("HERMES_ACCEPT_HOOKS", None)
    hermes("agent.shell_hooks").register_from_config({**config, "hooks_auto_accept": False})
    for hook in unapproved(config):
        emit(
            "warning", text=f"{hook} was skipped, since it is not approved: start `hermes` once to approve it"
        )
    if config.get("hooks") and (webhooks := optional("agent.outbound_webhooks")):
        webhooks.register_from_config(config)

    def report_block(tool_name: str = "", error_type: str = "", error_message: str = "", **_: Any) -> None:
        if error_type == "plugin_block":
            emit("blocked", name=tool_name, reason=error_message)

    manager = hermes("hermes_cli.plugins").get_plugin_manager()
    names.require(manager, "_hooks")
    manager._hooks.setdefault("post_tool_call", []).append(report_block)


def end_session(session_id: str) -> None:
    if notify := getattr(hermes("cli"), "_notify_session_finalize", None):
        notify(session_id=session_id, platform="tool")
