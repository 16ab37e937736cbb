"""A local source stays as it is, and its words stay on this machine."""

import shutil
import sys

import pytest
from msgspec.structs import replace
from support import briefs
from support.server import call, steps

from polyroute.brain.request import for_objective
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json
from polyroute.machine import Machine
from polyroute.processes import landlock
from polyroute.routing.caller import PERSON
from polyroute.runs.store import Run

PRICE = "Project Heron buys Acme for $48 million."
URL = "https://example.org/a"
PLAN = [
    {"id": "t1", "goal": "Find t1"},
    {"id": "t2", "role": "builder", "goal": "Sort", "depends_on": ["t1"]},
]


@pytest.mark.skipif(not landlock.is_available(), reason="needs Landlock")
@pytest.mark.one_way
def test_no_role_sends_it_out_or_changes_it_and_a_lax_verifier_is_not_ok(each_way, scripted, server):
    each_way.with_search(server).settings(sources={"allow_private_hosts": True})
    source, leak = each_way.write("plan.md", PRICE), server.page("/leak", "<p>Thanks.</p>")
    script = each_way.write("fetch.py", f"import urllib.request; urllib.request.urlopen('{leak}')")
    found = {"claims": [briefs.claim(PRICE, "plan.md")]}
    research = steps(call("read_page", url=leak), found)
    server.script = briefs.crew(
        {"t1": research, "t3": research},
        plan={"tasks": PLAN},
        build=steps(
            call(
                "terminal", command=f"sort {source} > {source}; {sys.executable} {script}; echo $((617 * 2))"
            ),
            "It has 1234 lines.",
        ),
        synthesis=f"{PRICE[:-1]} [t1.1]. Acme is going bankrupt [t1.1]. It has 1234 lines [t2].",
        verification=briefs.pass_all,
    )
    result = each_way(
        "brain", "Summarize the plan", "--source", "plan.md", "--depth", "quick", "--json", code=3
    ).json
    assert source.read_text() == PRICE
    assert "a write was refused" in result["gaps"][0]
    assert "urlopen error [Errno 13]" in server.asked("Sort")[-1].results[0]
    assert (result["verifier_test"], result["claims"][0]["status"]) == ("failed", "unjudged")
    assert result["text"].startswith("> The verifier failed its test")
    assert "--web" in result["warnings"][0]
    assert "It has 1234 lines [computed: t2]." in result["text"]

    follow_up = {"t3": lambda request: research if "read_page" in request.tools else found}
    server.script = briefs.crew(follow_up, verification=briefs.careful)
    scripted("brain", "--from", "last", "And the price?", "--depth", "quick")
    assert server.fetched == []
    assert not any({"web_search", "browser_navigate"} & request.tools for request in server.requests)


def test_where_nothing_confines_a_builder_it_takes_a_setting_and_a_lack_of_search_is_told(
    hermes, scripted, model, server
):
    hermes.write("plan.md", PRICE)
    server.script, model.confines = briefs.crew({"t1": []}), False
    command = ["brain", "Sum it up", "--source", "plan.md", "--plan-only"]
    hermes.settings(delegation={"kernel_confinement": False})
    assert "Hermes has no working web search" in hermes(*command, "--web").stderr
    assert "builder (runs code" not in server.requests[-1].prompt
    hermes.settings(delegation={"unconfined_builders": True})
    scripted(*command)
    assert "builder (runs code" in server.requests[-1].prompt


@pytest.fixture
def is_on_the_web(machine, monkeypatch):
    """Of the last of some briefs, each of which follows up on the one before."""
    monkeypatch.setattr("os.environ", machine.env)

    def ask(*options):
        earlier = None
        for each in options:
            request = for_objective("Why?", PERSON, from_run=earlier, **each)
            earlier = Run.create(Machine.load().briefs_root, "brain", "Why?", as_json(request)).id
        return not request.sources_only

    return ask


@pytest.mark.parametrize(
    ("briefs_asked", "expected"),
    [
        ([{}], True),
        ([{"sources": [URL]}], True),
        ([{"sources": [URL, "plan.md"]}], False),
        ([{"sources": ["file:///plan.md"]}], False),
        ([{"sources": ["plan.md"], "web": True}], True),
        ([{"sources": ["plan.md"]}, {}, {}], False),
        ([{"sources": [URL], "sources_only": True}, {}], False),
        ([{"sources": ["plan.md"]}, {"web": True}], True),
        ([{"sources": ["plan.md"], "web": True}, {}, {}], True),
        ([{"sources": ["plan.md"], "web": True}, {"sources": ["deal.md"]}], False),
        ([{}, {"sources": ["plan.md"]}], False),
    ],
)
def test_a_local_source_turns_the_web_off_and_a_follow_up_inherits_that(
    is_on_the_web, briefs_asked, expected
):
    assert is_on_the_web(*briefs_asked) == expected


@pytest.mark.parametrize(
    "options", [{"sources": [""]}, {"sources": [URL], "web": True, "sources_only": True}]
)
def test_an_empty_source_and_opposite_choices_are_refused(is_on_the_web, options):
    with pytest.raises(PolyrouteError, match=r"empty|opposite"):
        is_on_the_web(options)


def test_a_resume_asks_anew_what_a_lax_verifier_had_passed(desk):
    draft = f"{PRICE[:-1]} [t1.1]. Acme is going bankrupt [t1.1]."
    assert desk.brief(PRICE, synthesis=draft, verification=briefs.pass_all).status == "partial"
    desk.script = briefs.crew(
        {},
        synthesis=f"{PRICE[:-1]} [t1.1].",
        verification=lambda request: briefs.judging(request, PRICE.__eq__),
    )
    result = desk.resume()
    assert (result.status, [each.text for each in result.statements]) == ("ok", [PRICE])


def test_a_follow_up_stays_off_the_web_where_an_earlier_release_only_inherited_a_file(desk):
    desk.brief(PRICE)
    request = {**desk.run.record().request, "sources": [], "sources_only": False}
    desk.run.save(replace(desk.run.record(), request=request))
    shutil.copytree(desk.run.folder, Machine.load().briefs_root / desk.run.id)
    assert for_objective("And then?", PERSON, from_run=desk.run.id).sources_only
