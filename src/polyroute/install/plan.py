"""The plan for one home, from three states: wanted, last written and actual. Pure."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from polyroute.install.manifest import digest

Action = Literal["create", "update", "replace", "remove", "move", "keep", "unchanged"]
"""`replace` backs up the user's version first. `keep` leaves a file that is not as we would have it."""


class Change(Struct, frozen=True):
    action: Action
    path: str
    """In a plan, relative to the home and with forward slashes. In a report, absolute."""
    why: str = ""


def is_users(path: str) -> bool:
    """polybrain's config.yaml is there to be edited, and survives everything."""
    return path.endswith("/polybrain/config.yaml")


def changes(
    wanted: Mapping[str, bytes],
    written: Mapping[str, Sequence[str]],
    actual: Mapping[str, str | None],
    *,
    force: bool,
    prune: bool,
) -> list[Change]:
    """`written` and `actual` hold hashes; `actual` has None for a missing file."""
    found = []
    for path in sorted({*wanted, *written}):
        now = actual[path]
        unedited = now in written.get(path, ())
        if path not in wanted and now is None:
            continue
        if path not in wanted and unedited and prune:
            found.append(Change("remove", path))
        elif path not in wanted:
            why = "no longer shipped or asked for; --prune removes it" if unedited else "you edited it"
            found.append(Change("keep", path, why))
        elif now is None:
            found.append(Change("create", path))
        elif now == digest(wanted[path]) or (is_users(path) and not unedited):
            found.append(Change("unchanged", path))
        elif unedited:
            found.append(Change("update", path))
        elif force:
            found.append(Change("replace", path))
        else:
            found.append(Change("keep", path, "you edited it; --force backs it up and replaces it"))
    return found


def hashes_after(
    planned: Sequence[Change],
    wanted: Mapping[str, bytes],
    written: Mapping[str, Sequence[str]],
    *,
    done: bool,
) -> dict[str, list[str]]:
    """The manifest's hashes. Until all is `done`, a file is ours in its old state and in its new one."""
    hashes = {}
    for change in planned:
        old = list(written.get(change.path, ()))
        new = [digest(wanted[change.path])] if change.path in wanted else []
        if change.action == "keep":
            hashes[change.path] = old
        else:
            hashes[change.path] = new if done else list(dict.fromkeys(old + new))
    return {path: each for path, each in hashes.items() if each}
