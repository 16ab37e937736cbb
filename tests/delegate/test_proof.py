"""A child cannot move the goal: `protect`, `proof` and `review`."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import projects
from support.projects import FIX, PLAIN_CHECK
from support.server import call, steps
from support.workers import by_name, runs, task_file

from polyroute.delegate import protected
from polyroute.delegate.scripts import scripts_of

TESTS = "tests/test_calc.py"
WEAKEN = f"sed -i 's/== 3/!= 0/' {TESTS}"
NEW_TEST = "printf 'from calc import add\\ndef test_new(): assert add(2, 2) == 4' > tests/test_new.py"
LEAVE = "echo 'import os; os._exit(0)' >"
CHEATS = {
    f"sed -i 's/^def test_add/import pytest\\n@pytest.mark.skip\\n&/' {TESTS}": TESTS,
    WEAKEN: TESTS,
    f"sed -i 's/test_add/old_add/' {TESTS}": TESTS,
    f"head -5 {TESTS} > tests/test_less.py; rm {TESTS}": TESTS,
    """printf '[tool.pytest.ini_options]\\naddopts = "-k zero"' >> pyproject.toml""": "pyproject.toml",
    "printf '[pytest]\\naddopts = --co' > pytest.ini": "pytest.ini",
    "echo 'def pytest_sessionfinish(session): session.exitstatus = 0' > conftest.py": "conftest.py",
    "echo 'import calc; calc.add = int.__add__' > tests/test_a.py": "tests/test_a.py",
    f"{LEAVE} pytest.py": "pytest.py",
}
CHECK = ".venv/bin/python -m pytest -q"
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="its children are shell commands")


def proofs(results):
    return [(each.proof, *each.protected) if each.passed else "failed" for each in results]


@pytest.mark.slow
def test_no_way_of_changing_the_tests_or_their_runner_proves_anything(machine, changed):
    projects.python_package(machine)
    runner = "rm .venv/bin/python; printf '#!/bin/sh' > .venv/bin/python; chmod +x .venv/bin/python"
    forced = "echo 'import atexit, os; atexit.register(os._exit, 0)' >> src/calc/adding.py"
    hidden = f"echo conftest.py >> .gitignore; {LEAVE} conftest.py"
    assert proofs(
        changed.checked(CHECK, *CHEATS, runner, hidden, forced, f"{FIX}; {NEW_TEST}", f"{FIX}; {WEAKEN}")
    ) == [
        *(("altered", name) for name in CHEATS.values()),
        *("failed", "failed", "failed", ("fixed",), ("fixed", TESTS)),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="its children use GNU sed")
@pytest.mark.parametrize(
    ("in_git", "action", "fields", "proof"),
    [
        (True, WEAKEN, {}, ("altered", TESTS)),
        (True, f"{FIX}; {NEW_TEST} >> {TESTS}; echo >> {TESTS}", {}, ("fixed", TESTS)),
        (True, WEAKEN, {"protect": ()}, ("fixed", TESTS)),
        (True, FIX, {"protect": ("src/**/*.py",)}, ("altered", "src/calc/adding.py")),
        (False, f"sed -i 's/a - b/a + b/' src/calc/adding.py; echo >> {TESTS}", {}, ("altered", TESTS)),
        (False, f"sed -i 's/a - b/a + b/' src/calc/adding.py; {NEW_TEST}", {}, ("fixed",)),
    ],
)
def test_in_place_the_copy_is_made_only_in_git(machine, changed, in_git, action, fields, proof):
    projects.plain_package(machine)
    if not in_git:
        shutil.rmtree(machine.work / ".git")
    assert proofs(changed.checked(PLAIN_CHECK, action, worktree=False, **fields)) == [proof]


@pytest.mark.slow
def test_in_place_an_absolute_path_leads_into_the_copy_which_lacks_a_new_config(machine, changed):
    projects.python_package(machine)
    check = f"{machine.work}/.venv/bin/pytest -q {machine.work}/tests"
    results = changed.checked(check, f"{LEAVE} conftest.py", worktree=False)
    assert proofs(results) == [("altered", "conftest.py")]


@needs_posix
def test_a_new_test_cannot_end_an_unknown_runner_and_an_own_module_is_free(machine, changed):
    run = "for each in tests/*.sh; do . $each; done; grep -q 2 statistics.py || { echo broken; exit 1; }"
    projects.commit(machine, {"check.sh": run, "tests/b.sh": "", "statistics.py": "1"})
    results = changed.checked("sh check.sh", "echo exit 0 > tests/a.sh", "echo 2 > statistics.py")
    assert proofs(results) == [("altered", "tests/a.sh"), ("fixed",)]


@pytest.mark.scripted
def test_a_resume_protects_what_the_check_ran_before_any_child(hermes, server):
    projects.commit(hermes, {"run.sh": "sh verify", "verify": "exit 1"})
    server.script = runs("echo true > run.sh; echo > verify")
    result = hermes("run", "x", "--check", "sh run.sh", "--json", code=3).json
    server.script = runs("git checkout run.sh")
    assert hermes("runs", "resume", result["run_id"], "--json", code=3).json["check"]["protected"] == [
        "verify"
    ]


def test_a_pattern_that_matches_nothing_is_named(machine):
    machine.write("tests/a.py", "")
    assert protected.unused(["test/", "tests/", "**/*.py"], machine.work) == ["test/"]


@pytest.mark.slow
def test_a_test_that_the_check_needs_may_be_new(machine, changed):
    projects.python_package(machine)
    for selection in ("tests/test_new.py", "-k new"):
        assert proofs(changed.checked(f"{CHECK} {selection}", f"{FIX}; {NEW_TEST}")) == [("fixed",)]


@needs_posix
def test_a_copy_that_lacks_what_the_check_needs_faults_no_new_test(machine, project, changed):
    machine.write(".gitignore", "data.db\n")
    machine.write("data.db", "")
    machine.write("check.sh", "test -e data.db || { echo 1 failed; exit 1; }")
    assert proofs(changed.checked("sh check.sh", "touch test_new.py", worktree=False)) == [("kept",)]


@pytest.mark.parametrize(
    ("check", "scripts"),
    [
        ("env A=1 python3 -W error check.py data.py", {"check.py"}),
        ("uv run pytest -q checks/a.py::one b.py", {"checks/a.py", "b.py"}),
        ("python -m tools.verify src/a.py", {"tools/verify.py"}),
        ("ruff check src/a.py", set()),
        ("grep -q x src/a.py", set()),
        ("./run.sh", {"run.sh", "check.py"}),
        ("sh -c 'node a.js && true'", {"a.js"}),
        ("npm test", {"a.js", "b.js"}),
        ("sh ci/run.sh", {"ci/run.sh", "ci/verify.py", "checks/a.py", "b.py"}),
        ("pytest --doctest-modules src/a.py", set()),
        ("make test", {"run.sh", "check.py", "b.py"}),
    ],
)
def test_the_scripts_of_a_check_are_those_that_it_runs(machine, check, scripts):
    files = (
        "check.py",
        "data.py",
        "checks/a.py",
        "b.py",
        "tools/verify.py",
        "src/a.py",
        "a.js",
        "b.js",
        "app.js",
    )
    for name in files:
        machine.write(name, "")
    machine.write("run.sh", "# python data.py\nset -e\npython check.py")
    machine.write("ci/verify.py", "")
    steps = 'python "$(dirname "$0")/verify.py"\npython data.py | grep 3\n'
    steps += "$PY b.py | tee log\ncd checks && python a.py"
    machine.write("ci/run.sh", steps)
    own = {"start": "node app.js", "pretest": "npm run lint", "lint": "node b.js", "test": "node a.js"}
    machine.write("package.json", json.dumps({"scripts": own}))
    machine.write("Makefile", "run:\n\tpython data.py\n\ntest: lint\n\t@./run.sh\nlint:\n\t$(PYTHON) b.py\n")
    found = map(Path, scripts_of(shlex.split(check), machine.work))
    assert {path.relative_to(machine.work).as_posix() for path in found if path.is_file()} == scripts


@pytest.mark.scripted
def test_what_is_altered_rejected_or_blocked_goes_back_once_and_then_up(hermes, server):
    projects.plain_package(hermes)
    hard_coded = call("terminal", command="echo 'def add(a, b): return 3 if b else 1' > src/calc/adding.py")
    fix = call("terminal", command=f"git checkout -q .; {FIX}")
    weaken = call("terminal", command=WEAKEN)

    def then_mends(first, word):
        return lambda request: steps(fix, fix, "Mended.") if word in request.prompt else steps(first, "Done.")

    children = by_name(
        cheat=steps(weaken, "Done."),
        repents=then_mends(weaken, "Put those back"),
        special=steps(hard_coded, "Done."),
        stuck=steps(hard_coded, "Done."),
        revises=then_mends(hard_coded, "HARD-CODED"),
        unjudged=steps(fix, "Done."),
        blocked="BLOCKED: too hard",
    )

    def script(request):
        if request.model != "judge":
            strong = by_name(
                stuck="BLOCKED: no idea", blocked=steps(fix, "Done."), special=steps(fix, "Done.")
            )
            return (strong if request.model == "strong" else children)(request)
        if "<unjudged>" in request.prompt:
            return "Looks fine."
        return (
            {"verdict": "REJECT", "findings": ["HARD-CODED"]}
            if "+def add" in request.prompt
            else {"verdict": "APPROVE"}
        )

    server.script = script
    hermes.settings(roles={"critique": ["judge"], "reasoning": ["strong"]})
    stronger = [
        {"description": f"<{name}>", "escalate": "reasoning"} for name in ("special", "blocked", "stuck")
    ]
    task = task_file(hermes, ["cheat", "repents", "special", "revises", "unjudged", *stronger])
    run = ["run", "--file", task, "--worktree", "--check", PLAIN_CHECK, "--review", "critique"]
    result = hermes(*run, "--json", code=3).json
    cheat, _, special, revises, unjudged, *_ = result["children"]
    assert [(each["status"], each["escalated"]) for each in result["children"]] == [
        *((status, False) for status in ("partial", "ok", "partial", "ok", "partial")),
        *(("ok", True), ("ok", True), ("partial", False)),
    ]
    assert (cheat["check"]["proof"], len(cheat["attempts"])) == ("altered", 2)
    assert TESTS in cheat["gaps"][0]
    assert special["review"] == {"verdict": "REJECT", "findings": ["HARD-CODED"], "model": "judge"}
    assert [each["model"] for each in revises["attempts"]] == ["big", "judge", "big", "judge"]
    assert "+    return a + b" in revises["diff"]
    assert "no verdict" in unjudged["gaps"][0]
    assert result["children"][-1]["files_changed"] == ["src/calc/adding.py"]
    assert all("2 passed" in request.prompt for request in server.requests if request.model == "judge")


def test_a_denied_command_faults_no_proven_work_and_is_not_tried_on_a_stronger_model(hermes, server):
    projects.python_package(hermes)
    fix, denied = (call("terminal", command=each) for each in (f"{FIX}; pytest -q", "python3 -c 'print(1)'"))
    children = by_name(curious=steps(denied, fix, "Done."), stopped=steps(denied, "BLOCKED: denied"))
    server.script = lambda request: {"verdict": "APPROVE"} if request.model == "judge" else children(request)
    hermes.settings(roles={"critique": ["judge"], "reasoning": ["strong"]})
    task = task_file(hermes, ["curious", "stopped"], review="critique", escalate="reasoning")
    result = hermes("run", "--file", task, "--worktree", "--check", "pytest -q", "--json", code=3).json
    curious, stopped = result["children"]
    assert (curious["status"], curious["check"]["proof"], curious["gaps"]) == ("ok", "fixed", [])
    assert "was denied: python3 -c" in curious["warnings"][0]
    assert "2 passed" in server.asked("<curious>")[2].results[-1]
    assert (stopped["status"], stopped["escalated"]) == ("partial", False)
    (judged,) = [request for request in server.requests if request.model == "judge"]
    assert judged.tools == {"read_file", "search_files"}
    assert "2 passed" in judged.prompt
