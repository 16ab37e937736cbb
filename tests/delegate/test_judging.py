"""A child's status and next step, as functions of its rounds."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from polyroute.delegate import judging
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.rounds import Round, RoundWork
from polyroute.routing.task import Task
from polyroute.runs.answers import Answer

TASK = Task(check="tests", worktree=True)
SAID, DOWN = Answer(status="ok", text="Done."), Answer(status="failed", error="HTTP 400")
PASSED, FAILED = CheckResult("tests", True, ""), CheckResult("tests", False, "")
GOOD, BAD = ("task", SAID, "first", PASSED), ("task", SAID, "first", FAILED)
ASKS = Answer(status="ok", text='{"subtasks": ["a"]}')


def life(*rounds):
    """Each round as its kind, its answer, the commit that it made if any, and its check."""
    found, commit = [], "base"
    for kind, answer, made, check in rounds:
        work = RoundWork(made or commit, ("a.txt",), moved=bool(made))
        round = Round(number=len(found), kind=kind, start=commit, answer=answer, work=work, check=check)
        found.append(replace(round, splits=answer is ASKS))
        commit = work.commit
    return found


@pytest.mark.parametrize(
    ("rounds", "status", "commit", "step"),
    [
        ([GOOD], "ok", "first", None),
        ([("task", SAID, "first", None)], "partial", "first", "check"),
        ([BAD], "failed", "first", "repair"),
        ([BAD, ("repair", SAID, "second", FAILED)], "failed", "second", "escalation"),
        ([BAD, ("repair", DOWN, None, None)], "failed", "first", "escalation"),
        ([BAD, ("repair", DOWN, "second", PASSED)], "partial", "second", None),
        ([BAD, ("escalation", DOWN, None, None)], "failed", "first", None),
        (
            [BAD, ("repair", ASKS, None, None), ("summary", SAID, "second", FAILED)],
            "failed",
            "second",
            "escalation",
        ),
        ([GOOD, ("reply", DOWN, "half", None)], "ok", "first", None),
        ([GOOD, ("reply", None, "half", None)], "ok", "first", None),
        ([GOOD, ("reply", SAID, "second", FAILED)], "failed", "second", "repair"),
        ([GOOD, ("task", DOWN, None, None)], "partial", "first", None),
        ([("task", None, "half", None)], "cancelled", "half", None),
    ],
)
def test_the_status_belongs_to_the_standing_changes(rounds, status, commit, step):
    rounds = life(*rounds)
    assert judging.verdict(rounds, TASK).status == status
    assert judging.standing(rounds).work.commit == commit
    assert judging.next_step(rounds, SimpleNamespace(task=TASK, stronger=True)) == step


@pytest.mark.parametrize(
    ("rounds", "step"),
    [
        ([], "task"),
        ([("task", SAID, "first", None)], "check"),
        ([("task", None, "half", None)], "task"),
        ([BAD, ("repair", None, None, None)], "repair"),
        ([BAD, ("repair", SAID, None, FAILED)], "task"),
        ([("task", ASKS, None, None), ("summary", None, None, None)], "summary"),
    ],
)
def test_a_resume_pays_for_nothing_that_had_ended(rounds, step):
    assert judging.first_step(life(*rounds), SimpleNamespace(task=TASK, stronger=None)) == step
