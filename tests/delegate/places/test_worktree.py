"""Worktrees of repositories in the states that people really have, on the real git."""

import os
import shutil
import sys

import pytest
from support.changed import state
from support.machine import wait_for

from polyroute.delegate.places.repository import Repository
from polyroute.errors import PolyrouteError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its children are POSIX shell commands")
gnu_sed = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU sed")
LINES = "".join(f"line {n}\n" for n in range(30))
GIT_CRYPT = shutil.which("git-crypt")
NOTES = "notes/old name.txt"


def slow(*cases):
    """The rest of a sweep."""
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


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


@gnu_sed
@pytest.mark.parametrize(
    "setting",
    [
        without_a_commit,
        with_windows_line_ends,
        with_hooks_and_a_split_index,
        *slow(detached, in_a_conflict, with_an_empty_repository_inside, itself_a_worktree, a_shallow_clone),
    ],
)
def test_a_childs_change_comes_back_alone_and_nothing_else_is_touched(
    machine, project, changed, cli, setting
):
    setting(project)
    before, root = project.state(), machine.work
    run, work = changed.in_a_worktree(
        f"""test "$(cat calc.py)" = "$(cat '{root}/calc.py')"; test -z "$(git status --porcelain)"
        git log > /dev/null; sed -i s/1/2/ limits.py"""
    )
    assert work.files_changed == ("limits.py",)
    assert project.state() == before
    machine.run(
        "git", "apply", "--check", stdin=cli("runs", "diff", run.id, "--json").json["children"][0]["patch"]
    )
    cli("runs", "apply", run.id)
    assert project.state() == before | {"limits.py": before["limits.py"].replace(b"1", b"2")}
    cli("runs", "undo", run.id)
    assert project.state() == before
    assert not (machine.home / "hooked").exists()


def test_a_childs_own_git_commands_never_reach_the_users_repository(project, changed):
    before = project.state()
    commands = (
        "echo mine > gone.txt; git stash; git stash apply; git branch -D side; git config user.name child"
    )
    assert changed.in_a_worktree(commands)[1].files_changed == ("gone.txt",)
    assert project.state() == before


def test_an_ignored_file_is_kept_if_it_was_written_or_named_and_else_told(machine, project, changed, cli):
    machine.write(".gitignore", "out/\n.venv/\nvenv/\n")
    run, work = changed.in_a_worktree(
        "mkdir out venv; echo 1 > out/written; echo 1 > out/result.csv; touch out/junk venv/a.py",
        wrote=["out/written"],
        said="See out/result.csv. I ran venv/a.py.",
    )
    assert work.files_changed == ("out/result.csv", "out/written")
    assert work.warnings == ("it left files that git ignores, which are not kept: out/junk, venv/",)
    assert changed.in_a_worktree("echo 2 >> out/written", run=run)[1].files_changed == work.files_changed
    machine.write("out/result.csv", "mine\n")
    assert "out/result.csv changed both" in cli("runs", "apply", "last", code=1).stderr
    (machine.work / "out/result.csv").unlink()
    cli("runs", "apply", "last")
    assert (project.text("out/result.csv"), project.text("out/written")) == ("1\n", "1\n2\n")
    assert "already in your tree" in cli("runs", "apply", "last").stderr


@pytest.mark.parametrize(
    "then", ["true", "git add -A; git commit -qm init", "git add -A; git commit -qm init; cd ..; git add -A"]
)
def test_a_repository_that_a_child_made_comes_back_as_its_files(project, changed, cli, then):
    commands = (
        "git init -q shop/deep; echo 1 > shop/deep/a; git -C shop/deep add a; git -C shop/deep commit -qm x"
    )
    _, work = changed.in_a_worktree(f"{commands}; cd shop; git init -q; echo 'start()' > index.js; {then}")
    assert (work.files_changed, work.gaps) == (("shop/deep/a", "shop/index.js"), ())
    cli("runs", "apply", "last")
    assert project.text("shop/index.js") == "start()\n"


def test_an_edit_in_a_repository_that_the_user_keeps_inside_comes_back(machine, project, changed, cli):
    project.git("clone", "-q", ".", "vendor")
    changed.in_a_worktree("echo more >> vendor/gone.txt")
    cli("runs", "apply", "last")
    assert project.text("vendor/gone.txt") == "bye\nmore\n"


FILL = "git -c protocol.file.allow=always submodule update --init -q"


