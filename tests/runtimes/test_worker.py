"""The worker under the launchers and systems that Hermes comes with."""

import os

import pytest
from support.machine import HERMES, POLYROUTE, wait_for
from support.server import call, steps

from polyroute.formats.files import patiently
from polyroute.processes.supervisor import STOP_FILE

# What the bootstrap of a git install does when its packages are out of date.
RELAUNCH = """
import os, sys
if "RELAUNCHED" not in os.environ:
    print("Updating packages", flush=True)
    os.environ["RELAUNCHED"] = "1"
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
sys.path.insert(0, {packages!r})
del sys.modules[__name__]
import hermes_bootstrap
"""


def test_a_hermes_that_starts_its_process_anew_still_runs_children(either_way):
    venv = either_way.root / "venv"
    either_way.run(HERMES.with_name("python"), "-m", "venv", "--without-pip", venv)
    (packages,), (real,) = venv.glob("lib/*/site-packages"), HERMES.parents[1].glob("lib/*/site-packages")
    either_way.write(packages / "hermes_bootstrap.py", RELAUNCH.format(packages=str(real)))
    either_way.write(venv / "bin" / "hermes", "").chmod(0o755)
    either_way.settings(executables={"hermes": str(venv / "bin" / "hermes")})
    assert either_way("run", "x").stdout == "OK\n"


def test_a_child_ends_its_own_shell_when_asked_by_a_file(hermes, server):
    """Windows has no signal for that."""
    server.script = steps(call("terminal", command="sleep 984"), "OK")
    process = hermes.start(POLYROUTE, "run", "x", "--task-type", "code", "--json")
    wait_for(lambda: "sleep 984" in hermes.processes().values())
    (folder,) = hermes.home.glob(".local/share/polyroute/runs/*/children/*")
    (folder / STOP_FILE).touch()
    assert '"interrupted"' in process.communicate(timeout=60)[0]
    assert hermes.processes() == {}


@pytest.mark.parametrize(("platform", "tries"), [("win32", 3), ("linux", 1)])
def test_only_on_windows_is_a_file_in_use_tried_again(platform, tries):
    made = []

    def replace():
        made.append(os.getpid())
        if len(made) < 3:
            raise PermissionError

    try:
        patiently(replace, platform)
    except PermissionError:
        assert platform == "linux"
    assert len(made) == tries
