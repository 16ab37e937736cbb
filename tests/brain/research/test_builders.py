"""A builder's figure stands only if a command worked it out and printed it."""

import pytest
from support import briefs
from support.desk import texts

from polyroute.runs.answers import Answer
from polyroute.runtimes.fences import DENIED_FORMS
from polyroute.runtimes.jobs import ToolUse

CLAIM = "Sales rose from $350 million to $412.6 million in 2024."
GROWTH = "python3 -c 'print((412.6 - 350) / 350 * 100)'"


def ran(command, output, failed=False):
    return ToolUse("terminal", {"command": command}, output, command=command, failed=failed)


def wrote(content):
    return ToolUse("write_file", {"path": "a.py", "content": content}, wrote=("/work/a.py",))


def brief(desk, uses, said, sentence):
    plan = [
        {"id": "t1", "goal": "Find t1"},
        {"id": "t2", "role": "builder", "goal": "Grow", "depends_on": ["t1"]},
    ]
    build = Answer(status="ok", text=said, tool_uses=tuple(uses))
    synthesis = f"{CLAIM[:-1]} [t1.1]. {sentence[:-1]} [t2]."
    return desk.brief(
        CLAIM, plan={"tasks": plan}, build=build, synthesis=synthesis, verification=briefs.pass_all
    )


@pytest.mark.parametrize(
    ("uses", "said"),
    [
        ([ran(GROWTH, "17.885714285714293")], "Growth was 17.9% in 2024."),
        ([ran("python3 -c 'print(412.6 / 350 - 1)'", "0.17885714")], "Growth was 17.9%."),
        ([wrote("print(f'{412.6/350-1:.1%}')"), ran("python3 a.py", "17.9%")], "Growth was 17.9%."),
        ([ran("echo $((4126 - 3500))", "626"), ran("echo $((626 / 10))", "62")], "Sales grew $62 million."),
        ([ran(GROWTH, "17.8857"), ran("echo 17.8857 > out", "")], "Growth was 17.9%."),
        ([ran("echo $((350 * 1000000 / 12))", "29166666")], "That is $29.2 million a month."),
    ],
)
def test_a_printed_figure_stands(desk, uses, said):
    result = brief(desk, uses, said, said)
    assert texts(result) == [CLAIM, said]
    assert result.statements[1].kind == "derived"
    assert "[computed: t2]" in result.text


@pytest.mark.parametrize(
    "uses",
    [
        [],
        [ran(GROWTH, "17.8857")],
        [ran("echo 47", "47")],
        [ran("echo growth=47%", "growth=47%")],
        [ran("printf '%.0f' 47.2", "47")],
        [ran("python3 -c \"print(f'{0.47:.0%}')\"", "47%")],
        [ran("python3 -c 'print(4.7e1)'", "47.0")],
        [ran("echo 47 > out", ""), ran("cat out", "47")],
        [wrote("print(47)"), ran("python3 a.py", "47")],
        [wrote("x = [12,47]\nprint(x[1], 350 / 7)"), ran("python3 a.py", "47 50.0")],
        [ran("echo forty-seven percent $((350 / 7))", "forty-seven percent 50")],
        [ran("python3 a.py", "Error in line 47", failed=True)],
        [ToolUse("read_file", output="47")],
    ],
)
def test_an_unprinted_or_echoed_figure_does_not(desk, uses):
    result = brief(desk, uses, "Growth was 47%, that is forty-seven percent.", "Growth was 47%.")
    assert texts(result) == [CLAIM]
    assert "47%" not in desk.prompt("synthesis")


def test_a_builders_words_are_no_evidence(desk):
    result = brief(desk, [ran(GROWTH, "17.8857")], "Growth was 17.9%. Acme is the best.", "Acme is the best.")
    assert texts(result) == [CLAIM]


def test_the_verifier_and_the_report_are_shown_the_command_and_its_script(desk):
    brief(
        desk,
        [wrote("print(412.6 - 350)"), ran("python3 a.py", "62.6")],
        "Up $62.6 million, I swear.",
        "Up $62.6 million.",
    )
    for shown in (desk.prompt("verification"), (desk.run.folder / "report.html").read_text()):
        assert "print(412.6 - 350)\npython3 a.py\n62.6" in shown
        assert "I swear" not in shown


def test_a_builder_is_told_its_files_and_a_denied_script_stays_out_of_the_brief(desk):
    script = f"python3 - <<'P'\nprint(open('{desk.folder}/orders.csv').read())\nP"
    plan = [{"id": "t1", "goal": "Find t1"}, {"id": "t2", "role": "builder", "goal": "Add up"}]
    denied = Answer(status="ok", text="I was not allowed to.", denied=(script,))
    result = desk.brief(CLAIM, plan={"tasks": plan}, build=denied)
    assert DENIED_FORMS in desk.prompt("t2")
    assert str(desk.folder / "deal room" / "notes.txt") in desk.prompt("t2")
    assert "was denied a command that needs approval" in result.text
    assert "python3" not in result.text
    assert "orders.csv" not in result.text