@pytest.mark.parametrize(
    ("commands", "dropped"),
    [
        (FILL, None),
        (f"{FILL}; echo 'vat = 20' > lib/gone.txt; touch lib/new", "lib/gone.txt, lib/new"),
        (f"{FILL}; echo 'vat = 20' > lib/gone.txt; git -C lib commit -qam x; git add -A", "lib/gone.txt"),
        ("echo 'vat = 20' > lib/rates.ini", "lib/rates.ini"),
        ("rm -r lib", "lib"),
    ],
)
def test_work_in_a_submodule_is_named_and_is_not_ok(machine, project, changed, cli, commands, dropped):
    project.git("clone", "-q", ".", machine.root / "other")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.root / "other", "lib")
    _, work = changed.in_a_worktree(f"{commands}; echo 1 >> calc.py")
    assert work.files_changed == ("calc.py",)
    assert [gap.rpartition(": ")[2] for gap in work.gaps] == ([dropped] if dropped else [])
    assert cli("runs", "diff", "last", "--json").json["children"][0]["status"] == (
        "partial" if dropped else "ok"
    )


@pytest.mark.slow
def test_a_git_crypt_repository_works(machine, project, changed, cli):
    (machine.bin / "git-crypt").symlink_to(GIT_CRYPT)
    machine.run("git-crypt", "init")
    machine.write(".gitattributes", "*.ini filter=git-crypt diff=git-crypt\n")
    for name in ("private.ini", "other.ini"):
        machine.write(name, "host = north\n")
    machine.run("sh", "-c", "git add -A; git commit -qm secret")
    changed.in_a_worktree("grep -q north private.ini; echo 1 >> gone.txt; echo 'port = 1' >> other.ini")
    assert cli("runs", "apply", "last", "--json").json["files_changed"] == ["gone.txt", "other.ini"]
    assert (project.text("private.ini"), project.text("other.ini")) == (
        "host = north\n",
        "host = north\nport = 1\n",
    )


def test_modes_stay(machine, project, changed, cli):
    for name, mode in (("limits.py", 0o600), ("sizes.py", 0o640), (NOTES, 0o600), ("check.py", 0o750)):
        (machine.work / name).chmod(mode)
    changed.in_a_worktree(f"echo 1 >> limits.py; chmod +x sizes.py; mv '{NOTES}' moved; chmod -x check.py")
    cli("runs", "apply", "last")
    modes = [state(machine.work)[name][0] for name in ("limits.py", "sizes.py", "moved", "check.py")]
    assert modes == [0o600, 0o750, 0o600, 0o640]


@pytest.mark.parametrize("way", ["true", *slow("input", "* text=auto", "* text eol=crlf")])
@pytest.mark.parametrize("usual", [b"\n", b"\r\n"])
def test_line_ends_are_the_users_in_the_worktree_and_after_the_apply(machine, changed, cli, way, usual):
    machine.run("git", "init", "-q")
    if way.startswith("*"):
        machine.write(".git/info/attributes", way)
    else:
        machine.run("git", "config", "core.autocrlf", way)
    ends = {"a": usual, "b": usual, "odd [1].sh": b"\n" if usual == b"\r\n" else b"\r\n"}
    for name, end in ends.items():
        machine.write(name, b"one" + end + b"two" + end)

    def edit(folder):
        for name in ends:
            assert (folder / name).read_bytes() == (machine.work / name).read_bytes()
            (folder / name).write_bytes((folder / name).read_bytes().replace(b"one", b"1"))

    changed.in_a_worktree(edit)
    cli("runs", "apply", "last")
    assert all((machine.work / name).read_bytes() == b"1" + end + b"two" + end for name, end in ends.items())


def test_a_change_outside_a_sparse_checkout_is_refused_with_the_way_out(machine, project, changed, cli):
    project.git("sparse-checkout", "set", "other")
    changed.in_a_worktree(f"echo more >> '{NOTES}'")
    assert "git sparse-checkout add notes" in cli("runs", "apply", "last", code=1).stderr
    project.git("sparse-checkout", "add", "notes")
    cli("runs", "apply", "last")
    assert project.text(NOTES) == LINES + "more\n"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_overlooks_is_seen_and_kept(machine, project, changed, cli, flag):
    project.git("update-index", flag, NOTES)
    machine.write(NOTES, "MINE\n" + LINES)
    changed.in_a_worktree(f"grep -q MINE '{NOTES}'; echo more >> '{NOTES}'")
    cli("runs", "apply", "last")
    assert project.text(NOTES) == f"MINE\n{LINES}more\n"


@gnu_sed
def test_apply_and_undo_merge_three_ways(machine, project, changed, cli):
    run, _ = changed.in_a_worktree(f"sed -i 's/line 3$/CHILD/' '{NOTES}'")
    machine.write(NOTES, mine := LINES.replace("line 20", "MINE"))
    cli("runs", "apply", "last")
    assert project.text(NOTES) == mine.replace("line 3\n", "CHILD\n")
    changed.in_a_worktree(f"sed -i 's/CHILD/line 3/; s/line 9/REPLY/' '{NOTES}'", run=run)
    cli("runs", "apply", "last")
    assert project.text(NOTES) == mine.replace("line 9", "REPLY")
    machine.write(NOTES, project.text(NOTES) + "LATER\n")
    cli("runs", "undo")
    assert project.text(NOTES) == mine + "LATER\n"
    machine.write(NOTES, mine := LINES.replace("line 9", "MINE"))
    assert "collide" in cli("runs", "apply", "last", code=1).stderr
    assert project.text(NOTES) == mine


