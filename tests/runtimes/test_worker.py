"""The worker under the launchers and systems that Hermes comes with."""

import ast
import os
import re

import pytest
from support.machine import CHECKOUT, HERMES, POLYROUTE, wait_for
from support.server import call, steps

from polyroute.formats.files import patiently
from polyroute.processes.supervisor import STOP_FILE
from polyroute.runtimes.hermes.inside.polyroute_bridge.names import USES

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


def foreign_names(source):
    """The private names that a file uses and its classes do not define, and the constants that it patches."""
    used, own = set(), set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ClassDef():
                own |= set(re.findall(r"(?:def |self\.)(\w+)(?:\(self|:| =)", ast.unparse(node)))
            case ast.Attribute(attr=name, ctx=ast.Store()) if name.isupper():
                used.add(name)
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)) | ast.alias(name=name):
                used.update(re.findall(r"\A_[A-Za-z]\w*\Z", name))
    return used - own


def test_every_private_name_of_hermes_is_in_the_table_that_doctor_checks():
    folder = CHECKOUT / "src" / "polyroute" / "runtimes" / "hermes"
    files = [*folder.glob("inside/**/*.py"), *folder.glob("plugin/**/*.py")]
    used = {name for file in files for name in foreign_names(file.read_bytes())}
    listed = {name for use in USES for names in use.names.values() for name in names.split()}
    assert {"_entries", "_queue_listener", "_tool_search_scoped_names", "CLI_CONFIG"} <= used
    # Python's, two suffixes, and a variable.
    assert used - listed == {"_exit", "_run_exitfuncs", "_callback", "_image", "_HERMES_GATEWAY"}
