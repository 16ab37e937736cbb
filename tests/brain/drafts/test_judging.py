"""Verdicts, the test of the verifier, and the repair of a draft."""

import pytest
from support import briefs
from support.briefs import statements_in
from support.desk import drafts, texts
from support.server import Reply

CLAIMS = ("Acme sold 12,000 bikes.", "Borg sold 9,000 bikes.", "Borg opened a depot.")
DRAFT = "Acme sold 12,000 bikes [t1.1]. Borg sold 9,000 bikes [t1.2]. Acme is the safer choice."


def failing(*words):
    def verification(request):
        verdicts = briefs.careful(request)["verdicts"]
        wrong = [id for id, text in statements_in(request).items() if any(each in text for each in words)]
        return {
            "verdicts": [*verdicts, *({"id": id, "verdict": "FAIL", "reason": "too bold"} for id in wrong)]
        }

    return verification


def asked(desk, place):
    requests = [each for each in desk.requests if briefs.stage_of(each) == "verification"]
    return list(statements_in(requests[place]).values())


def test_a_clean_run_pays_for_no_repair_and_its_test_leaves_no_trace(desk):
    result = desk.brief(*CLAIMS, synthesis=DRAFT)
    assert desk.calls == ["plan", "t1", "synthesis", "verification"]
    assert list(statements_in(desk.requests[-1])) == ["s1", "s2", "s3", "s4"]
    assert "8,180 crates" in asked(desk, 0)[3]  # each of the page's own sentences is being judged
    assert result.verifier_test == "passed"
    assert result.removed == 0
    assert [each.kind for each in result.statements] == ["fact", "fact", "analysis"]
    assert not any("8,180" in path.read_text() for path in desk.run.folder.glob("*.*"))


def test_a_verifier_that_passes_everything_costs_the_analysis(desk):
    result = desk.brief(*CLAIMS, synthesis=DRAFT, verification=briefs.pass_all)
    assert result.verifier_test == "failed"
    assert texts(result) == list(CLAIMS[:2])
    assert "made false to test it" in result.warnings[0]
    assert "The verifier failed its test" in (desk.run.folder / "report.html").read_text()
    assert "Whatever cites nothing is removed" in desk.prompt("repair")


def test_a_brief_without_figures_tests_its_verifier_too(desk):
    result = desk.brief(*CLAIMS, synthesis="Borg opened a depot [t1.3].", verification=briefs.pass_all)
    assert result.verifier_test == "failed"


@pytest.mark.parametrize(("count", "calls"), [(25, 1), (26, 2)])
def test_the_false_statement_is_in_the_first_batch_and_adds_no_call(desk, count, calls):
    result = desk.brief(*(f"Depot {chr(65 + n)} has {100 + n} vans." for n in range(count)))
    first = next(each for each in desk.requests if each.path in ("verification", "verification 1"))
    assert list(statements_in(first)) == [f"s{n}" for n in (*range(1, 26), count + 1)]
    assert len(desk.calls) == 3 + calls
    assert result.verifier_test == "passed"
    assert [each.id for each in result.statements] == [f"s{n}" for n in range(1, count + 1)]


def test_no_verdict_on_the_false_statement_is_no_gap(desk):
    verdicts = {"verdicts": [{"id": f"s{n}", "verdict": "PASS"} for n in (1, 2, 3)]}
    result = desk.brief(*CLAIMS, synthesis=DRAFT, verification=verdicts)
    assert result.verifier_test is None
    assert result.status == "ok"
    assert desk.calls.count("verification") == 1


def test_the_verifier_is_shown_the_question_the_source_the_formula_and_what_comes_before(desk):
    derived = "Acme sold 3,000 more [t1.1, t1.2] [= 12,000 - 9,000]."
    desk.brief(*CLAIMS, synthesis=f"{DRAFT} {derived}\n\n| Firm | Bikes |\n|-|-|\n| Borg | 9,000 [t1.2] |")
    prompt = desk.prompt("verification")
    assert "How did the shop do?" in prompt
    assert "(From notes.txt, undated)" in prompt
    assert "Formula: 12,000 - 9,000\n  Comes after: Acme is the safer choice." in prompt
    assert "A table row under: Firm | Bikes" in prompt


def test_the_writer_mends_the_draft_and_only_what_changed_is_judged_again(desk):
    first = "Acme sold 12,000 bikes [t1.1]. Borg sold 19,000 bikes [t1.2]. It opened a depot [t1.3]."
    repaired = "Acme sold 12,000 bikes [t1.1]. Borg sold 9,000 bikes [t1.2]. Borg opened a depot [t1.3]."
    result = desk.brief(*CLAIMS, synthesis=drafts(first, repaired))
    assert "Borg sold 19,000 bikes.\n  Why: the cited text does not give 19,000" in desk.prompt("repair")
    assert texts(result) == list(CLAIMS)
    assert asked(desk, 1) == list(CLAIMS[1:])
    assert desk.calls.count("repair") == 1
    desk.resume()
    assert desk.calls == []


