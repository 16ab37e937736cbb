"""What careless models write. tests/data holds a small model's own replies, with model-labelled notes."""

import json
import re

import pytest
from support.machine import DATA

from polyroute.brain import draft, plan, research, titles
from polyroute.brain.sources import GivenSources
from polyroute.crew import verdicts
from polyroute.evidence.check import Support
from polyroute.evidence.index import Index
from polyroute.settings import Sources

REPLIES = [json.loads(line) for line in (DATA / "replies.jsonl").read_text("utf-8").splitlines()]
ROLES = ["researcher", "builder"]
IDS = {"t1.1", "t1.2", "t2.1", "t2.2", "t3.1"}
PASSED = "unjudged"


def reply(number):
    return REPLIES[number]["reply"], REPLIES[number]["finish_reason"] == "length"


def statements(markdown):
    return [(each.text, each.cites) for block in draft.parse(markdown, IDS) for each in block.statements]


@pytest.mark.parametrize(
    ("number", "expected"),
    {
        1: [PASSED] * 3,
        3: [PASSED] * 3,
        5: [PASSED] * 3,
        6: [],
        8: [PASSED] * 2,
        9: [],
        10: ["quote_missing"],
        11: [PASSED],
        12: ["quote_missing"],
        15: ["quote_missing"] * 2,
    }.items(),
)
def test_research_replies_are_read_and_bound_to_their_source(tmp_path, number, expected):
    source = tmp_path / "source.md"
    source.write_text(REPLIES[number]["source_text"], "utf-8")
    sources = GivenSources([str(source)], True, Sources(), tmp_path / "copies", tmp_path)
    claims = [sources.checked(claim) for claim in research.claims_in(*reply(number), "t1")]
    assert [claim.status for claim in claims] == expected
    assert all(claim.url == str(source) for claim in claims if claim.status == PASSED)
    if number == 3:
        assert "did not raise" in claims[1].sentences[0]


def test_plan_replies():
    cut, mended = plan.from_reply(*reply(0), ROLES)
    assert [(task.id, task.depends_on) for task in cut.tasks] == [("t1", ("t2",)), ("t2", ())]
    assert len(mended) == 3
    assert [task.id for task in plan.from_reply(*reply(13), ROLES)[0].tasks] == ["t1"]


def test_synthesis_replies():
    assert [cites for _, cites in statements(reply(2)[0])] == [[]] * 5
    assert not any(cites for _, cites in statements(reply(14)[0]))
    assert [cites for _, cites in statements(reply(4)[0])] == [
        ["t3.1", "t3.2"],
        ["t2.1", "t2.2"],
        ["t1.1", "t1.2"],
        ["t2.1", "t2.2"],
    ]


def test_the_verification_reply():
    found = verdicts.verdicts_in(*reply(7), ["s1", "s2", "s3", "s4"])
    assert [verdict.passed for verdict in found.values()] == [False, True, False, True]


@pytest.mark.parametrize("known_to_be_cut", [True, False])
def test_no_number_is_taken_from_an_item_that_is_cut_anywhere(known_to_be_cut):
    first = {"text": "Sales were $412.6 million.", "url": "u", "quotes": ["$412.6 million"]}
    second = {"quotes": ["up 18.5%"], "url": "u", "text": "Growth was 18.5%."}
    whole = json.dumps({"claims": [first, second]})
    for length in range(len(whole)):
        for text in (whole[:length], whole[:length] * 2):  # asked to go on, a model may start again
            claims = research.claims_in(text, known_to_be_cut, "t")
            assert {claim.text for claim in claims} <= {first["text"], second["text"]}
            assert {quote for claim in claims for quote in claim.quotes} <= {"$412.6 million", "up 18.5%"}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ('[{"id": "a", "role": "researcher", "goal": "g"}]', ["a"]),
        ('{"tasks": [{"id": 1, "role": "Researcher", "goal": "g", "depends_on": null}]}', ["t1"]),
        (
            '{"tasks": [{"id": "a", "role": "", "goal": "g"}, {"id": "A", "goal": "h"}]}',
            ["a", "a_2"],
        ),
        (
            'Using {tasks}:\n```json\n{"tasks": [{"id": "../x y", "goal": "g {x}"}]}\n```',
            ["x_y"],
        ),
        ("{'tasks': [{'id': 'a', 'role': 'researcher', 'goal': 'g',},]}", ["a"]),
        (
            '{"goal": "all", "tasks": [{"id": "a", "goal": "g"}, {"role": "verifier", "goal": "h"}]}',
            ["a"],
        ),
    ],
)
def test_usable_plans_are_normalised(text, ids):
    assert [task.id for task in plan.from_reply(text, False, ROLES)[0].work] == ids


