"""`hermes chat`, for a Hermes on which the worker cannot start."""

import json
import sys

import pytest
from support.machine import HERMES
from support.server import call, steps

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins start by a shebang")
# Output that the real Hermes cannot be made to give.
STAND_IN = """
import json, sys
if "-Q" in sys.argv:
    code, out, err = json.loads({outputs!r})[sys.argv[sys.argv.index("--model") + 1]]
    sys.stdout.buffer.write(out.encode()), sys.stderr.write(err), sys.exit(code)
"""
# The real Hermes, behind a launcher that does not give its interpreter away.
LAUNCHER = f"""
import os, sys
if "chat" in sys.argv:
    os.execv({str(HERMES)!r}, ["hermes", *sys.argv[1:]])
"""


def stand_in(machine, **outputs):
    machine.configure(model={"provider": "custom", "default": "big"})
    machine.script("hermes", STAND_IN.format(outputs=json.dumps(outputs)))


@pytest.mark.parametrize(
    ("stdout", "text"),
    [
        (
            "  ⚠ tirith security scanner enabled but not available — pattern matching only\r\n\n"
            "┌─ Reasoning ─┐\nSales rose.\n",
            "Sales rose.",
        ),
        ("⚠ Prices exclude tax\nand shipping.", "⚠ Prices exclude tax\nand shipping."),
        ("one\nsession_id: sample\ntwo", "one\nsession_id: sample\ntwo"),
    ],
)
def test_notices_are_cut_and_the_session_id_comes_from_stderr(machine, cli, stdout, text):
    stand_in(machine, big=[0, stdout, "\nsession_id: 20260101_000000_abcdef\n"])
    result = cli("run", "x", "--json").json
    assert (result["text"], result["attempts"][0]["session_id"]) == (text, "20260101_000000_abcdef")
    assert "children run through `hermes chat`" in result["warnings"][0]


@pytest.mark.parametrize("output", [[0, "HTTP 400: no such model", ""], [0, " \n", ""], [1, "Some text", ""]])
def test_a_failure_is_never_taken_for_an_answer(machine, cli, output):
    stand_in(machine, big=output, spare=[0, "Fine", ""])
    result = cli("run", "x", "--json", code=1).json
    assert (result["status"], result["text"]) == ("failed", "")
    machine.settings(roles={"fast": ["big", "spare"]})
    assert cli("run", "x", "--model-role", "fast").stdout == "Fine\n"


def test_what_flags_cannot_express_is_refused(machine, cli):
    stand_in(machine, big=[0, "Ran", ""])
    machine.configure(approvals={"mode": "off"})
    machine.settings(
        delegation={"profiles": {"boxed": {"toolsets": ["file"], "terminal": {"backend": "docker"}}}}
    )
    assert "cannot offer only read_file" in cli("run", "x", "--profile", "restricted", code=2).stderr
    assert "cannot set a terminal backend" in cli("run", "x", "--profile", "boxed", code=2).stderr
    assert "files and the web" in cli("run", "x", "--task-type", "research", code=2).stderr
    for mode, allowed in (("off", []), ("smart", []), (None, []), ("manual", ["recursive delete"])):
        machine.configure(approvals={"mode": mode}, command_allowlist=allowed)
        assert "cannot deny dangerous commands" in cli("run", "Fix the bug", code=2).stderr
    assert "bytes, past the" in cli("run", stdin="調" * 50_000, code=2).stderr
    machine.configure(fallback_providers=[{"provider": "lab", "model": "small-1"}])
    assert "cannot keep to one model" in cli("run", "x", code=2).stderr


def test_the_real_chat_runs_a_child_that_changes_nothing_without_an_order_and_quotes_no_key(hermes, server):
    hermes.script("hermes", LAUNCHER)
    notes = hermes.write("notes.txt", "mine")
    server.script = steps(call("write_file", path="notes.txt", content="x"), "It is lab-0123456789.")
    hermes.write(hermes.hermes_home / ".env", "LAB_KEY=lab-0123456789\n")
    result = hermes("run", "--task-type", "code", "--json", "--", "-x `touch marker`", code=3).json
    assert (result["text"], result["model"], result["usage"]["output_tokens"]) == ("It is ***.", "big", 40)
    assert (notes.read_text(), "--write-allowed" in result["gaps"][0]) == ("mine", True)
    assert server.requests[0].tools == {"read_file", "search_files", "write_file", "patch"}
    assert server.requests[0].prompt.endswith("-x `touch marker`")


def test_the_real_chat_denies_a_dangerous_command_and_that_is_not_ok(hermes, server):
    hermes.script("hermes", LAUNCHER)
    hermes.configure(approvals={"mode": "manual", "timeout": 1})
    data = hermes.write("data/a.txt", "mine")
    server.script = steps(call("terminal", command="rm -rf data"), "Done.")
    assert "was denied" in hermes("run", "Fix the bug", "--json", code=3).json["gaps"][0]
    assert data.exists()


def test_the_worker_is_found_behind_a_shell_wrapper(hermes):
    (hermes.bin / "hermes").unlink()
    hermes.write(hermes.bin / "hermes", f'#!/bin/sh\nexec {HERMES} "$@"\n').chmod(0o755)
    assert hermes("run", "x", "--json").json["warnings"] == []


def test_no_prompt_goes_through_a_batch_file(machine, cli):
    stand_in(machine, big=[0, "Ran", ""])
    machine.settings(executables={"hermes": str((machine.bin / "hermes").rename(machine.bin / "hermes.cmd"))})
    assert "a shell would read its arguments" in cli("run", "a & b", code=1).stderr
