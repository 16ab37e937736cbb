"""A worktree runs the project as the user's tree does, with real installers and runners."""

import os

import pytest
from support import projects
from support.changed import state
from support.projects import FIX

from polyroute.errors import PolyrouteError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its children are POSIX shell commands")
BREAK = f"{FIX}; rm $(git ls-files '*adding.*')"


def with_a_quick_runner(machine):
    """As `bin/pytest`, for tests of what is imported. `python -m pytest` is still the real one."""
    if (program := machine.work / ".venv/bin/pytest").exists():
        shebang = program.read_text().partition("\n")[0]
        program.write_text(f"{shebang}\nimport runpy\nrunpy.run_path('tests/test_calc.py')['test_add']()\n")


def verdicts(results):
    return [each.proof if each.passed else "failed" for each in results]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "install"),
    [
        (".venv/bin/pytest -q", {"backend": "setuptools", "source": ""}),
        ("env PYTHONPATH=tests pytest -q", {"backend": "setuptools"}),
        ("pytest -q", {"backend": "setuptools", "options": ["-C", "editable_mode=strict"]}),
        ("{work}/.venv/bin/pytest -q {work}/tests", {"backend": "hatchling"}),
        ("{work}/../elsewhere/bin/python -m pytest -q", {"backend": "exact", "venv": "../elsewhere"}),
        ("uv run pytest -q", {"backend": "uv"}),
        ("sh -c 'cd {work} && PYTHONPATH=tests {work}/.venv/bin/pytest'", {}),
    ],
)
def test_an_editable_install_tests_the_worktrees_code(machine, changed, check, install):
    projects.python_package(machine, **install)
    with_a_quick_runner(machine)
    check, before = check.format(work=machine.work), state(machine.work)
    in_its_terminal = "true" if "sh -c" in check else check.replace(f"{machine.work}/tests", "tests")
    assert verdicts(changed.checked(check, f"{FIX}; {in_its_terminal}")) == ["fixed"]
    assert state(machine.work) == before
    machine.run("sh", "-c", FIX)
    assert verdicts(changed.checked(check, BREAK)) == ["failed"]


@pytest.mark.slow
def test_an_npm_workspace_tests_the_worktrees_code(machine, changed):
    projects.npm_workspace(machine)
    before = state(machine.work)
    actions = [
        f"{FIX}; npm test",
        BREAK,
        "sed -i 's/node packages[^\"]*/true/' package.json",
        "echo > packages/app/verify.js",
        "cd node_modules; rm same; mkdir same; echo 'module.exports = () => 1' > same/index.js",
    ]
    assert verdicts(changed.checked("npm test", *actions)) == [
        "fixed",
        "failed",
        "altered",
        "altered",
        "failed",
    ]
    assert state(machine.work) == before


@pytest.mark.slow
def test_what_a_child_installs_stays_in_its_own_layer(machine, changed):
    projects.python_package(machine)
    before = state(machine.work)
    install = "uv pip install -q --offline --no-build-isolation -e .; .venv/bin/python -c 'import calc'"
    _, work = changed.in_a_worktree(f"{FIX}; {install}; echo > .gitignore; git add -f .venv")
    assert (work.files_changed, work.gaps, work.warnings) == ((".gitignore", "src/calc/adding.py"), (), ())
    assert state(machine.work) == before


@pytest.mark.parametrize(
    "text", ["# local\n.env\nconfig/\n", "\ufeff ./.env \r\n/config/*.key\r\n../out\r\nb**/x\r\n"]
)
def test_what_worktreeinclude_names_is_copied_and_is_no_change(machine, project, changed, text):
    machine.write(".gitignore", ".env\n*.key\nother.db\n")
    for name in (".env", "config/a.key", "config/kept.txt", "other.db", "../out"):
        machine.write(name, "mine")
    machine.write(".worktreeinclude", text)
    action = "grep -q mine .env config/a.key; test ! -e other.db -a ! -e ../out; echo x > .env; touch new"
    _, work = changed.in_a_worktree(action, said="I changed .env.")
    assert (work.files_changed, work.gaps, project.text(".env")) == (("new",), (), "mine")
    assert changed.in_a_worktree("echo x > .env", wrote=[".env"])[1].gaps[0].endswith("not kept: .env")


def test_a_folder_is_copied_whole_though_one_of_its_files_is_named_first(machine, project, changed):
    machine.write("out/a.key", "a")
    machine.write("out/b.key", "b")
    machine.write(".worktreeinclude", "out/a.key\nout/\n")
    assert changed.in_a_worktree("cat out/a.key out/b.key > seen")[1].files_changed == ("seen",)


def test_a_childs_work_beside_what_is_lent_is_kept(machine, project, changed):
    machine.write(".gitignore", "*.key\n*_pb2.py\n")
    machine.write("config/a.key", "")
    machine.write(".worktreeinclude", "config/")
    machine.settings(worktrees={"setup": "mkdir api; touch api/x_pb2.py deps.lock other.lock"})
    _, work = changed.in_a_worktree("touch config/new.yaml api/client.py; echo 1 > deps.lock")
    assert (work.files_changed, work.warnings) == (("api/client.py", "config/new.yaml", "deps.lock"), ())


@pytest.mark.slow
def test_an_environment_that_git_does_not_ignore_is_lent_too(machine, changed):
    projects.python_package(machine, venv="../elsewhere")
    (machine.work / ".venv").symlink_to("../elsewhere")
    assert verdicts(changed.checked("uv run pytest -q", FIX)) == ["fixed"]


def test_submodules_are_filled_from_the_users_own(machine, project, changed):
    project.git("clone", "-q", ".", machine.root / "other")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.root / "other", "lib")
    (machine.root / "other").rename(machine.root / "out of reach")
    machine.write("lib/gone.txt", "uncommitted")
    before = project.state()
    _, work = changed.in_a_worktree(
        "cat lib/gone.txt > seen; grep -q uncommitted seen; mkdir lib/.venv; touch lib/.venv/x"
    )
    assert (work.files_changed, work.gaps) == (("seen",), ())
    assert project.state() == before


def test_the_setup_command_runs_in_each_worktree_and_makes_no_change(machine, project, changed):
    machine.settings(worktrees={"setup": "echo made > generated && echo more >> sizes.py"})
    assert verdicts(changed.checked("grep -q made generated", "touch new")) == ["kept"]
    assert changed.in_a_worktree("cat generated > new")[1].files_changed == ("new",)
    machine.settings(worktrees={"setup": "echo no compiler; false"})
    with pytest.raises(PolyrouteError, match=r"worktrees\.setup.*no compiler"):
        changed.checked("true")
