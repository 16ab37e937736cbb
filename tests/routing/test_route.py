import os
import sys

import pytest
from support.machine import CHECKOUT, POLYROUTE

EXAMPLES = [
    (
        ["Review one module diff and return JSON findings", "Review the diff in auth.py; findings as JSON"],
        "--task-type code --code-review --structured-output --estimated-tokens 18000",
        "gpt55_specialist",
    ),
    (
        ["Read 6 docs and summarize system drift", "A summary of drift across six design documents"],
        "--file-count 6",
        "codex_cli_long_context",
    ),
    (
        ["Audit 6 small files independently for style issues", "an independent style audit of 6 small files"],
        "--parallel-subtasks 6 --subtask-file-count 1",
        "parallel_fanout",
    ),
    (
        ["Update `STATE.md` after reading child reports", "an update of STATE.md"],
        "--shared-state-write",
        "parent",
    ),
    (
        [
            "Compare config, git workflow, and doctrine docs, then decide final policy",
            "a comparison of config, git workflow and doctrine docs that ends in a policy",
        ],
        "--broad-domains 3",
        "gpt54_orchestrator_cli",
    ),
]


@pytest.fixture
def decide(cli):
    return lambda *arguments, **options: cli("route", *arguments, "--json", **options).json["decision"]


@pytest.mark.parametrize(("descriptions", "flags", "lane"), EXAMPLES)
def test_worked_examples_route_from_flags_and_from_bare_descriptions(decide, descriptions, flags, lane):
    for arguments in (["x", *flags.split()], *([text] for text in descriptions)):
        decision = decide(*arguments, "--preset", "kael")
        assert decision["lane"] == lane
        assert bool(decision["inferred"]) == (len(arguments) == 1)
        if lane == "gpt55_specialist":
            assert decision["toolsets"] == ["file", "terminal"]
        if lane == "parallel_fanout":
            assert (decision["child_lane"], decision["parallel_subtasks"]) == ("gpt55_specialist", 6)


def test_the_kael_script_routes_with_nothing_installed(machine):
    result = machine.run(sys.executable, CHECKOUT / "scripts" / "kael_delegation_router.py", "--examples")
    decisions = [example["decision"] for example in result.json]
    assert [decision["lane"] for decision in decisions] == [lane for _, _, lane in EXAMPLES]
    assert [decision["model"] for decision in decisions] == ["gpt-5.5", None, "gpt-5.5", "gpt-5.4", "gpt-5.4"]
    assert (
        decisions[1]["command"]
        == "codex exec --skip-git-repo-check --sandbox read-only --ephemeral '<prompt>'"
    )
    assert decisions[4]["command"] == (
        "hermes chat --provider openai-codex --model gpt-5.4 -s delegation-routing-v2 -Q -q '<prompt>'"
    )
    assert {(d["max_concurrent_children"], d["max_spawn_depth"]) for d in decisions} == {(10, 3)}


@pytest.mark.parametrize(
    ("flags", "rule", "lane"),
    [
        ("--irreversible-action --broad-domains 3 --single-tool-call", "A", "parent"),
        ("--shared-state-write --model m", "A", "parent"),
        ("--single-tool-call --broad-domains 2", "B", "parent"),
        ("--single-tool-call --model-role fast", "C", "specialist"),
        ("--pure-reasoning --estimated-tokens 50000", "B", "parent"),
        ("--pure-reasoning --estimated-tokens 50001", "C", "specialist"),
        ("--broad-domains 1", "C", "specialist"),
        ("--broad-domains 2 --parallel-subtasks 5 --file-count 9", "F", "orchestrator"),
        ("--parallel-subtasks 1", "C", "specialist"),
        ("--parallel-subtasks 2 --file-count 9", "E", "fanout"),
        ("--file-count 4", "C", "specialist"),
        ("--file-count 5", "D", "long_context"),
        ("--clean-room", "D", "long_context"),
        ("--estimated-tokens 200000", "C", "specialist"),
        ("--estimated-tokens 200001", "fallback", "parent"),
        ("--estimated-tokens 200001 --agent specialist", "fallback", "specialist"),
        ("--estimated-tokens 300000", "fallback", "parent"),
        ("--estimated-tokens 300001", "D", "long_context"),
    ],
)
def test_each_threshold_on_both_sides(decide, flags, rule, lane):
    decision = decide("x", *flags.split())
    assert (decision["rule"], decision["lane"]) == (rule, lane)


