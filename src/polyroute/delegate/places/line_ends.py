"""Where git converts line ends, has a run's worktrees get each file with the ends that the user's has."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from polyroute.delegate.places.staging import Staging
from polyroute.delegate.tree.git import line, names

# Matches `i/lf    w/crlf  attr/text=auto eol=lf \tdocs/a.txt`: stored with LF, and so open to conversion.
_CONVERTED = re.compile(r"(?s)i/lf +w/(lf|crlf) +attr/(?!-text)[^\t]*?(?:eol=(\w+))? *\t(.*)")


def follow(users: Staging, git_dir: Path, own_git: Callable[..., bytes]) -> None:
    """The commoner end becomes the default, and each file that differs gets an attribute."""
    setting = line(users.git("config", "--type=bool-or-str", "core.autocrlf", ok=(0, 1)))
    converts_all = setting in ("true", "input")
    which = [] if converts_all else [":(exclude,attr:!text !eol !crlf)"]
    listed = names(users.git("ls-files", "-z", "--eol", "--", *which))
    files = [found.groups() for each in listed if (found := _CONVERTED.fullmatch(each))]
    if not files:
        return
    usual = Counter(end for end, _, _ in files).most_common(1)[0][0]
    own_git("config", "core.eol", usual)
    if converts_all:
        own_git("config", "core.autocrlf", "true" if usual == "crlf" else "input")
    rules = [f"{_pattern(name)} text=auto eol={end}\n" for end, told, name in files if end != (told or usual)]
    path, mark = git_dir / "info" / "attributes", b"\n# line ends\n"
    theirs = path.read_bytes().partition(mark)[0] if path.exists() else b""
    path.write_bytes(theirs + mark + os.fsencode("".join(rules)))


def _pattern(name: str) -> str:
    return json.dumps("/" + re.sub(r"[\\*?[]", r"\\\g<0>", name), ensure_ascii=False)
