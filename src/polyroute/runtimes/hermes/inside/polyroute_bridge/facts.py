"""Answers polyroute's questions about this Hermes. No model is called."""

import contextlib
import importlib.util
import os
import re
import socket
import sys
from typing import Any, NoReturn

from . import hooks
from .modules import hermes, own_files


def prepare_history() -> None:
    """Have Hermes create or migrate its database now: children that do so side by side collide."""
    with contextlib.suppress(Exception):  # a child meets the fault again, and reports it
        hermes("hermes_state").SessionDB().close()


def facts(sections: list[str]) -> dict[str, Any]:
    """`sections` are the parts of the config whose defaults are asked for."""
    config = hermes("hermes_cli.config").load_config()
    raw = hermes("hermes_cli.config").read_raw_config()
    toolsets = hermes("toolsets")
    known = {name: toolsets.resolve_toolset(name) for name in toolsets.get_toolset_names()}
    servers = {
        name: f"mcp__{re.sub(r'[^A-Za-z0-9_]', '_', name)}__*" for name in config.get("mcp_servers") or {}
    }
    for name, tools in servers.items():
        known[f"mcp-{name}"] = [tools]
        known.setdefault(name, [tools])
    own = hermes("hermes_cli.tools_config")._get_platform_tools(config, "cli")
    own = [f"mcp-{name}" if name in servers and name not in toolsets.TOOLSETS else name for name in own]
    search = hermes("agent.web_search_registry").get_active_search_provider()
    model = config.get("model")
    while isinstance(model, dict):  # later builds also take `default: {model: ..., provider: ...}`
        model = model.get("default") or model.get("model")
    return {
        "toolsets": known,
        "servers": servers,
        "own_tools": sorted({tool for name in own for tool in known.get(name, ())}),
        "model": str(model) if model else None,
        "can_search": bool(search and search.is_available()),
        "unapproved_hooks": hooks.unapproved(config),
        "defaults": {key: hermes("hermes_cli.config").DEFAULT_CONFIG.get(key) for key in sections},
        "code": [*filter(os.path.isdir, sys.path), *own_files()],
        "has_mcp": importlib.util.find_spec("mcp") is not None,
        # From the file itself: `load_config` may hide a parse failure behind its last good copy.
        "sees_our_server": "polyroute" in (raw.get("mcp_servers") or {}),
    }


def price(model: str, provider: str | None) -> list[float | None] | None:
    """The rates of a `Price`, from Hermes's own tables and caches."""

    def offline(*_: Any, **__: Any) -> NoReturn:
        raise OSError("a price is looked up offline")

    socket.getaddrinfo = offline  # this process ends with its answer
    entry = hermes("agent.usage_pricing").get_pricing_entry(model, provider=provider)
    if not entry:
        return None
    rates = [entry.input_cost_per_million, entry.output_cost_per_million]
    rates += [entry.cache_read_cost_per_million, entry.cache_write_cost_per_million]
    return None if None in rates[:2] else [None if rate is None else float(rate) for rate in rates]
