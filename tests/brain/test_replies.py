"""What careless models write. tests/data holds a small model's own replies, with model-labelled notes."""

import json
import re

import pytest
from support.machine import DATA

from polyroute.brain import plan
from polyroute.brain.blocks import changed, pruned
from polyroute.brain.drafts import parsing
from polyroute.brain.research import researchers
from polyroute.brain.sources import GivenSources
from polyroute.checking import verifier
from polyroute.settings import Sources

REPLIES = [json.loads(line) for line in (DATA / "replies.jsonl").read_text("utf-8").splitlines()]
ROLES = ["researcher", "builder"]
IDS = {"t1.1", "t1.2", "t2.1", "t2.2", "t3.1"}
PASSED = "unjudged"


def reply(number):
    return REPLIES[number]["reply"], REPLIES[number]["finish_reason"] == "length"


def statements(markdown):
    found = (each for block in parsing.parse(markdown, IDS) for each in block.statements)
    return [(each.text, list(each.cites)) for each in found if each.kind != "title"]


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
    claims = [sources.checked(claim) for claim in researchers.claims_in(*reply(number), "t1")]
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
    assert [cites for _, cites in statements(reply(14)[0])] == [[]] * 5
    assert [cites for _, cites in statements(reply(4)[0])] == [
        ["t3.1", "t3.2"],
        ["t2.1", "t2.2"],
        ["t1.1", "t1.2"],
        ["t2.1", "t2.2"],
    ]


def test_the_verification_reply():
    found = verifier.verdicts_in(*reply(7), [verifier.Question(f"s{n}", "", []) for n in range(1, 5)])
    assert [verdict.passed for verdict in found.values()] == [False, True, False, True]


@pytest.mark.parametrize("known_to_be_cut", [True, False])
def test_no_number_is_taken_from_an_item_that_is_cut_anywhere(known_to_be_cut):
    first = {"text": "Sales were $412.6 million.", "url": "u", "quotes": ["$412.6 million"]}
    second = {"quotes": ["up 18.5%"], "url": "u", "text": "Growth was 18.5%."}
    whole = json.dumps({"claims": [first, second]})
    for length in range(len(whole)):
        for text in (whole[:length], whole[:length] * 2):  # asked to go on, a model may start again
            claims = researchers.claims_in(text, known_to_be_cut, "t")
            finished = [each["text"] for each in (first, second) if json.dumps(each) in text]
            assert [claim.text for claim in claims][: len(finished)] == finished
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
        " [t1.1, p. 12; t1.2, row 3].",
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


def test_a_long_label_is_a_statement_and_what_was_nested_in_a_removed_item_moves_up():
    markdown = "1. It grew [t1.1].\n2. 倒産が確定し、経営陣は全員逮捕された：\n   - It sold 5 [t1.1]."
    blocks = parsing.parse(markdown, IDS)
    assert [block.statements[0].kind for block in blocks] == ["fact", "analysis", "fact"]
    assert [block.level for block in blocks] == [1, 1, 2]
    kept = pruned(changed(blocks, lambda each: each if each.cites else each.removed("")))
    assert [block.level for block in kept] == [1, 1]


@pytest.mark.parametrize(
    "nested", [lambda n: "  " * n + "- ", lambda n: "> " * (n + 1)], ids=["lists", "quotes"]
)
def test_nothing_is_skipped_in_a_deeply_nested_draft(nested):
    def draft(depth):
        return "".join(f"{nested(n)}It sold {n} [t1.1].\n\n" for n in range(depth)) + "It grew [t1.2]."

    assert len(statements(draft(parsing.MAX_NESTING))) == parsing.MAX_NESTING + 1
    for depth in (parsing.MAX_NESTING + 1, 200):
        with pytest.raises(parsing.TooDeep, match="limit of 20"):
            statements(draft(depth))


@pytest.mark.parametrize(
    "marks",
    [
        " [t1.1, t1.2] [= (5 - 4) / 4 * 100].",
        ". [t1.1][t1.2][=(5 - 4) / 4 * 100]",
        " [= (5 - 4) / 4 * 100] [t1.1, t1.2].",
        " [t1.1, t1.2; = (5 - 4) / 4 * 100].",
        " [t1.1, t1.2] `[= (5 - 4) / 4 * 100]`.",
        r" \[t1.1, t1.2\] \[= (5 - 4) / 4 \* 100\].",
    ],
)
def test_formulas_in_other_styles(marks):
    (block,) = parsing.parse(f"Sales rose 25%{marks} Next.", IDS)
    derived, following = block.statements
    assert derived.text == "Sales rose 25%."
    assert derived.cites == ("t1.1", "t1.2")
    assert derived.formulas == ("(5 - 4) / 4 * 100",)
    assert following.kind == "analysis"


def test_a_claim_that_is_only_a_url_is_dropped():
    texts = ["https://example.org/a", "<Https://example.org/a>.", "[t1.1]", "It sold 5."]
    reply = json.dumps([{"text": text, "url": "u", "quotes": ["q"]} for text in texts])
    assert [claim.text for claim in researchers.claims_in(reply, False, "t1")] == ["It sold 5."]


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


def test_a_models_table_of_sources_is_dropped_whole():
    markdown = "It grew [t1.1].\n\nSources:\n\n| Id | Page |\n|-|-|\n| [t1.1] | A report |"
    assert [block.kind for block in parsing.parse(markdown, IDS)] == ["paragraph"]


def test_what_a_row_has_beyond_its_columns_joins_its_last_cell():
    assert statements("| Firm | Sales |\n|-|-|\n| A | 5 | at most [t1.1] |") == [("A | 5 at most", ["t1.1"])]


def test_a_table_may_start_on_the_line_of_a_bullet():
    header, row = parsing.parse("- | Firm | Sales |\n  |-|-|\n  | A | 5 [t1.1] |", IDS)
    assert (header.statements[0].text, row.statements[0].text) == ("Firm | Sales", "A | 5")