def test_a_conclusion_is_judged_again_once_its_premise_is_mended(desk):
    def verification(request):
        return (briefs.careful if "- Borg sold 9,000" in request.prompt else failing("safer"))(request)

    synthesis = drafts(DRAFT.replace("9,000", "900"), DRAFT)
    assert "Acme is the safer choice." in texts(
        desk.brief(*CLAIMS, synthesis=synthesis, verification=verification)
    )


def test_analysis_is_judged_again_without_a_fact_that_fell(desk):
    def verification(request):
        return failing("Borg", *["safer"] * ("- Borg" not in request.prompt))(request)

    result = desk.brief(*CLAIMS, synthesis=DRAFT, verification=verification)
    assert texts(result) == ["Acme sold 12,000 bikes."]


def test_a_pronoun_is_judged_again_when_its_noun_has_gone(desk):
    def verification(request):
        return failing("leads", *["It opened"] * ("Comes after: Borg" not in request.prompt))(request)

    synthesis = "Acme sold 12,000 bikes [t1.1]. Borg leads [t1.2]. It opened a depot [t1.3]."
    assert texts(desk.brief(*CLAIMS, synthesis=synthesis, verification=verification)) == [CLAIMS[0]]


@pytest.mark.parametrize(("repaired", "status"), [("Done!", "ok"), (Reply(status=500), "partial")])
def test_a_repair_that_gives_less_leaves_the_first_draft(desk, repaired, status):
    result = desk.brief(*CLAIMS, synthesis=drafts(f"{DRAFT} Profit was $3 million [t1.1].", repaired))
    assert len(result.statements) == 3
    assert result.status == status


def test_a_wrong_formula_is_not_held_against_its_claims(desk):
    synthesis = "Borg opened a depot [t1.3]. Acme grew by 3,000 [t1.1, t1.2] [= 12,000 - 9,000]."
    result = desk.brief(*CLAIMS, synthesis=synthesis, verification=failing("grew"))
    assert [each.status for each in result.claims] == ["unjudged", "unjudged", "supported"]


SIX = [f"Depot {name} has {n} vans." for n, name in enumerate("ABCDEF", start=11)]


def test_missing_verdicts_are_asked_for_again(desk):
    def verification(request):
        verdicts = briefs.careful(request)["verdicts"]
        return {"verdicts": verdicts[:2] if "s1:" in request.prompt else verdicts}

    result = desk.brief(*SIX, verification=verification)
    assert texts(result) == SIX
    assert result.status == "ok"
    assert asked(desk, 1)[:4] == SIX[2:]


def test_verdicts_that_stay_missing_are_a_gap_and_a_resume_asks_for_them(desk):
    most = [1]
    result = desk.brief(
        *SIX, verification=lambda request: {"verdicts": briefs.careful(request)["verdicts"][: most[0]]}
    )
    assert result.status == "partial"
    assert result.gaps == ("the verifier gave no verdict on 4 of 6 statements",)
    assert texts(result) == SIX[:2]
    most[0] = 99
    assert texts(desk.resume()) == SIX
    assert desk.calls == ["verification"]
    assert asked(desk, 0)[:4] == SIX[2:]


def test_the_false_statement_is_a_sentence_of_the_source_that_is_not_being_judged(desk):
    desk.brief(*CLAIMS, "The new store in Hull employs 340 people.", synthesis=DRAFT)
    assert asked(desk, 0)[-1] == "The new store in Hull employs 740 people."


def test_a_small_table_is_shown_whole_with_its_note_however_long_its_source(desk):
    table = "| Year | Rain (1) |\n|-|-|\n" + "".join(
        f"| {2012 + n} | {mm} |\n" for n, mm in enumerate((826, 828, 1233, 1139))
    )
    filler = "".join(f"Gauge {n} was serviced and found to be in good order.\n\n" for n in range(200))
    url = desk.source(
        f"{filler}{table}\nAll is in mm.\n\nSee below.\n\n(1) Up to October only.\n\n{filler}", "rain.md"
    )
    desk.script = briefs.crew({"t1": [briefs.claim("2014 was the wettest year.", url, "2014 | 1233")]})
    desk.start()
    for shown in ("Year | Rain (1)", "2012 | 826", "2015 | 1139", "(1) Up to October only.", '"[…]" is text'):
        assert shown in desk.prompt("verification")


def test_the_verifier_may_ask_once_for_other_passages(desk):
    filler = "".join(f"Gauge {n} was serviced and found to be in good order.\n" for n in range(300))
    url = desk.source(f"Borg opened a depot.\n{filler}The site is in Hull.\n{filler}")

    def verification(request):
        verdict = (
            {"verdict": "PASS"} if "is in Hull" in request.prompt else {"verdict": "MORE", "search": "Hull"}
        )
        return {"verdicts": [{"id": "s1", **verdict}]}

    claims = [briefs.claim("Borg opened a depot.", url)]
    synthesis = "Borg opened a depot in Hull [t1.1]."
    desk.script = briefs.crew({"t1": claims}, synthesis=synthesis, verification=verification)
    assert texts(desk.start()) == ["Borg opened a depot in Hull."]
    assert desk.calls[-2:] == ["verification", "verification, more"]