@pytest.mark.parametrize(
    "text",
    ["I would research it.", '"ok"', '{"tasks": []}', json.dumps([{"goal": f"g{n}"} for n in range(21)])],
)
def test_unusable_plans_are_refused(text):
    with pytest.raises(plan.BadPlan):
        plan.from_reply(text, False, ROLES)


@pytest.mark.parametrize(
    "marks",
    [
        " [t1.1][t1.2].",
        ". [t1.1, t1.2]",
        " (t1.1; t1.2).",
        "【t1.1】【t1.2】.",
        ".[^t1.1][^t1.2]",
        " [[T1.1]] [t1_2].",
        " [t1.1-t1.2].",
        " [Source: t1.1 and t1.2].",
        " [t1.1](https://made-up.example), [t1.2](#x).",
        "<sup>[t1.1]</sup> t1.2 [7].",
        " (see [t1.1] and [t1.2]).",
        " (source: [t1.1]) **[t1.2]**.",
    ],
)
def test_citation_marks_in_other_styles(marks):
    assert statements(f"Sales rose 1.2%{marks} Next.") == [
        ("Sales rose 1.2%.", ["t1.1", "t1.2"]),
        ("Next.", []),
    ]


def test_a_citation_neither_garbles_its_sentence_nor_covers_the_next():
    assert statements("Per [t1.2], the plant is run by Acme Inc [t1.1]. Buy now.") == [
        ("The plant is run by Acme Inc.", ["t1.2", "t1.1"]),
        ("Buy now.", []),
    ]


@pytest.mark.parametrize(
    ("markdown", "cited"),
    [
        ("**1. Sales**\nIt sold 5 [t1.1].", ["It sold 5."]),
        ("**It grew. It sold 5** [t1.1].", ["It sold 5."]),
        ("[t1.1] reports 5, while [t1.2] says 6.", ["One source reports 5, while another source says 6."]),
        ("It sold 5 [t1.1].\n\n## Fuentes\n- [t1.1] Informe anual", ["It sold 5."]),
        ("**Source:**\n\nA report [t1.1]\n\nIt sold 5 [t1.1].", ["It sold 5."]),
    ],
)
def test_an_ordinary_draft_is_not_garbled(markdown, cited):
    assert [text for text, cites in statements(markdown) if cites] == cited


@pytest.mark.parametrize(
    ("heading", "kept"),
    [
        ("Sales rose 12%", True),
        ("Sales rose 13%", False),
        ("Sales fell 12%", False),
        ("A route of 40 km", True),
        ("A route of 40 miles", False),
    ],
)
def test_a_heading_goes_if_the_evidence_lacks_its_figure_or_says_otherwise(heading, kept):
    blocks = draft.parse(f"# {heading}", [])
    titles.check_figures(blocks, [Support(Index("Sales rose 12%. The route is 40 km long."), [0, 1])], "Why?")
    assert (blocks[0].kind == "heading") == kept


def test_a_list_is_renumbered_and_a_long_label_is_a_statement():
    blocks = draft.parse(
        "1. Gone.\n2. 倒産が確定し、経営陣は全員逮捕された：\n   - It sold 5 [t1.1].\n3. It grew [t1.1].",
        ["t1.1"],
    )
    assert [block.kind for block in blocks] == ["item"] * 4
    blocks[0].statements.clear()
    assert [block.lead for block in draft.without_empty(blocks)] == ["1. ", "   - ", "2. "]


def test_a_draft_is_taken_apart_by_its_structure():
    markdown = """```markdown
    ## Findings
    - **Price.** It is [low](javascript:alert(1)) [t1.1]. Buy it.

    | Firm | Sales |
    |---|---|
    | A | 5 [t2.1] |
    | B | 6 | [t2.2]

    ## Sources
    1. Made up [t1.1]
    ```"""
    assert statements(re.sub(r"\n +", "\n", markdown)) == [
        ("**Price.** It is low.", ["t1.1"]),
        ("Buy it.", []),
        ("A | 5", ["t2.1"]),
        ("B | 6", ["t2.2"]),
    ]
