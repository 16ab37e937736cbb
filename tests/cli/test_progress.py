import sys

import pytest
from support.terminal import Terminal

FOLLOWED = r"""
from polyroute.cli import progress
from polyroute.runs.watching import Tally

print("before")
with progress.display() as watcher:
    watcher.progress("slow", "running", "港" * 80 + "\x1b[2J")
    for number in range(30):
        watcher.progress(f"child {number}", "ok", "\x1b[2J")
    watcher.tally(Tally("children", 40, 30, 2))
    open("go").read()
print("after")
input()
"""


@pytest.mark.slow
def test_a_terminal_gets_a_board_that_fits_it_and_leaves_nothing_behind(machine):
    machine.run(sys.executable, "-c", "import os; os.mkfifo('go')")
    terminal = Terminal(machine, sys.executable, machine.write("followed.py", FOLLOWED), columns=70, rows=8)
    first, busy, *done, bar = terminal.shows("30 of 40 children done, 2 not ok").strip().splitlines()
    assert (first, busy.split()[:2], bar.count("━")) == ("before", ["slow", "running"], 18)
    assert [line.split() for line in done] == [["child", str(n), "ok", r"\x1b[2J"] for n in range(25, 30)]
    machine.write("go", "")
    assert terminal.shows("after").split() == ["before", "after"]