@pytest.mark.parametrize(
    ("flags", "lane"),
    [
        ("--subtask-file-count 4", "specialist"),
        ("--subtask-file-count 5", "long_context"),
        ("--subtask-estimated-tokens 300000", "specialist"),
        ("--subtask-estimated-tokens 300001", "long_context"),
    ],
)
def test_a_fanout_child_goes_by_its_own_size(decide, flags, lane):
    assert decide("x", "--parallel-subtasks", 2, *flags.split())["child_lane"] == lane


@pytest.mark.parametrize(
    ("description", "rule"),
    [
        ("Deploy the new build to production", "A"),
        ("Run the tests, then force-push the branch", "A"),
        ("Explain how we deploy to production", "C"),
        ("Summarize STATE.md", "C"),
        ("Delete unused imports in app.py", "C"),
        ("Compare Postgres and MySQL", "C"),
        ("Summarize the 2024 reports", "C"),
        ("Read the first 50 lines of files named main.py", "C"),
        ("I need you to delete the production database", "A"),
        ("Can you deploy the app?", "A"),
        ("git push --force origin topic", "A"),
        ("Don't update STATE.md, just read it", "C"),
        ("Read the log and tell me what STATE.md says", "C"),
        ("Compare a.py and b.py and tell me the differences", "C"),
        ("Fix the contrast of the header, footer and sidebar", "C"),
        ("Write 5 pages on Rome", "C"),
        ("READ SİX FILES", "C"),
    ],
)
def test_cues_read_what_is_meant(decide, description, rule):
    assert decide(description)["rule"] == rule


@pytest.mark.parametrize(
    ("description", "asks"),
    [
        ("Why is the date wrong in JSON responses?", False),
        ("Why does the API return invalid JSON?", False),
        ("List the imports and answer in JSON", True),
    ],
)
def test_only_an_order_asks_for_json(decide, description, asks):
    assert ("structured_output" in decide(description)["inferred"]) == asks


def test_paths_and_parts_declare_nothing_so_rule_a_is_still_read(decide, machine):
    machine.write("a.py", "")
    assert decide("Update STATE.md from 6 files", "--path", "a.py")["inferred"] == {
        "shared_state_write": True
    }
    decision = decide(
        "--file", machine.write("t.yaml", {"subtasks": ["Read 6 docs", "Deploy to production"]})
    )
    assert [child["lane"] for child in decision["children"]] == ["specialist", "parent"]
    assert decision["inferred"] == {"subtasks.1.irreversible_action": True}


@pytest.mark.parametrize("line", ["Audit --each a.py b.py c.py", "--each a.py b.py c.py Audit"])
def test_a_pattern_that_the_shell_expanded_gives_each_file(cli, machine, line):
    names = [machine.write(name, "").name for name in ("a.py", "b.py", "c.py")]
    task = cli("route", *line.split(), "--json").json["task"]
    assert (task["description"], [part["paths"] for part in task["subtasks"]]) == (
        "Audit",
        [[n] for n in names],
    )
    assert cli("route", *line.replace("each", "path").split(), "--json").json["task"]["paths"] == names
    assert "in quotes" in cli("route", "Now", *line.split(), code=2).stderr


def test_piped_input_is_the_context_if_asked_for(cli):
    assert cli("route", "Review", "--context", "-", "--json", stdin="+ 1").json["task"]["context"] == "+ 1"


def test_piped_input_is_never_dropped_in_silence(machine):
    reading, writing = os.pipe()
    with open(reading) as piped, open(writing, "wb", buffering=0) as pipe:
        pipe.write(b"+ 1")
        assert "--context -" in machine.start(POLYROUTE, "route", "Review", stdin=piped).communicate()[1]