def test_what_the_user_set_back_is_applied_again_after_a_reply(machine, project, changed, cli):
    run, _ = changed.in_a_worktree("echo child > gone.txt; echo child > new.txt")
    cli("runs", "apply", "last")
    project.git("checkout", "gone.txt")
    changed.in_a_worktree("echo reply > new.txt", run=run)
    cli("runs", "apply", "last")
    assert (project.text("gone.txt"), project.text("new.txt")) == ("child\n", "reply\n")


def test_nothing_is_written_through_a_link_or_over_an_ignored_folder(machine, project, changed, cli):
    machine.write("out/mine", "")
    changed.in_a_worktree("echo 1 > notes/new; echo 1 > out")
    assert "is in the way" in cli("runs", "apply", "last", code=1).stderr
    changed.in_a_worktree("echo 1 > notes/new")
    (machine.work / "notes").rename(outside := machine.root / "outside")
    (machine.work / "notes").symlink_to(outside)
    cli("runs", "apply", "last", code=1)
    assert os.listdir(outside) == ["old name.txt"]


def slow_check(machine, body):
    """It notes that it has begun, and then waits to be let go."""
    machine.settings(worktrees={"writable": [str(machine.bin)]})
    script = f"import os, time\nopen('{machine.bin}/begun', 'a').write('x')\n"
    script += f"while not os.path.exists('{machine.root}/go'): time.sleep(0.02)\n{body}\n"
    return f"{sys.executable} {machine.write(machine.root / 'slow.py', script)}"


def applying(machine, run):
    return machine.start(*machine.command, "runs", "apply", run.id, 1)


def test_a_diff_or_a_cancel_leaves_a_running_apply_alone(machine, project, changed, cli):
    check = slow_check(machine, "assert not os.path.exists('broken')")
    run, _ = changed.in_a_worktree("touch broken", check=check)
    process = applying(machine, run)
    wait_for((machine.bin / "begun").exists)
    assert "broken" in cli("runs", "diff", "last", "--json").stdout
    cli("runs", "cancel", "last")
    assert cli("runs", "prune", "--older-than=0d", "--force", "--json").json["removed"] == []
    machine.write("../go", "")
    assert "fails with the changes" in process.communicate()[1]
    assert not (machine.work / "broken").exists()


def test_of_two_applies_at_once_the_second_is_checked_on_top_of_the_first(machine, project, changed):
    check = slow_check(machine, "assert not (os.path.exists('one') and os.path.exists('two'))")
    one, two = (changed.in_a_worktree(f"touch {name}", check=check)[0] for name in ("one", "two"))
    first = applying(machine, one)
    wait_for((machine.bin / "begun").exists)
    second = applying(machine, two)
    assert "waiting" in second.stderr.readline()
    machine.write("../go", "")
    assert "fails with the changes" in second.communicate()[1]
    assert "passed" in first.communicate()[0]
    assert [(machine.work / name).exists() for name in ("one", "two")] == [True, False]


def test_what_the_user_changes_during_the_check_is_checked_too(machine, project, changed):
    check = slow_check(machine, "assert not (os.path.exists('one') and os.path.exists('two'))")
    process = applying(machine, changed.in_a_worktree("touch one", check=check)[0])
    wait_for((machine.bin / "begun").exists)
    machine.write("two", "")
    machine.write("../go", "")
    assert "fails with the changes" in process.communicate()[1]


def test_without_git_only_worktrees_are_refused(machine, project, changed, cli):
    (machine.bin / "git").unlink()
    with pytest.raises(PolyrouteError, match="git was not found"):
        Repository.create(changed.new(), machine.work)
    before = project.state()
    changed.in_place("echo half > limits.py")
    cli("runs", "undo")
    assert project.state() == before


def test_a_later_round_keeps_a_written_file_that_the_check_also_makes(project, changed):
    run, _ = changed.in_a_worktree(
        "touch deps.lock junk", wrote=["deps.lock"], leftovers=["deps.lock", "junk"]
    )
    assert changed.in_a_worktree("true", run=run, leftovers=["deps.lock"])[1].files_changed == ("deps.lock",)


def test_a_repository_that_the_check_makes_does_not_keep_the_work_from_being_stored(project, changed):
    _, work = changed.in_a_worktree("git init -q sample; touch new", leftovers=["sample/"])
    assert work.files_changed == ("new",)


def test_what_the_check_makes_is_not_removed_through_a_link(machine, project, changed):
    mine = machine.write("out/report.txt", "mine")
    changed.in_a_worktree(f"ln -s {mine.parent} reports", leftovers=["reports/report.txt"])
    assert mine.exists()
