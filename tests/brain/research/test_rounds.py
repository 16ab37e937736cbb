"""Rounds, a researcher's repair, the budget and follow-ups."""

import json
import os

import pytest
from support import briefs, documents
from support.briefs import claim
from support.desk import texts
from support.server import Reply

from polyroute.errors import PolyrouteError

FACTS = {"bikes": "Acme sold 12,000 bikes.", "vans": "Acme has 14 vans.", "staff": "Acme has 90 staff."}
FACTS |= {"shops": "Acme has 31 shops.", "depots": "Acme has 17 depots."}


def tasks(*names, **fields):
    return {"tasks": [{"id": "t1", "goal": f"Find {name}", **fields} for name in names]}


@pytest.fixture
def plans(desk):
    """Give it the planner's answers, in their order."""
    url = desk.source("\n".join(FACTS.values()))

    def script(*answers, **found):
        def plan(request):
            number = 0 if request.path == "plan" else int(request.path.split()[1]) - 1
            return answers[min(number, len(answers) - 1)]

        claims = {name: [claim(text, url)] for name, text in FACTS.items()}
        desk.script = briefs.crew(claims | found, plan=plan, verification=briefs.careful)
        return url

    return script


@pytest.mark.parametrize(("depth", "rounds"), [("quick", 1), ("standard", 2), ("deep", 4)])
def test_the_depth_bounds_the_rounds(desk, plans, depth, rounds):
    plans(*map(tasks, FACTS))
    result = desk.start(depth=depth)
    assert result.rounds == rounds
    assert texts(result) == list(FACTS.values())[:rounds]
    assert [each.id for each in result.claims] == [f"t{n}.1" for n in range(1, rounds + 1)]
    assert len(desk.calls) == 2 * rounds + 2


@pytest.mark.parametrize("later", [tasks(), tasks("BIKES."), "It is enough.", Reply(status=500)])
def test_no_new_task_ends_the_rounds(desk, plans, later):
    plans(tasks("bikes"), later)
    result = desk.start(depth="deep")
    assert desk.calls == ["plan", "t1", "round 2", "synthesis", "verification"]
    assert result.status == "ok"


