import importlib.util
import json
import os
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def installed(hermes, cli):
    hermes.configure(tools={"tool_search": {"enabled": "off"}}, mcp_discovery_timeout=30)
    hermes.configure(agent={"environment_probe": False})  # a second of each session
    for _ in range(2):
        cli("setup", "--runtime", "hermes")
    return hermes


class StandIn:
    """A session without its agent, which takes seconds to start. It is the `ctx` of the installed plugin."""

    def __init__(self, machine):
        self.middleware, self.handlers = {}, {}
        self.session_cwd = lambda: machine.work

    def register_middleware(self, kind, function):
        self.middleware[kind] = function

    def register_command(self, name, handler, **_):
        self.handlers[name] = handler

    def register_tool(self, name, handler, **_):
        self.handlers[name] = handler

    def inject_message(self, text):
        return True

    def offer(self, *names):
        tools = [{"name": name, "parameters": {}} for name in ("delegate_task", *names)]
        self.middleware["llm_request"](request={"tools": tools}, session_id="1")

    def delegate(self, goal, **arguments):
        answer = self.middleware["tool_execution"](
            tool_name="delegate_task",
            args={"goal": goal, **arguments},
            next_call=lambda _: pytest.fail("the native tool was called"),
            session_id="1",
        )
        return json.loads(answer)

    def runs(self, **arguments):
        return json.loads(self.handlers["polyroute_runs"](arguments, session_id="1"))


@pytest.fixture
def stand_in(machine, monkeypatch):
    """Call it to load the installed plugin into this process. Its worker and the children are real."""
    name = "installed_plugin"

    def load():
        monkeypatch.setattr(os, "environ", dict(machine.env))
        monkeypatch.chdir(machine.work)
        monkeypatch.setitem(sys.modules, "tools.interrupt", SimpleNamespace(is_interrupted=lambda: False))
        monkeypatch.setitem(sys.modules, "hermes_cli.plugins", SimpleNamespace())
        file = machine.hermes_home / "plugins" / "polyroute" / "__init__.py"
        spec = importlib.util.spec_from_file_location(name, file)
        plugin = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(plugin)
        session = StandIn(machine)
        plugin.register(session)
        session.offer("read_file", "search_files", "write_file", "patch", "terminal", "process")
        return session

    yield load
    for module in [each for each in sys.modules if each.startswith(name)]:
        del sys.modules[module]
