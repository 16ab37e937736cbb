"""Starts a process that outlives this one, and whatever started this one."""

import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from polyroute.processes.supervisor import own_group


def start(argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """`options` are those of `Popen`.

    An MCP client on Windows keeps its server in a job object, and ends all of that job when it
    leaves. Where the job forbids breaking away, the process is started inside it.
    """
    group = own_group()
    if sys.platform == "win32":
        try:
            flags = group["creationflags"] | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(argv, creationflags=flags, **options)
        except PermissionError:
            pass
    return subprocess.Popen(argv, **group, **options)