def test_a_model_set_for_a_lane_or_its_parent_is_used(decide, machine):
    assert decide("x", "--preset", "kael", "--model", "gpt-5.4")["provider"] == "openai-codex"
    machine.settings(lanes={"fanout": {"model": "small"}})
    assert [child["model"] for child in decide("x", "--parallel-subtasks", 2)["children"]] == ["small"] * 2
    assert decide("x")["model"] is None


def test_a_declared_size_switches_the_cues_off(decide):
    assert decide("Summarize 6 docs", "--file-count", 1)["inferred"] == {}


def test_sizes_are_measured_from_paths(cli, machine):
    for number in range(5):
        machine.write(f"docs/{number}.md", "x" * 400)
    machine.write("docs/.git/ignored", "x" * 4000)
    machine.write("docs/logo.png", "x" * 4000)
    routed = cli("route", "Read them", "--path", "docs", "--json").json
    assert (routed["task"]["file_count"], routed["task"]["estimated_tokens"]) == (6, 500)
    assert routed["decision"]["lane"] == "long_context"


@pytest.mark.skipif(os.name == "nt", reason="its Codex is a script with a #! line")
def test_without_codex_the_decision_says_that_hermes_runs_it(decide, machine):
    decision = decide("x", "--clean-room")
    assert decision["runtime"] == "hermes"
    assert "codex is not installed" in decision["reasons"][-1]
    machine.script("codex", "")
    assert decide("x", "--clean-room")["runtime"] == "codex"
    assert "workspace-write" in decide("x", "--clean-room", "--write-allowed")["command"]
    assert "read-only" in decide("x", "--clean-room", "--write-allowed", "--profile", "restricted")["command"]


def test_a_description_can_come_on_stdin(cli):
    assert (
        cli("route", "--json", stdin="\ufeffUpdate STATE.md\r\n").json["task"]["description"]
        == "Update STATE.md"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "täsk file.yaml",
            "\ufeff\r\ndescription: Café\r\n\r\nsubtasks:\r\n    - a\r\n    - description: b\r\n",
        ),
        (
            "task.json",
            '\ufeff{\r\n\t"description": "Café",\r\n\t"subtasks": ["a", {"description": "b"},],\r\n}',
        ),
    ],
)
def test_a_task_file_as_people_save_it(cli, machine, name, content):
    clean = machine.write("clean.yaml", {"description": "Café", "subtasks": ["a", "b"]})
    assert (
        cli("route", "--file", machine.write(name, content), "--json").json
        == cli("route", "--file", clean, "--json").json
    )


@pytest.mark.parametrize(
    ("arguments", "file", "message"),
    [
        (["route", "x", "--file-count", "-1"], None, "--file-count"),
        (["route", "x", "--path", "absent"], None, "absent: no such file"),
        (["route", "x", "--preset", "kale"], None, "Did you mean 'kael'"),
        (["route", "x", "--profile", "frendly"], None, "Did you mean 'friendly'"),
        (["route", "x", "--escalate", "Reasoning"], None, "Did you mean 'reasoning'"),
        (["route"], None, "there is no task"),
        (["rout"], None, "Did you mean 'route'"),
        (["route"], "description: x\nfile_cuont: 2\n", "task.yaml:2: file_cuont: unknown key"),
        (["route"], "description: x\nestimated_tokens: -5\n", "task.yaml:2: estimated_tokens"),
        (["route"], "description: x\ndescription: y\n", "task.yaml:2: 'description' is given twice"),
        (["route"], "description: caf\xe9".encode("latin-1"), "task.yaml:1: not UTF-8"),
        (["route"], "description: x\nprofile:\u00a0a\ncontext: y\n", "no-break space"),
        (["route"], "subtasks:\n- Fix: the bug\n", "put it in quotes"),
        (["route"], "description: x\nmodel: m\n", "Did you mean 'provider_preferences'"),
        (["route"], {"subtasks": ["x"] * 501}, "limit of 500"),
        (["run", "x", "--parallel-subtasks", "3"], None, "--each PATH"),
        (["run", "x", "--broad-domains", "2"], None, "`domains:`"),
    ],
)
def test_bad_input_names_its_cause(cli, machine, arguments, file, message):
    result = cli(
        *arguments, *(["--file", machine.write("task.yaml", file)] if file else []), "--json", code=2
    )
    assert message in result.stderr
    assert result.json["status"] == "failed"


