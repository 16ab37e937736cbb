import json
import os

import pytest

from polyroute.formats.resources import default_names
from polyroute.routing.models import newest
from polyroute.routing.roles import load_matrix

AMPLIFIER_STYLE = """
name: theirs
description: A matrix with Amplifier's provider names and keys
updated: 2026-04-22
preset: {only: amplifier reads this}
roles:
  general:
    description: Anything
    candidates:
      - {provider: anthropic, model: claude-sonnet-*}
      - provider: openai
        model: gpt-?.?
        config: {reasoning_effort: high}
      - {provider: github-copilot, model: claude-sonnet-4.6}
  fast:
    description: Chores
    candidates: [{provider: ollama, model: "*"}]
"""


@pytest.fixture
def decide(cli, machine):
    lab = {"base_url": "http://lab.test/v1", "models": {"small-1": {}, "small-2": {}, "large": {}}}
    machine.configure(model={"provider": "custom", "default": "big"}, providers={"lab": lab})
    return lambda *arguments: cli("route", "x", *arguments, "--json").json["decision"]


def chosen(decision):
    return decision["provider"], decision["model"], decision["model_source"]


@pytest.mark.parametrize(
    ("pattern", "models", "expected"),
    [
        ("gpt-*", ["gpt-5.9", "gpt-5.10", "gpt-4o"], "gpt-5.10"),
        ("CLAUDE-OPUS-*", ["claude-opus-4-20250514", "claude-opus-4-1", "claude-opus-3"], "claude-opus-4-1"),
        ("claude-*", ["claude-4-5-20250929", "claude-4-6", "claude-4-5-20251101"], "claude-4-6"),
        ("claude-*", ["claude-4-5-20250929", "claude-4-5-20251101"], "claude-4-5-20251101"),
        ("gpt-*", ["gpt-5-2025-08-07", "gpt-5.1"], "gpt-5.1"),
        ("gpt-5*", ["gpt-5.4-2026-03-05", "gpt-5.4", "gpt-5.4-mini"], "gpt-5.4"),
        (
            "gemini-*-pro*",
            ["gemini-2.5-pro-preview-06-05", "gemini-2.5-pro", "gemini-2-pro"],
            "gemini-2.5-pro",
        ),
        ("llama*", ["llama-3-405b", "llama-3.1-8b"], "llama-3.1-8b"),
        ("grok-*", ["grok-4-0709", "grok-4.1"], "grok-4.1"),
        ("none-*", ["gpt-5"], None),
    ],
)
def test_a_pattern_means_the_newest_match(pattern, models, expected):
    assert newest(pattern, models) == newest(pattern, reversed(models)) == expected


def test_the_five_steps_in_order(decide, machine):
    assert chosen(decide()) == ("custom", "big", "parent")
    agent = machine.settings_file.with_name("agents") / "any-file.md"
    machine.write(
        agent, "---\nname: mine\nmodel_role: [vision, coding]\nprovider_preferences: pinned\n---\nHi"
    )
    assert chosen(decide("--agent", "mine")) == ("custom", "pinned", "agent_preferences")
    roles = {
        "coding": [{"provider": "lab", "model": "large"}],
        "fast": [{"provider": "lab", "model": "small-*"}],
    }
    machine.settings(roles=roles)
    assert chosen(decide("--agent", "mine")) == ("lab", "large", "agent_role")
    with_role = ["--agent", "mine", "--model-role", "fast"]
    assert chosen(decide(*with_role)) == ("lab", "small-2", "caller_role")
    assert chosen(decide(*with_role, "--model", "exact")) == ("custom", "exact", "caller_preferences")


def test_a_lanes_model_is_step_four(decide, machine):
    machine.settings(lanes={"specialist": {"model": "lane"}}, roles={"general": ["other"], "fast": ["quick"]})
    assert chosen(decide()) == ("custom", "lane", "agent_preferences")
    assert chosen(decide("--model-role", "fast")) == ("custom", "quick", "caller_role")


def test_a_callers_choice_is_never_dropped_in_silence(decide, cli, machine):
    assert decide("--model-role", "fast")["warnings"] == []
    machine.settings(roles={"fast": ["absent-*"]})
    assert decide("--model-role", "fast")["warnings"] == [
        "role 'fast' has no usable candidate in matrix 'inherit'"
    ]
    assert "rule A" in decide("--model", "m", "--shared-state-write")["warnings"][0]
    assert "Did you mean 'fast'" in cli("route", "x", "--model-role", "fats", code=2).stderr
    assert "no known model" in cli("route", "x", "--model", "absent-*", code=2).stderr
    machine.settings(matrix="absent.yaml")
    assert "absent.yaml does not exist" in cli("route", "x", code=2).stderr


@pytest.mark.skipif(os.name == "nt", reason="its Codex is a script with a #! line")
def test_a_role_that_codex_cannot_run_moves_the_child_to_hermes(decide, machine):
    machine.script("codex", "")
    machine.settings(roles={"fast": [{"provider": "lab", "model": "small-*"}]})
    decision = decide("--clean-room", "--model-role", "fast")
    assert (decision["runtime"], decision["model"]) == ("hermes", "small-2")
    assert "codex cannot run lab/small-2" in decision["reasons"][-1]


