"""Setup's edits of other programs' configs: only our entries change, and uninstall takes them back."""

import random
import re
import tomllib

import pytest
import yaml
from support.machine import DATA

from polyroute.formats import json_file

CONFIGS = DATA / "config"


def cases(kind):
    return pytest.mark.parametrize("case", sorted((CONFIGS / kind).iterdir()), ids=lambda path: path.stem)


def load(data):
    return yaml.load(data.decode("utf-8-sig"), yaml.CSafeLoader) or {}


def without_ours(data):
    data = dict(data)
    servers = {name: v for name, v in (data.pop("mcp_servers", None) or {}).items() if name != "polyroute"}
    plugins = dict(data.pop("plugins", None) or {})
    enabled = [name for name in plugins.pop("enabled", None) or [] if name != "polyroute"]
    return data, servers, plugins, enabled


def check_round_trip(cli, machine, before, *, user_edit=b""):
    machine.write(machine.config, before)
    cli("setup", "--runtime", "hermes")
    after = machine.config.read_bytes()
    assert load(after)["mcp_servers"]["polyroute"]["args"] == ["mcp"]
    assert load(after)["plugins"]["enabled"].count("polyroute") == 1
    assert without_ours(load(after)) == without_ours(load(before))
    assert re.findall(rb"#[^\r\n]*", after) == re.findall(rb"#[^\r\n]*", before)
    assert after.startswith(b"\xef\xbb\xbf") == before.startswith(b"\xef\xbb\xbf")
    if b"\r\n" in before and before.count(b"\r\n") == before.count(b"\n"):
        assert after.count(b"\r\n") == after.count(b"\n")
    installed = machine.snapshot()
    assert not cli("setup", "--runtime", "hermes", "--json").json["runtimes"][0]["changed"]
    assert machine.snapshot() == installed

    def edited(data):
        return re.sub(rb"\A(\xef\xbb\xbf)?", rb"\g<0>" + user_edit, data)

    machine.config.write_bytes(edited(after))
    cli("uninstall", "--runtime", "hermes")
    left = machine.config.read_bytes()
    assert without_ours(load(left)) == without_ours(load(before))
    if b"polyroute:" not in before:
        assert left == edited(before)
        assert set(machine.snapshot()) == {".hermes", ".hermes/config.yaml"}


@cases("merge")
@pytest.mark.parametrize(
    "user_edit",
    [
        pytest.param(b"", id="untouched", marks=pytest.mark.slow),
        pytest.param(b"# added later\n", id="edited"),
    ],
)
def test_setup_and_uninstall_change_only_our_entries(cli, machine, case, user_edit):
    check_round_trip(cli, machine, case.read_bytes(), user_edit=user_edit)


@cases("refuse")
def test_a_config_that_cannot_be_edited_is_refused_and_nothing_is_written(cli, machine, case):
    machine.write(machine.config, case.read_bytes())
    before = machine.snapshot(machine.root)
    result = cli("setup", "--runtime", "codex", "--runtime", "hermes", code=2)
    assert re.search(rf"{re.escape(str(machine.config))}:\d+: ", result.stderr)
    assert machine.snapshot(machine.root) == before


@cases("either")
def test_an_edit_that_would_show_through_an_alias_is_refused(cli, machine, case):
    machine.write(machine.config, case.read_bytes())
    assert "without changing something else" in cli("setup", "--runtime", "hermes", code=2).stderr
    assert machine.config.read_bytes() == case.read_bytes()


