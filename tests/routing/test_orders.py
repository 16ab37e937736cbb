"""Rule A's cues. The descriptions are model-written and model-labelled."""

import csv

import pytest
from support.machine import DATA

from polyroute.formats.resources import default_data
from polyroute.formats.schema import from_data
from polyroute.routing.orders import is_irreversible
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
