"""Our advice names commands and flags. An agent is told the tool call or argument for each."""

import re
from typing import Any

_ADVICE = ("error", "hint", "gaps", "warnings", "next")
_RUNS_COMMAND = re.compile(
    r"`?(?:polyroute |(?<=`))runs (?P<action>show|log|diff|apply|undo|reply|resume|cancel)(?: --wait)?"
    r"(?: (?P<run>\d[\w-]{8,}))?(?: TEXT)?(?:(?: --child)? (?P<child>\d+|N)\b)?`?"
)
# A flag in one of our own sentences, and so not within a command in backticks.
_FLAG = re.compile(
    r"`[^`]*`|(?<![\w-])--((?:no-)?write-allowed|no-model|worktree|sources-only|source|path|child|web"
    r"|read-all|from|revise|plan|each-in|broad-domains|parallel-subtasks)(?![\w=-])"
)
_ARGUMENTS = {
    "no-write-allowed": "write_allowed: false",
    "write-allowed": "write_allowed: true",
    "source": "sources",
    "from": "from_run",
    "path": "paths",
}


def with_tool_calls(document: Any, run_id: str = "") -> Any:
    """`run_id` is the run that was asked about, for an error that names none."""
    if not isinstance(document, dict):
        return document
    run_id = document.get("run_id") or run_id

    def as_call(found: re.Match[str]) -> str:
        arguments = [f'action="{found["action"]}"', f'run_id="{found["run"] or run_id or "last"}"']
        if found["child"]:
            arguments.append(f"child={found['child']}")
        if found["action"] == "reply":
            arguments.append('text="…"')
        return f"polyroute_runs({', '.join(arguments)})"

    def as_argument(found: re.Match[str]) -> str:
        return f"`{_ARGUMENTS.get(found[1], found[1].replace('-', '_'))}`" if found[1] else found[0]

    def reworded(text: Any) -> Any:
        if not isinstance(text, str):
            return text and list(map(reworded, text))
        text = text.replace("--source checks its figures", "`against` checks its figures")
        return _FLAG.sub(as_argument, _RUNS_COMMAND.sub(as_call, text))

    result = document | {key: reworded(document[key]) for key in _ADVICE if key in document}
    for key in ("results", "children"):
        if isinstance(document.get(key), list):
            result[key] = [with_tool_calls(each, run_id) for each in document[key]]
    return result
