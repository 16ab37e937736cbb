"""What researchers are shown, and what `coverage` says of it."""

import re

import pytest
from support import briefs
from support.briefs import claim, crew, stage_of
from support.server import Reply, call, steps

from polyroute.errors import PolyrouteError

FILLER = "It is old, and its roof and its gates and the walls around its yard are in need of some paint. "


def clause(number):
    return f"Clause {number} gives the lessee {number + 1000} hours to return the van clean and fuelled."


def contract(sections):
    """About 5,000 characters a section."""
    parts = (
        f"{n}. Heading{chr(97 + n % 26)}\n\n" + "\n\n".join(map(clause, range(n * 50, n * 50 + 50)))
        for n in range(1, sections + 1)
    )
    return "\n\n".join(parts)


def share_in(requests, sections):
    sent = "".join(each.prompt + "".join(each.results) for each in requests)
    return len(set(re.findall(r"Clause (\d+) gives", sent))) / (50 * sections)


def test_small_sources_come_whole_and_a_long_table_says_what_is_missing(desk):
    url = desk.source(contract(7), "a.txt")
    desk.source(contract(3), "b.txt")
    desk.source("day,mm\n" + "".join(f"d{n},{n}\n" for n in range(3000)), "rain.csv")
    desk.script = crew({"t1": [claim(clause(60), url)]})
    result = desk.start()
    assert [each.shown == 1 for each in result.coverage] == [True, True, False]
    assert share_in(desk.requests[1:2], 7) == 1
    assert "3,000 rows; columns day, mm" in desk.prompt("t1")
    assert re.search(r"It has [\d,]+ characters; [\d,]+ characters are not shown. Read on", desk.prompt("t1"))
    assert all(
        each in desk.prompt("plan") for each in ("7 Headingh", "3,000 rows; columns day, mm", "characters")
    )
    assert "[1, §1]" in result.text
    assert "a.txt), §1 Headingb, retrieved" in result.text.replace(">", "")


@pytest.mark.parametrize("by", ["the user", "the planner"])
def test_reading_all_shows_everything_in_parts(desk, by):
    url = desk.source(contract(30))

    def research(request):
        return {
            "claims": [claim(clause(n), url) for n in (60, 1500) if clause(n) in request.prompt],
            "gaps": ["Rest?"],
        }

    plan = {"tasks": [{"id": "t1", "goal": "Find t1", "read_all": by == "the planner"}]}
    desk.script = crew({"t1": research}, plan=plan)
    result = desk.start(read_all=by == "the user")
    assert (result.status, result.gaps, result.coverage[0].shown) == ("ok", (), 1)
    assert share_in([each for each in desk.requests if each.path.startswith("t1 part")], 30) == 1
    assert [(each.id, each.status) for each in result.claims] == [
        ("t1.1", "supported"),
        ("t1.2", "supported"),
    ]


def test_a_part_that_failed_is_a_gap_and_a_resume_reads_only_that(desk):
    url = desk.source(contract(30))
    found = [claim(clause(60), url)]
    desk.script = crew(
        {"t1": lambda request: Reply(status=500) if "part 2 of" in request.prompt else {"claims": found}}
    )
    result = desk.start(read_all=True)
    assert (result.status, "1 of its 3 parts went unread" in result.gaps[0]) == ("partial", True)
    assert 0.5 < result.coverage[0].shown < 0.7
    desk.script = crew({"t1": found})
    result = desk.resume()
    assert (result.status, result.coverage[0].shown, desk.calls) == ("ok", 1, ["t1 part 2"])


def test_a_follow_up_reads_a_changed_file_anew(desk):
    url = desk.source(contract(30))
    desk.script = crew({"t1": [claim(clause(60), url)]})
    desk.start(read_all=True)
    first = desk.run.id
    desk.source(contract(31))
    desk.script = crew({}, research={"claims": []})
    assert desk.start(from_run=first).coverage[0].shown == 0
    assert desk.start(from_run=first, read_all=True).coverage[0].shown == 1


def test_too_much_to_read_whole_is_refused_before_any_call(desk, monkeypatch):
    monkeypatch.setattr("polyroute.brain.commission.MOST_READ_WHOLE", 1000)
    desk.source(contract(1))
    with pytest.raises(PolyrouteError, match="past the limit of 1,000 for --read-all"):
        desk.start(read_all=True)