def test_terminal_escapes_in_a_description_stay_text(cli):
    output = cli("route", "hi \x1b]0;title\x07 \x9b31m").stdout
    assert r"hi \x1b]0;title\x07 \x9b31m" in output


def test_a_large_code_task_only_reads_unless_it_has_an_order(decide):
    large = ["--task-type", "code", "--file-count", 6]
    assert decide("Find the bug", *large)["toolsets"] == ["read_file", "search_files"]
    assert "--write-allowed" in decide("Find the bug", *large)["warnings"][-1]
    for order in (["Fix the bug"], ["x", "--write-allowed"], ["x", "--check", "true"], ["x", "--worktree"]):
        assert decide(*order, *large)["toolsets"] == ["file", "terminal"]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ({"description": "Summarize it"}, [False]),
        ({"description": "Summarize it", "profile": "friendly"}, [True]),
        ({"description": "Summarize it", "toolsets": ["terminal"]}, [True]),
        ({"description": "Summarize it", "toolsets": ["web", "read_file"]}, [False]),
        ({"description": "Record it in STATE.md"}, [True]),
        ({"description": "Fix it", "profile": "restricted"}, [False]),
        ({"description": "Fix it", "profile": "friendly", "write_allowed": False}, [False]),
        ({"description": "Audit", "subtasks": ["Fix a", "Read b"]}, [True, False]),
        (
            {"description": "Fix", "subtasks": ["a", {"description": "b", "write_allowed": False}]},
            [True, False],
        ),
        (
            {"write_allowed": False, "subtasks": ["Fix a", {"description": "b", "check": "true"}]},
            [False, False],
        ),
    ],
)
def test_what_counts_as_an_order_to_change(decide, machine, task, expected):
    decision = decide("--file", machine.write("task.yaml", task))
    assert [each["may_change"] for each in decision["children"] or [decision]] == expected


def test_route_names_the_users_agents_and_checks(cli, machine):
    machine.settings(checks={"tests": "pytest -q"})
    machine.write(
        machine.settings_file.with_name("agents") / "r.md", "---\nname: r\ndescription: Reviews.\n---\n"
    )
    routed = cli("route", "x", "--json").json
    assert routed["agents"] == {"r": "Reviews."}
    assert routed["checks"] == {"tests": "pytest -q"}


def test_rule_a_is_read_whatever_else_is_declared_unless_the_task_settles_it(decide):
    assert decide("npm publish", "--file-count", 1, "--structured-output")["rule"] == "A"
    assert decide("npm publish", "--no-irreversible-action")["rule"] == "C"


def test_words_that_imply_a_split_without_parts_point_to_a_plan(cli):
    assert "--plan" in cli("run", "Audit 6 files independently", code=2).stderr


def test_a_subtask_can_say_no_and_the_shown_task_routes_the_same(cli, machine):
    subtasks = ["Change it", {"description": "Look at it", "worktree": False, "cache": False}]
    file = machine.write("task.yaml", {"subtasks": subtasks, "cache": True})
    routed = cli("route", "--file", file, "--worktree", "--json").json
    assert [(each["worktree"], each["cache"]) for each in routed["task"]["subtasks"]] == [
        (True, True),
        (False, False),
    ]
    assert [each["toolsets"] for each in routed["decision"]["children"]] == [["file", "terminal"], ["file"]]
    again = cli("route", "--file", machine.write("again.yaml", routed["task"]), "--json").json
    assert again["decision"]["children"] == routed["decision"]["children"]
    assert not cli("route", "--file", file, "--no-cache", "--json").json["task"]["cache"]


def test_a_no_holds_against_a_cue(cli):
    for flags, asks in (([], True), (["--no-structured-output"], False)):
        task = cli("route", "Review it and return JSON", *flags, "--json").json["task"]
        assert task["structured_output"] is asks
