"""The README's and the guides' commands, run as written in a copy of the checkout."""

import json
import re
import shlex
import shutil
import sys

import openpyxl
import pytest
from support import briefs
from support.machine import CHECKOUT, wait_for
from support.server import call, steps
from support.terminal import Terminal

README = (CHECKOUT / "README.md").read_text("utf-8")
SHOWN = dict(re.findall(r"```console\n\$ (.*)\n((?:.*\n)+?)```", README))
SOURCE = "examples/review.html"
CLAIMS = [
    briefs.claim(
        "Ticket sales were £8.1 million in 2024 and £9.4 million in 2025.", SOURCE, "Ticket sales | 8.1 | 9.4"
    )
]
DRAFT = "Ticket sales rose 16% to £9.4 million in 2025 [t1.1] [= (9.4 - 8.1) / 8.1 * 100]."
FIXED = "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
CREW = briefs.crew(
    {"t1": CLAIMS},
    synthesis=DRAFT,
    verification=lambda request: briefs.judging(
        request, lambda text: "16%" in text or text in request.prompt.partition("\nStatements:")[0]
    ),
)


def model(request):
    if briefs.stage_of(request):
        return CREW(request)
    if "delegate_task" in request.tools:
        return session(request)
    if "You size up a task" in request.system:
        return {"subtasks": [f"Translate examples/memo.md into {each}" for each in ("German", "French")]}
    if "q1:" in request.prompt:
        lines = [re.search(rf"{name}: (.*)", request.prompt) for name in ("Vendor", "Total")]
        return {
            "answers": [{"id": f"q{n}", "answer": x[1], "quotes": [x[0]]} for n, x in enumerate(lines, 1)]
        }
    if "Fix examples/leap.py" in request.prompt:
        return steps(call("write_file", path="examples/leap.py", content=FIXED), "Fixed.")(request)
    return "Done."


def session(request):
    """The user's own agent. What it tells the user comes from polyroute's results."""
    results = [json.JSONDecoder().raw_decode(each, each.index("{"))[0] for each in request.results]
    if not results:
        return call("mcp__polyroute__polybrain", objective="What drove income?", sources=[SOURCE])
    if "Fix examples/leap.py" not in request.prompt:
        return json.loads(results[0]["result"])["text"]
    if len(results) == 1:
        check = "python3 examples/check_leap.py"
        return call("delegate_task", goal="Fix examples/leap.py", check=check, worktree=True)
    if len(results) == 2:
        return call("polyroute_runs", action="apply", run_id=results[1]["run_id"])
    file, proof = results[2]["files_changed"][0], results[1]["results"][0]["check"]["proof"]
    return f"Applied to {file}. Proof: {proof}, so the check failed before and passes now."


@pytest.fixture
def clone(hermes, server):
    shutil.copytree(CHECKOUT / "examples", hermes.work / "examples")
    hermes.run("git", "init", "-q")
    (hermes.bin / "python3").symlink_to(sys.executable)
    server.script = model
    return hermes


def lines_of(output, machine):
    """Without what differs from run to run."""
    steady = re.sub(r"\d{4}-\d\d-\d\d|\d+\.\ds$", "", output.replace(str(machine.home), "~"), flags=re.M)
    return [line.strip() for line in steady.splitlines() if line.strip()]


def lacking(shown, output, machine):
    """Those of the shown lines that the output does not have, in that order."""
    real = iter(lines_of(output, machine))
    return [line for line in lines_of(shown, machine) if line not in real]


def test_the_readme_opens_with_two_commands_and_the_three_uses():
    screen = "\n".join(README.splitlines()[:40])
    assert README.split("```")[1] == "sh\nscripts/install.sh\nscripts/test.sh\n"
    assert re.search(
        r"(?s)\$ polyroute setup --runtime hermes.*\$ hermes -s polybrain.*/skill delegation-", screen
    )


def test_the_readmes_output_is_real(clone):
    *commands, last = SHOWN
    for command in (commands[0], last):
        assert lacking(SHOWN[command], clone(*shlex.split(command)[1:], code=None).stdout, clone) == []

    terminal = Terminal(clone, *commands[1].split(), columns=130)
    terminal.shows("❯")
    for typed, shown in re.findall(r"❯ (.*)\n([^❯]*)", SHOWN[commands[1]]):
        terminal.type(typed)
        terminal.enter()
        wait_for(lambda shown=shown: not lacking(shown, terminal.screen(), clone))
    clone.run("python3", "examples/check_leap.py")


@pytest.mark.scripted
@pytest.mark.parametrize("guide", ["delegate", "brief", "verify"])
def test_a_guides_commands_work_in_their_order(clone, guide):
    page = (CHECKOUT / "docs" / f"{guide}.md").read_text("utf-8")
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", page)).splitlines():
        piped, command = line.split("polyroute ", 1)
        code = re.search(r"# exits with (\d)", command)
        clone(*shlex.split(command, comments=True), code=int(code[1]) if code else 0, stdin=piped)
    if guide == "delegate":
        assert openpyxl.load_workbook(clone.work / "totals.xlsx").active["D2"].value == 9415.5
        task = clone.write("task.yaml", re.search(r"(?s)```yaml\n(.*?)```", page)[1])
        clone.write("src/a.py", "")
        assert clone("route", "--file", task, "--json").json["decision"]["lane"] == "fanout"
    if guide == "verify":
        working = re.search(r"(?s)```markdown\n(.*?)```", page)[1]
        memo = clone.write("examples/own.md", f"{working}\n## Sources\n\n1. review.html\n2. ferry.csv\n")
        claims = clone("verify", memo, "--no-model", "--json").json["claims"]
        assert [each["outcome"] for claim in claims for each in claim["figures"]] == ["confirmed"] * 2
