"""A profile as OpenCode's permission map, narrowed by the user's own. In such a map, the last match wins."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from polyroute.formats import folders
from polyroute.runtimes import fences
from polyroute.runtimes.jobs import Job

_NAMES = {
    "read_file": ["read"],
    "search_files": ["glob", "grep", "list"],
    "write_file": ["edit"],
    "patch": ["edit"],
    "web_search": ["websearch"],
    "web_extract": ["webfetch"],
    "terminal": ["bash"],
}
# OpenCode has no notion of a dangerous command, so the plainest ones are denied by pattern.
_DANGEROUS = [
    *("*rm -r*", "*rm -R*", "*rm -fr*", "*rm --recursive*", "*sudo *", "*mkfs*", "dd *", "*chmod -R*"),
    *("*chown -R*", "*git reset --hard*", "*git clean -f*", "*git push*--force*", "*git push* -f*"),
]
_BUILT_IN = {"read": {"*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}}
"""What OpenCode asks about by default."""


def for_child(job: Job, users: Any) -> dict[str, Any]:
    """`users` is the `permission` of the user's config. What it would ask about is denied."""
    own = users if isinstance(users, dict) else {"*": users or "allow"}
    permission: dict[str, Any] = {"*": "deny"}
    for tool in job.limits.tools:
        for name in _NAMES.get(tool, ()):
            permission[name] = _patterns(name, job, own)
    return permission


def _patterns(name: str, job: Job, users: dict[str, Any]) -> dict[str, str] | str:
    rules = [("*", "allow"), *_BUILT_IN.get(name, {}).items()]
    for names, rule in users.items():
        if fnmatchcase(name, names):
            rules += rule.items() if isinstance(rule, dict) else [("*", rule)]
    if name == "bash":
        rules += [(pattern, "deny") for pattern in _DANGEROUS]
    rules += [(pattern, "deny") for pattern in _fenced(name, job)]
    patterns: dict[str, str] = {}
    for pattern, action in rules:
        patterns.pop(pattern, None)  # so that it moves to the end
        patterns[pattern] = "allow" if action == "allow" else "deny"
    is_plain = list(patterns)[-1] == "*"  # the web's take no patterns
    return patterns["*"] if is_plain else patterns


def _fenced(name: str, job: Job) -> list[str]:
    """What is denied. OpenCode keeps to its project, which has private files only if it holds the home."""
    if name not in ("read", "edit", "grep"):
        return []
    if name == "edit" and not job.fence.may_change:
        return ["*"]  # it cannot tell a new file from an old one
    cwd, hidden = job.cwd.resolve(), folders.private()
    project = next((each for each in (cwd, *cwd.parents) if (each / ".git").exists()), cwd)
    excepted = fences.excepted(job.fence, job.cwd, hidden)
    inside = [each for each in hidden if Path(each).is_relative_to(project) and each not in excepted]
    if name == "grep" and inside:
        return ["*"]  # its patterns are those of the search, and no paths
    paths = [Path(each).relative_to(project).as_posix() for each in inside]
    return [pattern for path in paths for pattern in (f"*{path}", f"*{path}/*")]