def depots(write):
    return [
        write(f"depots/d{n}.txt", f"Depot Town{'x' * (n == 299)} has {n + 1000} vans. {FILLER * 4}")
        for n in range(300)
    ]


def test_files_that_nobody_saw_are_a_gap(desk):
    urls = depots(lambda name, text: desk.source(text, name))
    desk.script = crew({"t1": [claim("Depot Town has 1000 vans.", urls[0])]})
    result = desk.start()
    unseen = [each for each in result.coverage if not each.shown]
    assert len(unseen) == 300 - desk.prompt("t1").count("Source: ") > 0
    assert (result.status, result.gaps[0].startswith(f"{len(unseen)} of 300 given sources")) == (
        "partial",
        True,
    )
    assert "--read-all" in result.hint


@pytest.mark.parametrize(("by_name", "status"), [(False, "ok"), (True, "partial")])
def test_a_folders_least_fitting_file_is_a_gap_that_leaves_the_run_whole(desk, by_name, status):
    urls = [desk.source(f"Depot {n} has vans. {FILLER * 465}", f"d{n}.txt") for n in range(9)]
    desk.script = crew({"t1": [claim("Depot 0 has vans.", urls[0])]})
    result = desk.start(sources=tuple(urls) if by_name else ("deal room",))
    assert (result.status, result.gaps[0][:20]) == (status, "1 of 9 given sources")


@pytest.mark.scripted
def test_read_page_reaches_any_part_and_coverage_agrees_with_the_requests(hermes, server):
    url, files = str(hermes.write("lease.txt", contract(30))), depots(hermes.write)
    table = str(hermes.write("rain.csv", "day,mm\n" + "".join(f"d{n},{n}\n" for n in range(3000))))
    total = {"text": "It rained 4,498,500 mm in all.", "url": table, "sql": "SELECT SUM(mm) FROM rain"}
    research = steps(
        call("read_page", url=url, outline=True),
        call("read_page", url="lease.txt", section="29", query=""),
        call("read_page", url=url, part=3),
        call("read_page", url=url, section="77"),
        call("read_page", url=table, sql=total["sql"]),
        call("read_page", url=table, sql="DROP TABLE rain"),
        call("read_page", url="depots", query="Townx"),
        call("read_page", url="depots", outline=True),
        call("read_page", url="/etc/hostname", sql="SELECT 1"),
        {"claims": [total, claim("Depot Townx has 1299 vans.", str(files[-1]))]},
    )
    server.script = crew({"t1": research}, verification=briefs.trusting)
    sources = ["--source=lease.txt", "--source=rain.csv", "--source=depots"]
    result = hermes("brain", "Vans?", "--depth=quick", "--json", *sources).json
    asked = [each for each in server.requests if stage_of(each) == "research"]
    wanted = [
        "30 Headinge",
        clause(1499),
        "Part 3 of",
        "no section “77”",
        "4498500",
        "only read",
        "1299",
        "d0.txt",
        "only the given",
    ]
    assert [each in said for each, said in zip(wanted, asked[-1].results, strict=True)] == [True] * 9
    lease, rain, *folder = result["coverage"]
    assert lease["shown"] == pytest.approx(share_in(asked, 30), abs=0.005)
    assert (lease["searched"], rain["searched"], all(each["searched"] for each in folder)) == (
        False,
        True,
        True,
    )
    assert [each["status"] for each in result["claims"]] == ["supported"] * 2
    assert not any("terminal" in each.tools for each in server.requests)


@pytest.mark.scripted
def test_a_request_that_does_not_fit_is_not_sent_again(hermes, server):
    facts = [clause(n) for n in range(200)]
    url = str(hermes.write("lease.txt", "\n".join(facts)))

    def synthesis(request):
        refusal = Reply(
            "This model's maximum context length is 8192 tokens (context_length_exceeded).", status=400
        )
        return refusal if len(request.prompt) > 15_000 else f"{facts[0][:-1]} [t1.1]."

    server.script = crew({"t1": [claim(each, url) for each in facts]}, synthesis=synthesis)
    result = hermes("brain", "Hours?", "--depth=quick", "--source=lease.txt", code=3)
    assert "room for only 100 of the 200 claims" in result.stdout
    assert "name a larger model" in result.stderr
    assert [stage_of(each) for each in server.requests].count(
        "synthesis"
    ) <= 3  # Hermes tries once more itself