def test_an_amplifier_matrix_loads_and_counts_only_the_users_providers(decide, cli, machine):
    cli("roles", "use", machine.write("theirs.yaml", AMPLIFIER_STYLE))
    assert decide()["model_source"] == "parent"
    machine.write(machine.hermes_home / "auth.json", json.dumps({"providers": {"openai-codex": {}}}))
    cache = {"openai-codex": {"models": ["gpt-5.4", "gpt-5.5", "gpt-5.5-mini"]}}
    machine.write(machine.hermes_home / "provider_models_cache.json", json.dumps(cache))
    machine.write(machine.hermes_home / ".env", "COPILOT_GITHUB_TOKEN=x\nANTHROPIC_API_KEY=\n")
    machine.settings(roles={"general": ["base", {"provider": "lab", "model": "large"}]})
    assert decide()["candidates"] == [
        {"provider": "openai-codex", "model": "gpt-5.5", "config": {"reasoning_effort": "high"}},
        {"provider": "copilot", "model": "claude-sonnet-4.6"},
        {"provider": "lab", "model": "large"},
    ]
    shown = cli("roles", "show", "--json").json
    assert shown["matrix"] == "theirs"
    assert [each["usable"] for each in shown["roles"]["general"]] == [False, True, True, True]


@pytest.mark.parametrize("name", default_names("matrices"))
def test_each_shipped_matrix_has_every_role(cli, name):
    cli("roles", "use", name)
    roles = cli("roles", "--json").json["roles"]
    assert len(roles) == 13
    assert all(bool(candidates) == (name != "inherit") for candidates in roles.values())
    assert [each["name"] for each in cli("roles", "list", "--json").json["matrices"] if each["active"]] == [
        name
    ]


def test_choosing_a_matrix_keeps_the_rest_of_the_file(cli, machine):
    machine.write(machine.settings_file, "# mine\nmatrix: quality  # for now\npreset: kael\n")
    cli("roles", "use", "economy")
    assert machine.settings_file.read_text() == '# mine\nmatrix: "economy"  # for now\npreset: kael\n'


@pytest.mark.parametrize(
    ("parent", "name", "expected"),
    [
        ({}, "lab/small-1", ("lab", "small-1")),
        ({}, "lab/small-*", ("lab", "small-2")),
        ({}, "custom/big", ("custom", "big")),
        ({}, "lab/Qwen/Qwen3-8B", ("lab", "Qwen/Qwen3-8B")),
        ({}, "Qwen/Qwen3-8B", ("custom", "Qwen/Qwen3-8B")),
        ({}, "openai/gpt-oss-20b", ("custom", "openai/gpt-oss-20b")),
        ({}, "anthropic/claude-x", ("anthropic", "claude-x")),
        ({"provider": "openrouter"}, "anthropic/claude-x", ("openrouter", "anthropic/claude-x")),
        ({"provider": "openrouter"}, "openrouter/anthropic/claude-x", ("openrouter", "anthropic/claude-x")),
        ({"provider": "openrouter"}, "openrouter/auto", ("openrouter", "openrouter/auto")),
        ({"provider": "openrouter"}, "lab/small-1", ("lab", "small-1")),
    ],
)
def test_a_model_is_read_as_it_is_printed(decide, machine, parent, name, expected):
    machine.configure(model=parent)
    machine.write(machine.hermes_home / ".env", "ANTHROPIC_API_KEY=x\nOPENAI_API_KEY=x\n")
    machine.settings(roles={"fast": [name]})
    assert chosen(decide("--model", name))[:2] == expected
    assert chosen(decide("--model-role", "fast"))[:2] == expected


def test_setting_a_role_keeps_the_files_comments(decide, cli, machine):
    machine.write(
        machine.settings_file, "# mine\nroles:\n  fast: [old]  # cheap\n  coding:\n    - coder  # good\n"
    )
    cli("roles", "set", "fast", "lab/Qwen/Qwen3-8B")
    cli("roles", "set", "translator", "lab/small-*")
    assert chosen(decide("--model-role", "fast"))[:2] == ("lab", "Qwen/Qwen3-8B")
    assert chosen(decide("--model-role", "translator"))[:2] == ("lab", "small-2")
    assert all(note in machine.settings_file.read_text() for note in ("# mine", "# cheap", "# good"))
    cli("roles", "set", "coding", "big")
    assert chosen(decide("--model-role", "coding"))[:2] == ("custom", "big")
    assert "Did you mean 'fast'" in cli("roles", "set", "fats", "lab/large", code=2).stderr
    assert "no provider 'lba'" in cli("roles", "set", "fast", "lba/large", code=2).stderr


def test_choosing_a_matrix_says_which_roles_changed(decide, cli, machine):
    unchanged = cli("roles", "use", "economy").stdout
    assert "no role changed" in unchanged
    assert "saved" not in unchanged
    matrix = {"roles": {"general": {}, "fast": {"candidates": [{"provider": "lab", "model": "large"}]}}}
    assert cli("roles", "use", machine.write("m.yaml", matrix), "--json").json["changed"] == {
        "fast": "lab/large"
    }


@pytest.mark.parametrize("size", [1, 6])
def test_work_on_code_goes_to_the_users_coding_role(decide, machine, size):
    machine.script("codex", "")
    machine.settings(roles={"coding": ["lab/large"]})
    assert decide("--task-type", "code", "--file-count", size)["model"] == "large"
    assert decide("--file-count", size)["model"] != "large"


@pytest.mark.parametrize(
    ("provider", "role", "model"),
    [
        ("openai", "general", "gpt-6.1-sol"),
        ("openai", "fast", "gpt-6-luna"),
        ("gemini", "general", "gemini-4-argon"),
        ("deepseek", "fast", "deepseek-flash"),
    ],
)
def test_the_matrix_prefers_the_newer_families(machine, provider, role, model):
    older = ["gpt-5.5", "gpt-5.4-mini", "gemini-3.1-pro-preview"]
    listed = load_matrix("balanced", machine.work).roles[role].candidates
    found = (newest(each.model, [*older, model]) for each in listed if each.provider == provider)
    assert next(filter(None, found)) == model
