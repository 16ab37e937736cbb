"""Tasks and settings as people type them: read as they were meant, or refused with the cause."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from support.machine import POLYROUTE, wait_for

with_shell = pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX shell")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("description: Fix issue #42 and add a test", "task.yaml:1: `#42`"),
        ("Fix issue #42", "`#42`"),
        ("subtasks:\n  - Read a\n  - Fix #7", "task.yaml:3: `#7`"),
        ("subtasks:\n  - {description: a}\n  - check: grep -q #include a.c", "`#include`"),
        ("description: Read it\ncontext: #42 has more", "`#42`"),
        ("subtasks: [Read a, '', Read b]", "subtasks.1: this item is empty"),
        ("subtasks:\n  - Read a\n  -\n  - Read b", "subtasks.1: this item is empty"),
        ("subtasks: [{description: ''}, Read b]", "subtasks.0: this item is empty"),
        ("description: x\ntimeout_seconds: 1.800", "1.800 can be read in two ways"),
        ("description: Read\npaths: [a.txt, '']", "a path is empty"),
        ("subtasks:\n  1. Read a\n  2. Read b", "a dash and a space"),
        ("subtasks:\n  • Read a\n  • Read b", "a dash and a space"),
        ("subtasks:\n  -Read a\n  -Read b", "a dash and a space"),
        ("domains: |\n  Read a\n  Read b", "a dash and a space"),
        ("description:Sum it up\nprofile:restricted", "space after the colon"),
        ("description: Sum it up\nprofile:restricted", "space after the colon"),
        ("subtasks:\n  - description:Read a", "space after the colon"),
        ("description: x\nmax_tokens: 50.000", "50.000 can be read in two ways"),
        ("description: x\nmax_tokens: '50.000'", "50.000 can be read in two ways"),
        ('{"description": "x", "max_tokens": 50.000}', "50.000 can be read in two ways"),
        ("description: x\nmax_tokens: 50,000", "no comma"),
        ("description: x\ntimeout_seconds: 0600", "leading zero"),
        ("{description: x, max_cost: 1,5}", "the comma before 5"),
    ],
)
def test_a_task_that_would_be_misread_is_refused(cli, machine, text, message):
    machine.write("a.txt", "")
    assert message in cli("route", "--file", machine.write("task.yaml", text), code=2).stderr


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("description: 'Fix issue #42' #urgent", "Fix issue #42"),
        ("description: Read it  # a comment\nprofile: restricted #safe", "Read it"),
        ("description: |\n  Fix issue #42\n#note", "Fix issue #42\n"),
        ("description: Read C# and a#b", "Read C# and a#b"),
        ("description: Read http://a.example/x\nmax_cost: 1.250", "Read http://a.example/x"),
        (json.dumps({"description": "Sum up 😀"}), "Sum up 😀"),
        ('{\n\t"description": "a\\/b"\n}', "a/b"),
        ("{description: Read it}", "Read it"),
        ("// Read it", "// Read it"),
        ("|\n  Read it\n  context:none", "Read it\ncontext:none"),
    ],
)
def test_a_sound_task_is_read_whole(cli, text, description):
    assert cli("route", "--file", "-", "--json", stdin=text).json["task"]["description"] == description


def test_a_blank_path_and_a_code_fence_are_named(cli, machine):
    machine.write("a.txt", "")
    assert "a path is empty" in cli("route", "Read", "--each", "a.txt", "--each", "", code=2).stderr
    fenced = machine.write("task.json", '```json\n{"description": "x"}\n```\n')
    assert "code fence" in cli("route", "--file", fenced, code=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prices: {a/b: {input: 0,5, output: 1,5}}", "the comma before 5"),
        ("roles:\n  fast:\n    - model: m\n      config:\n        temperature: 0,5", "no comma"),
        ("roles: {fast: [{model: m, config: {temperature: 0,5}}]}", "the comma before 5"),
        ("checks: {1: a, 1: b}", "given twice"),
        ("matrix:balanced", "space after the colon"),
    ],
)
def test_a_setting_that_would_be_misread_is_refused(cli, machine, text, message):
    machine.write(machine.settings_file, text)
    assert message in cli("config", "validate", code=2).stderr


def test_a_matrix_gives_numbers_and_its_roles_in_any_case(cli, machine):
    candidates = "{candidates: [{model: m, config: {temperature: '0.5'}}]}"
    machine.settings(matrix=str(machine.write("m.yaml", f"roles: {{general: {{}}, Fast: {candidates}}}")))
    machine.settings(roles={"Coding": ["coder"]})
    fast, coding = (cli("route", "x", "--model-role", role, "--json").json for role in ("fast", "coding"))
    assert fast["decision"]["candidates"][0]["config"] == {"temperature": 0.5}
    assert coding["decision"]["model"] == "coder"


def test_settings_under_another_name_are_read_or_named(cli, machine):
    machine.write(machine.settings_file.with_suffix(".yml"), "checks:\n  c: grep -q #include a.c\n")
    machine.write(machine.settings_file.with_suffix(".yaml.txt"), "")
    assert cli("route", "x", "--json").json["checks"] == {"c": "grep -q"}
    warnings = cli("config", "validate").stderr
    assert "`#include`" in warnings
    assert "config.yaml.txt is not read" in warnings


@pytest.mark.parametrize(
    "hosts",
    [
        "\n    a.example\n    b.example",
        "a.example b.example",
        "a.example;b.example",
        "\n    -a.example\n    -b.example",
    ],
)
def test_each_of_several_blocked_hosts_is_blocked(cli, machine, hosts):
    machine.write(machine.settings_file, f"sources:\n  block_domains: {hosts}\n")
    for host in ("a.example", "b.example"):
        result = cli("read", f"http://{host}/", code=None)
        assert "sources.block_domains" in result.stdout + result.stderr


@pytest.mark.parametrize("key", ["link", "source", "URL"])
def test_a_claims_address_under_another_name_is_named(cli, machine, key):
    claims = machine.write("claims.jsonl", json.dumps({"text": "It has 3 shops.", key: "a.txt"}))
    assert "Did you mean 'url'" in cli("verify", claims, "--no-model", code=2).stderr


@with_shell
@pytest.mark.parametrize("line", ["echo + 1 | {} run Review", "{} brain Why < a.txt"])
def test_piped_input_that_would_go_unread_is_refused(machine, line):
    machine.write("a.txt", "+ 1")
    assert "would not be read" in machine.run("sh", "-c", line.format(POLYROUTE), code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a command prints to the pipe")
def test_the_output_of_a_slow_command_is_waited_for_and_refused_too(machine):
    slow = machine.start("cat")
    process = machine.start(POLYROUTE, "run", "Review", stdin=slow.stdout)
    wait_for(lambda: psutil.Process(process.pid).status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE))
    print("+ 1", file=slow.stdin, flush=True)
    assert "would not be read" in process.communicate()[1]
    assert process.returncode == 2
    slow.communicate()


@with_shell
def test_an_idle_or_empty_pipe_is_no_input(machine):
    reading, writing = os.pipe()
    with open(reading) as idle, open(writing, "wb"):
        assert (
            machine.start(POLYROUTE, "route", "Review", stdin=idle, stdout=subprocess.DEVNULL).wait(60) == 0
        )
    assert machine.run("sh", "-c", f"true | {POLYROUTE} route Review").stderr == ""
    machine.run("sh", "-c", f"echo Review > t.yaml; {POLYROUTE} route --file /dev/stdin < t.yaml")
