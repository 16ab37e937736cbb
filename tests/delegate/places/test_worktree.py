"""Worktrees of repositories in the states that people really have, on the real git."""

import shutil

import pytest

from polyroute.delegate.places.git import git
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.worktree import Checkout, Worktree
from polyroute.errors import PolyrouteError
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import ToolUse


@pytest.fixture
def run(machine, project, monkeypatch):
    monkeypatch.setattr("os.environ", machine.env)
    (folder := machine.root / "a run").mkdir()
    return Run(folder)


def without_a_commit(project):
    shutil.rmtree(project.machine.work / ".git")
    project.git("init", "-q")


def detached(project):
    project.git("switch", "-q", "--detach")


def in_a_conflict(project):
    project.git("commit", "-qam", "mine")
    project.git("switch", "-q", "side")
    project.machine.write("calc.py", "theirs\n")
    project.git("commit", "-qam", "theirs")
    project.machine.run("git", "merge", "-", code=1)


def with_windows_line_ends(project):
    project.git("config", "core.autocrlf", "true")
    project.machine.write("limits.py", "LOW = 1\r\n")


def with_an_empty_repository_inside(project):
    project.git("init", "-q", "vendor")


def with_hooks_and_a_split_index(project):
    project.git("config", "core.splitIndex", "true")
    project.git("update-index", "--split-index")
    project.machine.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch $HOME/hooked\n").chmod(0o755)
    project.git("config", "core.hooksPath", project.machine.work / ".git" / "hooks")


def itself_a_worktree(project):
    project.git("worktree", "add", "-q", "../linked", "side")
    project.machine.work = project.machine.root / "linked"


def a_shallow_clone(project):
    project.git("commit", "-qam", "second")
    project.git("clone", "-q", "--depth", "1", project.machine.work.as_uri(), "../shallow")
    project.machine.work = project.machine.root / "shallow"


@pytest.mark.parametrize(
    "state",
    [
        without_a_commit,
        detached,
        in_a_conflict,
        with_windows_line_ends,
        with_an_empty_repository_inside,
        with_hooks_and_a_split_index,
        itself_a_worktree,
        a_shallow_clone,
    ],
)
def test_a_childs_change_comes_back_alone_and_nothing_else_is_touched(machine, project, run, state):
    state(project)
    before, root = project.state(), machine.work
    repository = Repository.create(run, root)
    with Checkout(repository, "1", repository.base) as checkout:
        place = Worktree(checkout, 1, root, root)
        with place.working([]):
            assert (place.folder / "calc.py").read_text() == (root / "calc.py").read_text()
            assert git(place.folder, "status", "--porcelain") == b""
            git(place.folder, "log")
            changed = (place.folder / "limits.py").read_bytes().replace(b"1", b"2")
            (place.folder / "limits.py").write_bytes(changed)
    assert place.files_changed == ("limits.py",)
    assert project.state() == before
    git(root, "apply", stdin=(run.folder / "changes" / "1.patch").read_bytes())
    assert (root / "limits.py").read_bytes() == before["limits.py"].replace(b"1", b"2")
    assert not (machine.home / "hooked").exists()


def test_a_childs_own_git_commands_never_reach_the_users_repository(machine, project, run):
    before, repository = project.state(), Repository.create(run, machine.work)
    with Checkout(repository, "1", repository.base) as checkout:
        place = Worktree(checkout, 1, machine.work, machine.work)
        with place.working([]):
            (place.folder / "gone.txt").write_text("mine")
            for command in ("stash", "stash apply", "branch -D side", "config user.name child"):
                git(place.folder, *command.split())
    assert place.files_changed == ("gone.txt",)
    assert project.state() == before


def test_what_a_child_wrote_that_its_changes_do_not_hold_is_named(machine, project, run):
    repository = Repository.create(run, machine.work)
    with Checkout(repository, "1", repository.base) as checkout:
        place = Worktree(checkout, 1, machine.work, machine.work)
        written = [place.folder / ".venv" / "lost.txt", machine.work / "stray.txt"]
        with place.working([ToolUse("write_file", wrote=tuple(map(str, written)))]):
            for path in written:
                machine.write(path, "x")
    assert place.warnings == [
        "it left files that git ignores, which are not kept: .venv/",
        "it wrote into your own tree, outside its worktree: stray.txt",
    ]


def test_without_git_only_worktrees_are_refused(machine, project, run):
    (machine.bin / "git").unlink()
    with pytest.raises(PolyrouteError, match="git was not found"):
        Repository.create(run, machine.work)
