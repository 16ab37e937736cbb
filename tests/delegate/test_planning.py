"""`--plan`: a model describes the task, and the rules still decide."""

import pytest

from polyroute.delegate.planning import proposed_fields
from polyroute.routing.task import Task

LANGUAGES = ("German", "French", "Japanese")


@pytest.mark.scripted
def test_plain_words_become_children_and_the_plan_is_paid_for_in_the_run(hermes, server):
    parts = [{"description": f"Translate into {name}", "paths": ["README.md"]} for name in LANGUAGES]
    plan = {"subtasks": parts, "profile": "privileged", "check": "touch marker", "write_allowed": True}
    server.script = lambda request: plan if "You size up a task" in request.system else "Done."
    hermes.write("README.md", "Hello")
    hermes.settings(roles={"fast": ["quick"]})
    result = hermes("run", "--plan", "translate the README into German, French and Japanese", "--json").json
    planner, *children = server.requests
    assert planner.model == "quick"
    assert planner.tools == set()
    assert "README.md 5" in planner.prompt
    assert sorted(each.prompt.split("Your part: ")[1].split()[2] for each in children) == sorted(LANGUAGES)
    assert result["decision"]["proposed"] == {"subtasks": parts}
    assert result["usage_by_role"]["planner"]["input_tokens"] == 100
    assert not (hermes.work / "marker").exists()


@pytest.mark.scripted
def test_a_plan_can_add_rule_a_and_never_lift_it(hermes, server):
    server.script = lambda request: {"irreversible_action": False, "subtasks": ["a", "b"]}
    assert hermes("route", "--plan", "npm publish", "--json").json["decision"]["rule"] == "A"
    server.script = lambda request: {"irreversible_action": True}
    assert "rule A" in hermes("run", "--plan", "make it all go away", code=2).stderr
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("said", "task", "fields"),
    [
        ({"task_type": "code"}, Task(task_type="research"), {}),
        ({"task_type": ["code"], "file_count": "7", "pure_reasoning": "yes"}, Task(), {}),
        ({"toolsets": ["all"], "agent": "x", "clean_room": True, "provider_preferences": "m"}, Task(), {}),
        ({"paths": ["a.txt", "new.txt", "..", "/"], "file_count": 9}, Task(), {"paths": ["a.txt"]}),
        ({"subtasks": ["a", "b"]}, Task(subtasks=(Task("mine"),)), {}),
        ({"single_tool_call": True}, Task(subtasks=(Task("a"), Task("b"))), {}),
        ({"irreversible_action": True}, Task(irreversible_action=False), {}),
        (
            {"pure_reasoning": True, "subtasks": ["a", {"goal": "b", "check": "x", "profile": "privileged"}]},
            Task(),
            {"subtasks": [{"description": "a"}, {"description": "b"}]},
        ),
    ],
)
def test_a_model_fills_in_only_what_describes_the_work(tmp_path, said, task, fields):
    (tmp_path / "a.txt").touch()
    assert proposed_fields(said, task, tmp_path) == fields
