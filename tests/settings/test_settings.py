import pytest

from polyroute.routing.profiles import Limits, grant
from polyroute.settings import Terminal

TOOLSETS = {
    "file": ["read_file", "write_file"],
    "terminal": ["terminal"],
    "coding": ["read_file", "write_file", "terminal", "memory", "clarify", "delegate_task"],
    "notes": ["mcp__notes__*"],
}
EVERYTHING = Limits(("*",), "write", True)


def shown(cli):
    return cli("config", "show", "--json").json


def test_each_value_says_where_it_came_from(cli, machine):
    delegation = {"default_profile": "restricted", "max_concurrent_children": 3, "max_spawn_depth": 1}
    machine.configure(kael_delegation={}, delegation=delegation)
    skill = machine.hermes_home / "skills" / "research" / "polybrain" / "config.yaml"
    machine.write(skill, {"models": {"researcher": "a", "verifier": "b", "builder": "your-model"}})
    machine.settings(polybrain={"models": {"researcher": "", "verifier": "c"}})
    result = shown(cli)
    settings, origins = result["settings"], result["origins"]
    assert (settings["preset"], origins["preset"]) == ("kael", str(machine.config))
    assert settings["delegation"]["default_profile"] == "restricted"
    assert (settings["delegation"]["max_concurrent_children"], settings["delegation"]["max_spawn_depth"]) == (
        10,
        3,
    )
    models = settings["polybrain"]["models"]
    assert (models["researcher"], models["verifier"], models["builder"]) == ("a", "c", None)
    assert origins["polybrain.models.researcher"] == str(skill)
    assert origins["polybrain.models.verifier"] == str(machine.settings_file)
    assert (origins["lanes.specialist.model"], origins["matrix"]) == ("preset kael", "default")


def test_the_skills_file_can_only_narrow_tools(cli, machine):
    skill = machine.hermes_home / "skills" / "research" / "polybrain" / "config.yaml"
    machine.write(skill, {"toolsets": {"researcher": ["search", "terminal"], "verifier": ["web"]}})
    toolsets = shown(cli)["settings"]["polybrain"]["toolsets"]
    assert (toolsets["researcher"], toolsets["verifier"]) == (["search"], [])
    assert "can only narrow; ignored: terminal" in cli("config", "validate").stderr


def test_a_profile_is_replaced_whole_and_omitted_keys_are_restricted(cli, machine):
    machine.settings(delegation={"profiles": {"privileged": {"toolsets": "file, terminal"}}})
    profile = cli("profiles", "--json").json["profiles"]["privileged"]
    assert (profile["toolsets"], profile["memory"], profile["memory_provider_tools"]) == (
        ["file", "terminal"],
        "none",
        False,
    )


def test_settings_as_people_save_them(cli, machine):
    machine.write(machine.settings_file, "delegation:\n  max_spawn_depth: 2\n")
    clean = shown(cli)["settings"]
    path = machine.write(
        "mes réglages/a b.yaml", "\ufeff\r\ndelegation:\r\n\r\n      max_spawn_depth: '2'\r\nroles:\r\n"
    )
    assert cli("config", "show", "--json", env={"POLYROUTE_CONFIG": str(path)}).json["settings"] == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "preset: kael\ndelegation:\n  max_spawn_dept: 2\n",
            "config.yaml:3: delegation.max_spawn_dept: unknown key",
        ),
        ("matrx: x\n", "Did you mean 'matrix'?"),
        ("delegation: {profiles: {a: {memory: raed}}}\n", "Did you mean 'read'?"),
        ("delegation: {default_profile: nope}\n", "unknown profile 'nope'"),
        ("delegation: {max_concurrent_children: 0}\n", ">= 1"),
        ("delegation: {profiles: {a: {terminal: {image: x}}}}\n", "backend: docker"),
        ("lanes: {specialist: {runtime: claude}}\n", "no runtime that runs children"),
        ("format_version: 2\n", "format_version"),
        ("- a\n", "expected a mapping"),
        ("preset: kael\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_setting_names_its_cause(cli, machine, text, message):
    machine.write(machine.settings_file, text)
    assert message in cli("config", "validate", code=2).stderr


def test_a_named_settings_file_must_exist_but_an_unexpanded_variable_is_unset(cli):
    assert "does not exist" in cli("route", "x", env={"POLYROUTE_CONFIG": "absent.yaml"}, code=2).stderr
    assert not cli("config", "path", "--json", env={"POLYROUTE_CONFIG": "${POLYROUTE_CONFIG}"}).json["exists"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (BOMB, "100,000 nodes"),
        ("a: &a [*a]", "100,000 nodes"),
        ("a: [" + "1," * 200_000 + "]", "100,000 nodes"),
        ("a: " + "[" * 100_000, "100 levels"),
        ("#" * (5 * 1024 * 1024 + 1), "5 MB"),
    ],
    ids=["aliases", "recursion", "nodes", "depth", "size"],
)
def test_input_past_a_limit_is_refused(cli, machine, text, limit):
    machine.write(machine.config, text)
    assert limit in cli("setup", "--runtime", "hermes", code=2).stderr
    machine.config.rename(machine.write(machine.settings_file, ""))
    assert limit in cli("config", "validate", code=2).stderr
    assert limit in cli("skills", "validate", machine.write("SKILL.md", f"---\n{text}\n---\n"), code=1).stdout


def test_an_umbrella_toolset_is_intersected_tool_by_tool():
    granted = grant(["coding"], [Limits(("*",), "read"), Limits(("read_file", "memory"), "write")], TOOLSETS)
    assert granted.limits.tools == ("read_file",)
    assert granted.trimmed == ("clarify", "delegate_task", "memory", "terminal", "write_file")


def test_an_mcp_server_is_cut_down_to_the_parents_tools():
    parent = Limits(("mcp__notes__read", "mcp__other__read"))
    assert grant(["notes"], [EVERYTHING, parent], TOOLSETS).limits.tools == ("mcp__notes__read",)


def test_a_child_never_leaves_its_parents_box_or_gains_memory():
    box = Terminal("docker", "image")
    limits = grant(
        None,
        [Limits(("*",), "write", True, Terminal("local")), Limits(("terminal",), terminal=box)],
        TOOLSETS,
    ).limits
    assert limits == Limits(("terminal",), "none", False, box)


def test_completion_and_version(cli, machine):
    assert "_POLYROUTE_COMPLETE" in cli("completion", "bash").stdout
    env = {
        "_POLYROUTE_COMPLETE": "bash_complete",
        "COMP_WORDS": "polyroute setup --runtime co",
        "COMP_CWORD": "3",
    }
    assert machine(env=env).stdout.strip() == "plain,codex"
    assert cli("--version").stdout.startswith("polyroute 0.")


def test_a_profile_in_hermess_config_may_have_other_keys_but_no_misspelt_one(cli, machine):
    machine.configure(delegation={"profiles": {"x": {"toolsets": ["web"], "max_iterations": 3}}})
    assert "profile 'x': ignored: max_iterations" in cli("config", "validate").stderr
    machine.configure(delegation={"profiles": {"x": {"termnal": {"backend": "docker"}}}})
    assert "Did you mean 'terminal'" in cli("config", "validate", code=2).stderr


def test_an_executable_is_named_for_a_runtime_that_exists(cli, machine):
    machine.settings(executables={"hermse": "/x"})
    assert "Did you mean 'hermes'" in cli("config", "validate", code=2).stderr
