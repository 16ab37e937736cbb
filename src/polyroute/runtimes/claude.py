"""Claude Code: set up from its documented formats. It runs no children."""

from collections.abc import Sequence
from pathlib import Path

from polyroute.runtimes.target import Target, folder_from


def target(command: Sequence[str]) -> Target:
    return Target(
        runtime="claude",
        home=folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude"),
        config=folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        syntax="json",
        servers_key="mcpServers",
        entry={"type": "stdio", "command": command[0], "args": [*command[1:], "mcp"]},
        next_steps=["claude mcp list"],
    )