class BlockScalars(yaml.SafeDumper):
    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def generated_config(rng):
    def scalar():
        return rng.choice(
            ["off", "x: y", "${TOKEN}", "é調😀", "two\nlines\n", "", 7, None, True, "mcp_servers:", "[a"]
        )

    def value(depth):
        kind = rng.choice(["scalar", "list", "map"] if depth else ["scalar"])
        size = range(rng.randrange(3))
        if kind == "list":
            return [value(depth - 1) for _ in size]
        return {f"k{n}": value(depth - 1) for n in size} if kind == "map" else scalar()

    servers = rng.choice([None, {}, [], {"a": {"command": "a", "env": value(1)}, "b": {"args": value(2)}}])
    plugins = rng.choice(
        [None, {}, {"enabled": rng.choice([None, [], ["a"], ["a", "b"]])}, {"other": value(1)}]
    )
    pairs = [("mcp_servers", servers), ("plugins", plugins), *((f"s{n}", value(3)) for n in range(3))]
    data = dict(rng.sample(pairs, rng.randint(1, 5)))
    text = yaml.dump(
        data,
        Dumper=BlockScalars,
        sort_keys=False,
        indent=rng.choice([2, 3, 4, 8]),
        width=rng.choice([20, 80, 1000]),
        default_flow_style=rng.choice([False, False, None, True]),
        default_style=rng.choice([None, None, None, '"']),
        allow_unicode=rng.random() < 0.7,
        explicit_start=rng.random() < 0.2,
        explicit_end=rng.random() < 0.1,
    )
    for number in range(rng.randrange(6)):
        lines = text.split("\n")
        at = rng.randrange(len(lines))
        lines[at] = rng.choice([f"{lines[at]}  # c{number}", f"# c{number}\n{lines[at]}", f"\n{lines[at]}"])
        try:
            text = "\n".join(lines) if load("\n".join(lines).encode()) == data else text
        except (yaml.YAMLError, KeyError, ValueError):
            continue
    text = text.rstrip("\n") if rng.random() < 0.2 else text
    return (rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))).encode()


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 120))]
)
def test_generated_configs_keep_the_same_rules(cli, machine, seed):
    check_round_trip(cli, machine, generated_config(random.Random(seed)), user_edit=b"# later\n" * (seed % 2))


def test_the_users_keys_and_comments_in_our_entry_stay(cli, machine):
    machine.write(machine.config, (CONFIGS / "merge" / "stale-entry-user-keys.yaml").read_bytes())
    cli("setup", "--runtime", "hermes")
    entry = load(machine.config.read_bytes())["mcp_servers"]["polyroute"]
    assert (entry["enabled"], entry["timeout"], entry["env"]["POLYROUTE_LOG"]) == (False, 600, "debug")


