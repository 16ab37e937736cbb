"""The cues for orders. The descriptions are model-written and model-labelled."""

import csv

import pytest
from support.machine import DATA

from polyroute.formats.resources import default_data
from polyroute.formats.schema import from_data
from polyroute.routing.orders import changes_files, is_irreversible
from polyroute.settings import Cues

CUES = from_data(default_data("presets/default")["cues"], Cues, "cues")


def rows(name):
    with (DATA / name).open(encoding="utf-8", newline="") as table:
        return [tuple(row) for row in csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE)][1:]


@pytest.mark.parametrize(("kind", "description"), rows("orders.tsv"))
def test_an_order_is_told_from_talk_about_one(kind, description):
    assert is_irreversible(description, CUES) == (kind == "order")


@pytest.mark.parametrize(
    ("lane", "description"), [row for row in rows("routes.tsv") if row[0] not in ("fanout", "orchestrator")]
)
def test_a_task_that_needs_no_split_gets_an_engineers_lane_from_its_words(cli, lane, description):
    assert cli("route", description, "--json").json["decision"]["lane"] == lane


@pytest.mark.parametrize(
    "description",
    [
        "Fix the bug in calc.py",
        "Implement parse()",
        "Make parse() accept ISO dates",
        "Review it and fix what you find",
        "ok can you please tidy the imports",
        "Find out why the login fails, and fix it",
        "Do these:\n- read a.py\n- rename its class",
        "add page numbers to the footer",
        "Write unit tests for parse()",
        "Fix the failed test in calc.py",
        "Remove what is unused",
        "Add no-cache headers",
        "Add docstrings without changing any code",
        "Don't touch the tests, just fix calc.py",
        "Without changing the API, refactor calc.py",
        "Review the following files and fix what you find: a.py, b.py",
        "Explain the bug and fix the code",
        "Review calc.py and remove the dead code",
        "Fix the parser. Don't change anything else.",
    ],
)
def test_a_clause_that_opens_with_a_verb_of_change_is_an_order(description):
    assert changes_files(description, CUES)


@pytest.mark.parametrize(
    "description",
    [
        "Summarize notes.txt",
        "Review the fix in calc.py",
        "Translate notes.txt into German, as notes.de.txt",
        "Write a summary of the update",
        "How do I fix the bug?",
        "Explain how to find the bug and fix it",
        "List the functions that read and update the cache",
        "Review it, but change nothing",
        "Review it. Don't fix anything, or rename it",
        "Make a short list of the risks",
        "Add up the totals, and update me",
        "Update script is slow. Why?",
        "Summarize this ticket:\nFix the login, and remove the banner",
        "Summarize notes.txt. Make it short.",
        "Summarize notes.txt and format it as bullet points",
        "Extract the name, address and phone number",
        "Extract the total. Set missing fields to null.",
        "Review the diff of calc.py (commit abc123). Make sure nothing is broken.",
        "Classify each ticket as billing, support or sales",
        "Why does this stop?\n```\nset -e\ndelete x\n```",
        "Debug why the tests fail, but don't change anything",
    ],
)
def test_a_review_a_summary_or_talk_about_a_change_is_none(description):
    assert not changes_files(description, CUES)