def test_the_planner_sees_checked_claims_gaps_and_unread_sources(desk, plans):
    url = desk.source("\n".join(FACTS.values()))
    desk.source(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old.doc")
    plans(tasks("bikes", "vans"), tasks(), vans=[claim("Acme has 99 vans.", url)])
    desk.start(depth="standard")
    assert "old.doc was not read" in desk.prompt("plan")
    later = desk.prompt("round 2")
    assert later.startswith(desk.prompt("plan"))
    assert "[t1.1] Acme sold 12,000 bikes. (notes.txt, undated)" in later
    assert "(Find vans) found nothing" in later
    assert "99" not in later.replace(str(desk.folder), "").replace("(99 characters)", "")


def test_researchers_of_all_rounds_share_their_prompt_up_to_the_task(desk, plans):
    plans(tasks("bikes", "vans"), tasks("staff"))
    desk.start(depth="standard")
    prompts = [each.prompt for each in desk.requests if briefs.stage_of(each) == "research"]
    assert len(prompts) == 3
    (start,) = {prompt.rpartition("\n\nYour task: Find ")[0] for prompt in prompts}
    assert start.endswith(FACTS["depots"])


def test_a_later_task_can_depend_on_an_earlier_one(desk, plans):
    plans(tasks("bikes"), tasks("vans", depends_on=["t1"]))
    assert desk.start(depth="standard").warnings == ()
    assert "From task t1:\n[t1.1] Acme sold" in desk.prompt("t2")


def test_a_researcher_gets_one_follow_up_with_the_reasons_and_the_nearest_sentences(desk, plans):
    url = plans(tasks("bikes"))
    first = [
        claim(FACTS["bikes"], url),
        claim("Acme has 41 vans.", url),
        claim(FACTS["staff"], url, "Many work there"),
    ]
    again = [claim(FACTS["vans"], url), claim(FACTS["staff"], url), first[0], claim("Acme has 5 ships.", url)]
    plans(tasks("bikes"), bikes=lambda request: {"claims": again if "repair" in request.path else first})
    result = desk.start()
    assert desk.calls[:4] == ["plan", "t1", "t1 repair", "synthesis"]
    assert "Why: not on the page: “Acme has 41 vans.”\n  The page has: Acme has 14 vans." in desk.prompt(
        "t1 repair"
    )
    assert "12,000 bikes. (" not in desk.prompt("t1 repair")
    assert {each.id: each.status for each in result.claims} == {
        "t1.1": "supported",
        "t1.2": "supported",
        "t1.3": "supported",
    }
    assert result.removed == 0
    assert "3 of 3 claims supported" in (desk.run.folder / "report.html").read_text("utf-8")
    desk.resume()
    assert desk.calls == []


def test_a_mended_claim_replaces_only_the_claim_that_it_mends(desk, plans):
    url = plans(tasks("bikes"))
    first = [
        claim("Acme has 5 ships.", url),
        claim("The workforce is 900.", url, FACTS["staff"]),
        claim("Acme has 41 vans.", url),
    ]
    again = [claim(FACTS[name], url) for name in ("vans", "shops", "staff")]
    plans(tasks("bikes"), bikes=lambda request: {"claims": again if "repair" in request.path else first})
    result = desk.start()
    assert [(each.id, each.text) for each in result.claims] == [
        ("t1.1", "Acme has 5 ships."),
        ("t1.2", FACTS["staff"]),
        ("t1.3", FACTS["vans"]),
        ("t1.4", FACTS["shops"]),
    ]
    assert result.removed == 1


def test_a_round_is_not_started_with_the_writers_tokens(desk, plans):
    plans(tasks("bikes"), tasks("vans"))
    result = desk.start(depth="deep", max_tokens=400)
    assert desk.calls == ["plan", "t1", "synthesis", "verification"]
    assert "left for writing" in result.warnings[0]


def test_a_round_stops_short_of_the_writers_tokens_and_a_resume_finishes_it(desk, plans):
    plans(tasks("bikes"), tasks(*list(FACTS)[1:]))
    result = desk.start(depth="standard", max_tokens=800)
    assert desk.calls[-2:] == ["synthesis", "verification"]
    assert result.status == "partial"
    assert "kept for writing" in result.gaps[0]
    left = len(FACTS) - len(result.statements)
    assert texts(desk.resume()) == list(FACTS.values())
    assert len(desk.calls) == left + 2


def test_a_budget_that_ends_before_any_evidence_says_so(desk, plans):
    plans(tasks("bikes"))
    assert "the budget of 100 tokens is spent" in desk.start(max_tokens=100).error


@pytest.mark.parametrize("finish", ["length", "stop"])
def test_a_plan_that_stays_cut_is_a_gap_and_a_resume_asks_again(desk, plans, finish):
    whole = json.dumps({"tasks": [{"id": name, "goal": f"Find {name}"} for name in ("bikes", "vans")]})
    plans(Reply(whole[:-12], finish=finish))
    result = desk.start()
    assert result.status == "partial"
    assert "the plan was cut off" in result.gaps[0]
    plans(whole)
    assert desk.resume().status == "ok"
    assert desk.calls == ["plan", "vans", "synthesis", "verification"]


def test_a_truncated_plan_or_findings_file_is_made_again_for_nothing(desk, plans):
    plans(tasks("bikes"))
    text = desk.start().text
    for name in ("orchestrator.json", "findings.json"):
        whole = (desk.run.folder / name).read_text()
        (desk.run.folder / name).write_text(whole[: len(whole) // 2])
        assert desk.resume().text == text
        assert desk.calls == []
        assert (desk.run.folder / name).read_text() == whole


def test_a_resume_that_breaks_off_leaves_the_earlier_files(desk, plans):
    url = plans(tasks("bikes", "vans"), vans=Reply(status=500))
    assert desk.start().status == "partial"
    before = {
        path.name: path.read_bytes()
        for path in desk.run.folder.glob("*.*")
        if path.suffix in (".md", ".html")
    }
    desk.script = briefs.crew({"vans": [claim(FACTS["vans"], url)]}, synthesis=Reply(status=500))
    result = desk.resume()
    assert result.is_empty
    assert "the synthesis failed" in result.error
    assert {name: (desk.run.folder / name).read_bytes() for name in before} == before


@pytest.fixture
def earlier(desk, plans):
    """A run in which t1.1 passed, t1.2 failed the code check and t1.3 the verifier."""
    url = desk.source("\n".join(FACTS.values()))
    claims = [claim(FACTS["bikes"], url), claim("Acme has 99 ships.", url), claim(FACTS["staff"], url)]
    desk.script = briefs.crew(
        {},
        plan=tasks("bikes"),
        research={"claims": claims},
        verification=lambda r: briefs.judging(r, FACTS["bikes"].__eq__),
    )
    desk.start()
    os.remove(url)
    return desk.run


@pytest.mark.parametrize("way", ["from_run", "source", "folder of runs"])
def test_a_follow_up_starts_from_the_claims_that_passed(desk, earlier, way):
    desk.script = briefs.crew({}, verification=briefs.careful)
    named = {"from_run": (), "source": (str(earlier.folder),), "folder of runs": ("runs",)}[way]
    result = desk.start("And bikes?", sources=named, from_run=earlier.id * (way == "from_run"))
    assert desk.calls == ["plan", "synthesis", "verification"]
    assert [each.id for each in result.claims] == ["t1.1"]
    assert texts(result) == [FACTS["bikes"]]
    assert result.rounds == 0
    assert not any("ships" in each.prompt or "90 staff" in each.prompt for each in desk.requests[:-1])


def test_a_follow_up_researches_what_is_missing_in_the_stored_pages(desk, earlier):
    found = {"vans": [claim(FACTS["vans"], str(desk.folder / "deal room" / "notes.txt"))]}
    desk.script = briefs.crew(found, plan=tasks("vans"), verification=briefs.careful)
    assert [each.id for each in desk.start(sources=(), from_run=earlier.id).claims] == ["t1.1", "t2.1"]
    desk.resume()
    assert desk.calls == []
    desk.script = briefs.crew({}, verification=briefs.careful)
    assert texts(desk.start(sources=(), from_run=desk.run.id)) == [FACTS["bikes"], FACTS["vans"]]


def test_a_follow_up_without_a_usable_plan_is_written_from_what_there_is(desk, earlier):
    desk.script = briefs.crew({}, plan="No more research is needed.")
    result = desk.start(sources=(), from_run=earlier.id)
    assert texts(result) == [FACTS["bikes"]]
    assert result.status == "partial"
    desk.script = briefs.crew({})
    assert desk.resume().status == "ok"
    assert desk.calls == ["plan"]


def test_an_inherited_claim_is_checked_again(desk, earlier):
    changed = desk.source("Acme sold 13,000 bikes.")
    desk.script = briefs.crew({})
    result = desk.start(sources=(changed,), from_run=earlier.id)
    assert result.status == "failed"
    assert "did not pass the check again" in result.warnings[0]


def test_an_unreadable_source_stops_no_other_and_a_missing_one_is_a_slip(desk, plans):
    url = plans(tasks("bikes"))
    damaged = desk.source(documents.word("Text")[:200], "memo.docx")
    result = desk.start(sources=(damaged, url))
    assert texts(result) == [FACTS["bikes"]]
    assert result.status == "partial"
    assert "memo.docx was not read" in result.gaps[0]
    with pytest.raises(PolyrouteError, match="no such file"):
        desk.start(sources=("absent.pdf", url))