def test_comments_placeholders_and_secrets_are_left_alone_in_any_locale(machine):
    before = '# 仕事用\ndisplay: {mode: "off"}\nmcp_servers:\n  notes:            # keep\n'
    before += '    command: notes-server\n    env: {TOKEN: "${NOTES_TOKEN}"}\n'
    machine.write(machine.config, before)
    env = {"NOTES_TOKEN": "dummy", "LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    machine("setup", "--runtime", "hermes", env=env)
    installed = machine.snapshot()
    remaining = iter(machine.config.read_text("utf-8").splitlines())
    assert all(line in remaining for line in before.splitlines())
    assert not any(b"dummy" in content for content in installed.values() if content)
    machine("setup", "--runtime", "hermes", env=env)
    assert machine.snapshot() == installed


def test_uninstall_after_a_rewrite_removes_only_ours(cli, machine):
    machine.write(machine.config, "model: m\n")
    cli("setup", "--runtime", "hermes")
    machine.configure(mcp_servers={"theirs": {"command": "x"}}, plugins={"enabled": ["polyroute", "other"]})
    cli("uninstall")
    expected = {"model": "m", "mcp_servers": {"theirs": {"command": "x"}}, "plugins": {"enabled": ["other"]}}
    assert load(machine.config.read_bytes()) == expected


def test_uninstall_after_hermes_itself_has_rewritten_the_file(hermes, cli):
    cli("setup", "--runtime", "hermes")
    hermes.run("hermes", "config", "set", "display.compact", "true")
    rewritten = load(hermes.config.read_bytes())
    cli("uninstall")
    assert b"polyroute" not in hermes.config.read_bytes()
    assert without_ours(load(hermes.config.read_bytes())) == without_ours(rewritten)


def test_another_server_of_our_name_needs_force_and_comes_back_on_uninstall(cli, machine):
    before = "mcp_servers:\n  polyroute:\n    url: https://theirs.test/mcp\n    timeout: 5\n"
    machine.write(machine.config, before)
    assert "config.yaml:2: `mcp_servers.polyroute` is some other server" in cli("setup", code=2).stderr
    cli("setup", "--force")
    assert set(load(machine.config.read_bytes())["mcp_servers"]["polyroute"]) == {
        "command",
        "args",
        "env",
        "timeout",
    }
    cli("uninstall")
    assert machine.config.read_text() == before


def test_a_dry_run_shows_the_diff_without_secrets_and_writes_nothing(cli, machine):
    machine.write(
        machine.config,
        '{"key": "sk-SECRET", "mcp_servers": {"polyroute": {"command": "polyroute", "args": ["SECRET"]}}}',
    )
    before = machine.snapshot(machine.root)
    for form in ([], ["--json"]):
        output = cli("setup", "--dry-run", *form).stdout
        assert "+ mcp_servers.polyroute.args" in output
        assert "SKILL.md" in output
        assert "SECRET" not in output
    assert machine.snapshot(machine.root) == before


OTHER_CONFIGS = [
    (
        "codex",
        ".codex/config.toml",
        '# mine\nmodel = "m"  # why\n\n[mcp_servers.a]\ncommand = "a"\n\n# last\n',
    ),
    ("codex", ".codex/config.toml", '\ufeffmodel = "m"\r\n[x]\r\ny = 1'),
    ("codex", ".codex/config.toml", 'mcp_servers = {a = {command = "a"}}  # inline\n'),
    ("codex", ".codex/config.toml", 'mcp_servers.a.command = "a"  # dotted\n'),
    ("opencode", ".config/opencode/opencode.jsonc", '{\n\t// mine\n\t"x": "http://a/*b", /* c */\n}\n'),
    (
        "opencode",
        ".config/opencode/opencode.json",
        '{\r\n  "mcp": { // servers\r\n    "a": {"enabled": false}\r\n  }\r\n}',
    ),
    ("opencode", ".config/opencode/opencode.json", '{"mcp":{}}'),
    ("claude", ".claude.json", '{\n  "projects": {"a": {"mcpServers": {}}},\n  "tip": "\\ud83d\\ude00"\n}'),
    ("claude", ".claude.json", "{}"),
]


@pytest.mark.parametrize(("runtime", "name", "before"), OTHER_CONFIGS)
@pytest.mark.parametrize("edited", [False, True])
def test_toml_and_commented_json_keep_their_comments(cli, machine, runtime, name, before, edited):
    def parse(text):
        text = text.removeprefix("\ufeff")
        return tomllib.loads(text) if runtime == "codex" else json_file.parse(text, name).data

    path = machine.write(machine.home / name, before)
    cli("setup", "--runtime", runtime)
    after = path.read_bytes().decode()
    data = parse(after)
    key = {"codex": "mcp_servers", "opencode": "mcp", "claude": "mcpServers"}[runtime]
    assert "polyroute" in str(data[key].pop("polyroute")["command"])
    assert data == {key: {}, **parse(before)}
    assert all(comment in after for comment in re.findall(r"# \w+|// \w+|/\* c \*/", before))
    later = ("# later\n" if runtime == "codex" else "\n") * edited
    mark = "\ufeff" * before.startswith("\ufeff")
    path.write_bytes((mark + later + after.removeprefix(mark)).encode())
    cli("uninstall", "--runtime", runtime)
    left, expected = path.read_bytes().decode(), mark + later + before.removeprefix(mark)
    assert left == expected or (edited and runtime == "codex" and left.split() == expected.split())


@pytest.mark.parametrize(
    ("runtime", "name", "text"),
    [
        ("codex", ".codex/config.toml", 'a = 1\n[x\nb = "2"\n'),
        ("codex", ".codex/config.toml", "a = 1\nmcp_servers = 2\n"),
        ("opencode", ".config/opencode/opencode.json", '{\n"mcp": [1]}'),
        ("claude", ".claude.json", '{\n"a" 1}'),
    ],
)
def test_broken_toml_and_json_are_refused_with_their_line(cli, machine, runtime, name, text):
    path = machine.write(machine.home / name, text)
    assert f"{path}:2: " in cli("setup", "--runtime", runtime, code=2).stderr
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("runtime", "name", "form"),
    [("codex", ".codex/config.toml", "a = {}"), ("claude", ".claude.json", '{{"a": {}}}')],
)
@pytest.mark.parametrize(
    ("value", "limit"),
    [(str([1] * 100_001), "100,000 nodes"), ("[" * 101 + "]" * 101, "100 levels")],
    ids=["nodes", "depth"],
)
def test_toml_and_json_have_the_same_limits(cli, machine, runtime, name, form, value, limit):
    machine.write(machine.home / name, form.format(value))
    assert limit in cli("setup", "--runtime", runtime, code=2).stderr
