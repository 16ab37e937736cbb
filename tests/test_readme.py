"""The README's commands, run as written in a copy of the checkout, give the output that it shows."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import briefs
from support.machine import CHECKOUT
from support.server import call, steps

README = (CHECKOUT / "README.md").read_text("utf-8")
SHOWN = dict(re.findall(r"```console\n\$ (polyroute .*)\n((?:.*\n)+?)```", README))
SOURCE = "examples/review.html"
CLAIMS = [
    briefs.claim(
        "Ticket sales were £8.1 million in 2024 and £9.4 million in 2025.", SOURCE, "Ticket sales | 8.1 | 9.4"
    ),
    briefs.claim(
        "Mooring fees were £2.2 million in 2024 and £2.3 million in 2025.", SOURCE, "Mooring fees | 2.2 | 2.3"
    ),
]
DRAFT = """# Tickets drove the growth

Ticket sales rose 16% to £9.4 million in 2025 [t1.1] [= (9.4 - 8.1) / 8.1 * 100].
Mooring fees were £2.3 million [t1.2].
The harbour's growth rests on its ferry."""
FIX = call(
    "patch",
    path="examples/leap.py",
    old_string="year % 4 == 0",
    new_string="year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)",
)


@pytest.fixture
def clone(hermes):
    for name in ("examples", "docs"):
        shutil.copytree(CHECKOUT / name, hermes.work / name)
    hermes.run("git", "init", "-q")
    (hermes.bin / "python3").symlink_to(sys.executable)
    return hermes


def as_shown(output):
    """Without the progress lines, which a terminal clears, and without what differs from run to run."""
    lines = [line for line in output.splitlines() if not re.match(r"\[[\w ]+\] |  \w+: [\d,]+ in, ", line)]
    text = re.sub(r"\d{8}-\d{6}-[0-9a-f]{6}", "ID", "\n".join(lines) + "\n")
    return re.sub(r"\d{4}-\d\d-\d\d", "DATE", re.sub(r"/\S*/(?=examples/|\.hermes/)", "…/", text))


@pytest.mark.parametrize("command", SHOWN)
def test_the_output_is_real(clone, server, command):
    crew = briefs.crew(
        {"t1": CLAIMS}, synthesis=DRAFT, verification=lambda request: briefs.judging(request, is_true)
    )
    fixer = steps(FIX, "Centuries are now leap years only if 400 divides them.")
    server.script = lambda request: (crew if briefs.stage_of(request) else fixer)(request)
    process = clone.start(*clone.command, *shlex.split(command)[1:], stderr=subprocess.STDOUT)
    assert as_shown(process.communicate("")[0]) == as_shown(SHOWN[command])


def is_true(statement):
    return set(re.findall(r"\d[\d.]*\d", statement)) <= {"16", "9.4", "2.3", "2025"}


def test_the_other_commands_work_and_each_route_can_be_run(clone, server):
    quote = "A profile limits tools."
    server.script = briefs.crew({"t1": [briefs.claim(quote, "docs/profiles.md")]})
    commands = re.findall(r"(?m)^(?:\$ )?polyroute ((?:route|run|brain) [^#\n]*)", README)
    others = [each for each in commands if f"polyroute {each}" not in SHOWN or each.startswith("route")]
    assert len(others) == 3
    for command in others:
        assert clone(*shlex.split(re.sub("^route", "run", command))).stdout.strip()


def test_two_commands_open_it():
    assert README.split("```")[1] == "sh\nscripts/install.sh\nscripts/test.sh\n"
