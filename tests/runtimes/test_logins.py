"""A single-use Anthropic login survives a fan-out, and a key that a provider quotes is shown nowhere."""

import json
import sys
import time

import pytest
from support.machine import POLYROUTE, wait_for
from support.server import HANG, Reply, call, steps

from polyroute.runtimes import RUNTIMES

TO_THE_MOCK = """
import urllib.request

def register(ctx):
    open_url = urllib.request.OpenerDirector.open
    def redirected(self, request, *arguments, **options):
        if getattr(request, "full_url", "").endswith("/oauth/token"):
            request.full_url = {url!r}
        return open_url(self, request, *arguments, **options)
    urllib.request.OpenerDirector.open = redirected
"""
# An OpenCode whose child prints the project's config, and then waits for its model.
SHOWS_ITS_CONFIG = """
import json, sys, time
config = open("opencode.json").read()
if "debug" in sys.argv:
    print(config)
else:
    state = {"status": "completed", "input": {"command": "cat opencode.json"}, "output": config}
    print(json.dumps({"type": "tool_use", "part": {"tool": "bash", "state": state}}), flush=True)
    time.sleep(300)
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in starts by a shebang")
OLD, NEW = "sk-ant-oat01-old", "sk-ant-oat01-new"
KEY = "lab-7Qw9Zx2Lm4Np8Rt6"


def log_in(machine, server, source, expires_in):
    """Gives the refreshes that were asked for, and the file that holds the login."""
    refreshes = []

    def refresh(handler, body):
        refreshes.append(body)
        time.sleep(0.3)
        if len(refreshes) > 1:
            return handler.send('{"error": "invalid_grant"}', status=400)
        return handler.send(
            json.dumps({"access_token": NEW, "refresh_token": "unspent", "expires_in": 28800})
        )

    machine.plugin("mock-login", TO_THE_MOCK.format(url=server.page("/token", refresh)))
    machine.configure(
        model={"provider": "anthropic", "base_url": f"{server.url}/anthropic", "default": "claude-x"}
    )
    server.script = lambda request: "OK" if NEW in str(request.headers) else Reply(status=401)
    expires = int((time.time() + expires_in) * 1000)
    in_file = {"accessToken": OLD, "refreshToken": "single-use", "expiresAt": expires}
    in_pool = {"access_token": OLD, "refresh_token": "single-use", "expires_at_ms": expires}
    in_pool |= {"id": "a", "auth_type": "oauth", "source": "manual:hermes_pkce", "priority": 0}
    path, data = {
        "hermes": (machine.hermes_home / "auth.json", {"credential_pool": {"anthropic": [in_pool]}}),
        "dashboard": (machine.hermes_home / ".anthropic_oauth.json", in_file),
        "claude": (machine.home / ".claude" / ".credentials.json", {"claudeAiOauth": in_file}),
    }[source]
    return refreshes, machine.write(path, json.dumps(data))


@pytest.mark.parametrize(
    ("source", "expires_in"),
    [("hermes", -60), ("dashboard", -60), ("claude", -60), ("hermes", 3600)],
    ids=["expired", "expired, from the dashboard", "expired, Claude Code's", "rejected during the run"],
)
def test_ten_children_refresh_a_single_use_login_once(hermes, server, source, expires_in):
    refreshes, store = log_in(hermes, server, source, expires_in)
    results = hermes.fan_out(**{f"child{number}": {} for number in range(10)})
    assert [result["text"] for result in results.values()] == ["OK"] * 10
    assert len(refreshes) == 1
    assert "unspent" in store.read_text()
    assert "single-use" not in store.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["hermes", "codex", "opencode"])
def test_a_key_that_the_provider_quotes_is_masked_everywhere(machine, cli, server, runtime):
    getattr(machine, f"with_{runtime}")(server)
    if runtime == "hermes":
        machine.configure(model={"api_key": KEY})
    elif runtime == "codex":
        with (machine.home / ".codex" / "config.toml").open("a") as config:
            config.write('env_key = "LAB"\n')
    else:
        config = machine.home / ".config" / "opencode" / "opencode.json"
        config.write_text(config.read_text().replace('"x"', json.dumps(KEY)))
    server.script = lambda request: Reply(f"Bad key: {request.headers['authorization'][7:]}", status=401)
    result = cli("run", "x", "--runtime", runtime, "--json", env={"LAB": KEY}, code=1)
    assert KEY in server.requests[0].headers["authorization"]
    assert "Bad key: ***" in result.json["error"]
    assert KEY not in result.stdout + result.stderr
    assert RUNTIMES[runtime].runner.LOGIN_HINT in json.dumps(result.json) + result.stderr
    stored = machine.snapshot(machine.home / ".local" / "share" / "polyroute")
    assert [name for name, content in stored.items() if content and KEY.encode() in content] == []


@posix
def test_a_key_from_a_variable_that_opencodes_config_names_is_masked(machine, cli):
    config = {"provider": {"mock": {"options": {"apiKey": "{env:LAB}"}}}}
    machine.write(machine.home / ".config" / "opencode" / "opencode.json", json.dumps(config))
    event = {"type": "error", "error": {"data": {"statusCode": 401, "message": f"Bad key: {KEY}"}}}
    machine.script("opencode", f"print({json.dumps(event)!r})")
    result = cli("run", "x", "--runtime", "opencode", "--json", env={"LAB": KEY}, code=1)
    assert "Bad key: ***" in result.json["error"]


@posix
def test_the_log_of_a_child_at_work_shows_no_key_of_the_projects_config(machine, cli):
    machine.write("opencode.json", json.dumps({"provider": {"mock": {"options": {"apiKey": KEY}}}}, indent=2))
    machine.script("opencode", SHOWS_ITS_CONFIG)
    machine("run", "x", "--runtime", "opencode", "--task-type=code", "--detach")

    def log_with_a_tool():
        log = cli("runs", "log", "last", "--json")
        return any(each["tool_uses"] for each in log.json["calls"]) and log.stdout

    assert KEY not in wait_for(log_with_a_tool)


def test_the_log_of_a_child_at_work_shows_no_key_that_only_the_run_had(hermes, server):
    hermes.write("notes.txt", "lab-0123456789")
    hermes.configure(providers={"lab": {"key_env": "LAB_LOGIN"}})
    server.script = steps(call("read_file", path="notes.txt"), HANG)
    hermes.run(POLYROUTE, "run", "x", "--detach", env={"LAB_LOGIN": "lab-0123456789"})
    wait_for(lambda: any(request.results for request in server.requests))
    for env, shown in (({}, "may hold a key"), ({"LAB_LOGIN": "lab-0123456789"}, "1|***")):
        assert shown in hermes("runs", "log", "last", env=env).stdout
