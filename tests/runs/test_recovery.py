"""A call's recovery, as a function of the replies so far."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from polyroute.runs import recovery
from polyroute.runs.answers import Call
from polyroute.runs.ledger import Attempt
from polyroute.runs.recovery import Move, Tried
from polyroute.runtimes.jobs import Job, Reply, Usage
from polyroute.settings import Candidate

CALL = Call(
    label="child",
    role="leaf",
    job=Job(prompt="", cwd=Path()),
    candidates=[Candidate("first"), Candidate("spare")],
    timeout=1,
    depth=1,
    complaint=lambda reply: "it is prose" if reply.text == "prose" else None,
)
GOOD, PROSE, EMPTY = Reply(status="ok", text="good"), Reply(status="ok", text="prose"), Reply(status="empty")
FAILED, TIMEOUT = Reply(status="failed", error="HTTP 500"), Reply(status="timeout", error="timeout")


def play(call, replies):
    """The moves that the replies lead to, and the answer."""
    tried, move = [], Move()
    for reply in replies:
        assert move.kind != "stop"
        fault = recovery.fault_in(reply, call)
        attempt = Attempt(call.candidates[move.candidate].model, None, reply.status, fault, None, 0, Usage())
        tried.append(Tried(move, reply, fault, attempt))
        move = recovery.next_move(call, tried)
    assert move.kind == "stop"
    return " ".join(each.move.kind for each in tried[1:]), recovery.conclusion(call, tried, move, "")


@pytest.mark.parametrize(
    ("replies", "moves", "status"),
    [
        ([GOOD], "", "ok"),
        ([TIMEOUT, TIMEOUT], "retry", "partial"),
        ([FAILED, GOOD], "fallback", "ok"),
        ([FAILED, FAILED], "fallback", "failed"),
        ([PROSE, PROSE], "follow_up", "partial"),
        ([EMPTY, EMPTY, GOOD], "follow_up fallback", "ok"),
        ([replace(TIMEOUT, edited=True)], "", "partial"),
        ([replace(PROSE, edited=True), FAILED], "follow_up", "partial"),
        ([replace(FAILED, collided=True)] * 4 + [GOOD], "restart restart restart fallback", "ok"),
        ([replace(FAILED, sandbox_fault=True), GOOD], "read_only", "partial"),
        ([Reply(status="cut_off", error="agent.max_turns", out_of_turns=True)], "", "partial"),
        ([PROSE, Reply(status="cancelled", error="cancelled")], "follow_up", "cancelled"),
    ],
)
def test_a_childs_recovery(replies, moves, status):
    made, answer = play(CALL, replies)
    assert made == moves
    assert answer.status == status


def test_a_role_retries_any_failure_and_its_fallback_gets_one_try():
    made, answer = play(replace(CALL, persistent=True), [FAILED, FAILED, PROSE])
    assert made == "retry fallback"
    assert answer.status == "failed"


def test_the_model_that_wrote_the_text_is_credited_and_not_the_last_one_tried():
    answer = play(CALL, [PROSE, FAILED, FAILED])[1]
    assert answer.text == "prose"
    assert answer.model == "first"
    assert answer.attempts[-1].model == "spare"


def test_what_cut_an_answer_is_named_with_or_without_text():
    cut = Reply(status="cut_off", error="the connection was cut")
    assert play(CALL, [cut, cut])[1].error == "the connection was cut"
    assert play(CALL, [replace(cut, text="half")])[1].cut_by == "the connection was cut"


def test_an_answer_from_another_model_than_was_asked_for_says_so():
    _, answer = play(CALL, [replace(GOOD, model="small-1")])
    assert answer.warnings == ("first was asked for, and small-1 answered",)
    assert play(CALL, [replace(GOOD, model="first")])[1].warnings == ()
