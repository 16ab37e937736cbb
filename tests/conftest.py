import contextlib
import io
import itertools
import os
import re
import sys

import certifi
import pytest
from support.desk import Desk
from support.machine import CHECKOUT, Machine, Result
from support.scripted import Scripted
from support.server import Server

from polyroute.cli import main


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


@pytest.fixture(scope="session")
def one_authority(tmp_path_factory):
    """Hermes parses its certificates many times as it starts, which is a fifth of a short session."""
    pem = re.search(r"(?s)-----BEGIN.*?END CERTIFICATE-----\n", certifi.contents())[0]
    (path := tmp_path_factory.mktemp("tls") / "one.pem").write_text(pem)
    return path


@pytest.fixture
def machine(tmp_path, one_authority):
    """Call it to run the installed `polyroute`."""
    machine = Machine(tmp_path)
    machine.env["SSL_CERT_FILE"] = str(one_authority)
    yield machine
    machine.close()


@pytest.fixture
def desk(tmp_path, machine, monkeypatch):
    """An export leaves a note in the data folder, so this too is on the scratch machine."""
    monkeypatch.setattr(os, "environ", machine.env)
    return Desk(tmp_path)


@pytest.fixture
def hermes(machine, server, request):
    """A machine with the real Hermes, whose model is the scripted one.

    In a test of logic, which is marked `scripted`, its commands run in this process and start no runtime.
    """
    if request.node.get_closest_marker("scripted"):
        model = request.getfixturevalue("model")
        model.requests, model.script = server.requests, lambda asked: server.script(asked)
        machine.in_process = request.getfixturevalue("cli")
    return machine.with_hermes(server)


@pytest.fixture(params=["forked", "spawned"])
def either_way(request, hermes):
    """The same, once with the warm worker and once with a process for each child."""
    hermes.settings(delegation={"warm_worker": request.param == "forked"})
    return hermes


@pytest.fixture(params=["forked", "spawned", "kept"])
def each_way(request, hermes):
    """Those two, and as a later call of a session's worker. A test may also ask for its `spare`."""
    hermes.settings(delegation={"warm_worker": request.param in ("forked", "kept")})
    if request.param in ("kept", "spare"):
        hermes.command = [sys.executable, "-P", CHECKOUT / "tests" / "support" / "in_worker.py"]
    return hermes


@pytest.fixture
def cli(machine, monkeypatch):
    """Runs the command line in this process, on the scratch machine. For commands that start no child."""

    def run(*arguments, code=0, stdin="", env=None):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
        with monkeypatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.setattr(os, "environ", {**machine.env, **(env or {})})
            patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            patch.chdir(machine.work)
            with pytest.raises(SystemExit) as ended:
                main(list(map(str, arguments)))
        printed = [stream.buffer.getvalue().decode(errors="surrogateescape") for stream in (out, err)]
        assert code is None or ended.value.code == code, "".join(printed)
        return Result(arguments, ended.value.code, *printed)

    return run


@pytest.fixture
def model(machine, monkeypatch):
    """With it, the children of `cli` are answered by its `script`, and no runtime starts."""
    runner = Scripted()
    machine.configure(model={"provider": "custom", "default": "big"})
    monkeypatch.setattr("polyroute.runs.session.Session.runner", lambda self, name: runner)
    return runner


def _is_a_further_way(item):
    ways = getattr(getattr(item, "callspec", None), "params", {})
    return item.get_closest_marker("one_way") and ways.get("each_way", ways.get("either_way")) != "forked"


def pytest_collection_modifyitems(items):
    if not os.environ.get("POLYROUTE_TEST_EVERY_WAY"):
        items[:] = itertools.filterfalse(_is_a_further_way, items)
    for item in items:
        if "hermes" in item.fixturenames:
            item.add_marker(pytest.mark.hermes)
