"""What a child changed in the user's own folder, and taking that back."""

import os
import shutil
import sys
import time

import pytest
from support.changed import state

from polyroute.delegate.places.shared import clashes
from polyroute.delegate.tree import scan, watch
from polyroute.delegate.tree.history import History
from polyroute.runtimes.jobs import Reply, ToolUse, Write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its children are POSIX shell commands")
gnu_sed = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU sed")
LINES = "".join(f"line {n}\n" for n in range(30))


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("touch calc.py; echo 'LOW = 1' > limits.py", []),
        ("echo 2 > .hidden; chmod +x sizes.py", [".hidden", "sizes.py"]),
        ("mkdir __pycache__ empty; touch __pycache__/a.pyc .venv/b check.log", []),
        ("mv untracked.txt moved.txt", ["moved.txt", "untracked.txt"]),
        ("git commit -qam all; git switch -qc mine", []),
        ("git init -q inner; echo 1 > inner/a; git -C inner add a", ["inner/a"]),
    ],
)
def test_only_other_contents_are_a_change(machine, project, changed, command, files):
    _, work = changed.in_place(command, leftovers=[str(machine.work / "check.log")])
    assert list(work.files_changed) == files
    assert work.gaps == ()


def outside_git(machine, project):
    shutil.rmtree(machine.work / ".git")


def with_converted_line_ends(machine, project):
    project.git("config", "core.autocrlf", "input")
    machine.write("limits.py", "LOW = 1\r\nMORE = 2\r\n")
    project.git("commit", "-qm", "x", "limits.py")


def with_a_filter_that_loses_something(machine, project):
    project.git("config", "filter.strip.clean", "grep -v output")
    machine.write(".gitattributes", "limits.py filter=strip\n")
    machine.write("limits.py", "LOW = 1\noutput\n")
    project.git("add", "limits.py")


def with_an_overlooked_edit(machine, project):
    project.git("update-index", "--assume-unchanged", "limits.py")
    machine.write("limits.py", "LOW = 7\n")


def in_a_folder_that_git_ignores(machine, project):
    shutil.copytree(
        machine.work, inner := machine.work / ".venv" / "inner", ignore=shutil.ignore_patterns(".*")
    )
    machine.work = inner


def with_a_submodule(machine, project):
    project.git("clone", "-q", ".", machine.root / "other")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", machine.root / "other", "lib")
    machine.write("lib/gone.txt", "uncommitted there\n")


@pytest.mark.parametrize(
    "setting",
    [
        lambda machine, project: None,
        outside_git,
        with_converted_line_ends,
        with_a_filter_that_loses_something,
        with_an_overlooked_edit,
        in_a_folder_that_git_ignores,
        with_a_submodule,
    ],
)
def test_undo_gives_every_byte_back(machine, project, changed, cli, setting):
    setting(machine, project)
    name = b"caf\xe9 \n.bin" if sys.platform == "linux" else b"cafe \n.bin"  # macOS takes only UTF-8
    machine.write(os.fsdecode(name), b"\0\xff")
    (machine.work / "sizes.py").chmod(0o600)
    (machine.work / "link").symlink_to("calc.py")
    (machine.work / "empty").mkdir(0o700)
    before = state(machine.work)
    run, _ = changed.in_place(
        "for each in *.py lib/*.*; do if [ -f $each ]; then echo half > $each; fi; done",
        "rm -r notes sizes.py link *.bin; echo 1 > notes; ln -s gone.txt link; chmod 400 gone.txt",
        "mkdir -p new/deep; mv untracked.txt new/deep; echo 1 > empty/a",
    )
    assert "+half" in cli("runs", "diff", run.id, "--json").json["children"][0]["patch"]
    assert "calc.py" in cli("runs", "undo").stdout
    assert state(machine.work) == before
    assert "already been taken back" in cli("runs", "undo").stderr


def test_the_patch_of_a_run_in_place_makes_its_changes_again(machine, project, changed, cli):
    changed.in_place(r"echo 1 > 'new é'; rm gone.txt; printf '\0\1' > calc.py; chmod +x sizes.py")
    after = state(machine.work)
    cli("runs", "undo")
    machine.run("git", "apply", stdin=machine("runs", "diff", "last").stdout)
    assert state(machine.work) == after


@gnu_sed
@pytest.mark.parametrize("setting", [lambda machine, project: None, outside_git])
def test_undo_keeps_what_the_user_changed_meanwhile_and_since(machine, project, changed, cli, setting):
    setting(machine, project)
    file = "notes/old name.txt"
    with changed.shared("1") as (run, place):
        changed.call(place, f"sed -i 's/line 3$/CHILD/' '{file}'; mkdir made; echo 1 > made/a")
        machine.write(file, project.text(file).replace("line 10", "MEANWHILE"))
        machine.write("mine.txt", "mine")
        changed.call(place, f"sed -i 's/line 20/CHILD/' '{file}'")
        assert changed.finish(run, place).files_changed == ("made/a", file)
    machine.write(file, project.text(file).replace("line 27", "SINCE")).chmod(0o600)
    machine.write("made/mine", "mine")
    cli("runs", "undo", run.id)
    assert project.text(file) == LINES.replace("line 10", "MEANWHILE").replace("line 27", "SINCE")
    assert (machine.work / file).stat().st_mode & 0o777 == 0o600
    assert (project.text("mine.txt"), os.listdir(machine.work / "made")) == ("mine", ["mine"])


def test_an_undo_that_collides_changes_nothing(machine, project, changed, cli):
    changed.in_place("echo child > calc.py; echo child > new.txt; echo child > gone.txt")
    machine.write("calc.py", "mine\n")
    machine.write("new.txt", "mine\n")
    before = state(machine.work)
    assert "calc.py, new.txt" in cli("runs", "undo", code=1).stderr
    assert state(machine.work) == before


def test_ignored_files_come_back_if_a_tool_or_a_command_aimed_at_them(machine, project, changed, cli):
    machine.write(".gitignore", ".venv/\n.env\n*.log\n")
    machine.write(".env", "KEY=1\n")
    machine.write("old.log", "old\n")
    before = state(machine.work)
    with changed.shared("1") as (_, place):
        changed.call(place, "echo half > .venv/ignored.txt", [".venv/ignored.txt"])
        changed.call(place, "mkdir ../out; echo 1 > ../out/a", ["../out/a"])
        changed.call(place, "echo half > .env; rm *.log; echo noise > server.l''og")
        changed.call(place, "echo > .gitignore")
    cli("runs", "undo")
    assert state(machine.work) == before | {"server.log": (0o644, b"noise\n")}
    assert not (machine.root / "out").exists()


@pytest.mark.parametrize(
    ("commands", "orders", "lost"),
    [
        (["git checkout -- ."], "Fix the bug", "calc.py"),
        (["git checkout -- .; echo 1 >> limits.py; git commit -qam fix"], "Fix the bug", "calc.py"),
        (["git stash -qu"], "Fix calc.py.", "staged.txt, untracked.txt"),
        (["rm untracked.txt gone.txt"], "Tidy up", "untracked.txt"),
        (["rm untracked.txt"], "Delete `*.txt`", None),
        (["git stash -q", "git stash pop -q"], "Fix the bug", None),
        (["echo 1 > new; echo 1 >> limits.py", "rm new; git checkout limits.py"], "Fix the bug", None),
    ],
)
def test_throwing_uncommitted_work_away_is_a_gap(project, changed, commands, orders, lost):
    _, work = changed.in_place(*commands, orders=orders)
    assert work.gaps == ((f"it threw away uncommitted work in {lost}",) if lost else ())


def test_past_the_limit_of_copies_the_loss_is_named_and_file_tools_are_still_undone(
    machine, changed, cli, monkeypatch
):
    monkeypatch.setattr(watch, "MOST_BYTES", 100)
    for name, size in (("small", 10), ("large", 200), ("written", 200)):
        machine.write(name, "x" * size)
    with changed.shared("1") as (run, place):
        changed.call(place, "echo 1 > written", ["written"])
        changed.call(place, "echo 1 > small; echo 1 > large")
        assert "no copy could be kept of large," in changed.finish(run, place).warnings[0]
    assert "no copy was kept of large," in cli("runs", "undo", code=3).stderr
    assert [len((machine.work / name).read_text()) for name in ("small", "large", "written")] == [10, 2, 200]


def test_a_huge_folder_outside_git_says_that_commands_cannot_be_undone(machine, changed, cli, monkeypatch):
    monkeypatch.setattr(scan, "MOST_ENTRIES", 2)
    for name in "abc":
        machine.write(name, name)
    with changed.shared("1") as (run, place):
        changed.call(place, "echo 1 > a", ["a"])
        assert changed.finish(run, place).warnings == ()
        changed.call(place, "echo 1 > b")
        assert "cannot be undone" in changed.finish(run, place).warnings[0]
    cli("runs", "undo")
    assert (machine.work / "a").read_text() == "a"


def test_a_write_is_refused_if_no_copy_can_be_kept(machine, project, changed):
    with changed.shared("1") as (run, place):
        machine.write(run.folder / "changes" / "copies", "in the way")
        assert "no copy could be kept" in changed.call(place, "echo half > calc.py")
        assert changed.finish(run, place).gaps
    assert "half" not in project.text("calc.py")


def test_only_the_copies_of_what_changed_stay_with_the_run(machine, project, changed):
    machine.write("large.bin", os.urandom(200_000))
    run, _ = changed.in_place("echo 1 > gone.txt")
    assert sorted(path.read_text() for path in run.folder.glob("changes/copies/*")) == ["1\n", "bye\n"]


def test_a_write_over_a_siblings_change_is_refused_until_the_file_is_read_again(machine, project, changed):
    path = str(machine.work / "gone.txt")
    with changed.shared("1", "2") as (run, first, second):
        read_at = {path: time.time()}
        assert not changed.call(first, "echo first > gone.txt", ["gone.txt"], read_at=read_at)
        for known in (read_at, {}):
            assert "Read it again" in changed.call(
                second, "echo second > gone.txt", ["gone.txt"], read_at=known
            )
        assert "gone.txt" in changed.finish(run, second).gaps[0]
        assert not changed.call(second, "echo second >> gone.txt", ["gone.txt"], read_at={path: time.time()})
        assert changed.finish(run, second).gaps == ()
    assert project.text("gone.txt") == "first\nsecond\n"
    assert clashes(History(run).edits(), {"1": "1", "2": "2"}, machine.work) == []


def test_commands_side_by_side_are_told_apart_by_what_they_name(machine, project, changed):
    with changed.shared("1", "2") as (run, first, second):
        first.before_write(Write("long", command="edit limits.py gone.txt"))
        changed.call(second, "echo 2 > sizes.py; echo 2 > gone.txt; echo 2 > un''named")
        machine.write("limits.py", "1")
        first.after_write("long")
        works = [changed.finish(run, each) for each in (first, second)]
    assert [work.files_changed for work in works] == [
        ("gone.txt", "limits.py", "unnamed"),
        ("gone.txt", "sizes.py", "unnamed"),
    ]
    assert "may be what changed unnamed" in works[0].warnings[0]
    (clash,) = clashes(History(run).edits(), {"1": "1", "2": "2"}, machine.work)
    assert "1 and 2 each changed gone.txt," in clash


@pytest.mark.parametrize(("tool", "files"), [(None, ()), ("file", ("a",)), ("shell", ("a", "mine"))])
def test_a_runtime_that_cannot_ask_is_credited_by_the_tools_that_it_used(machine, changed, tool, files):
    uses = {
        "file": ToolUse("write", wrote=(str(machine.work / "a"),)),
        "shell": ToolUse("bash", command="make"),
    }
    with changed.shared("1") as (run, place):
        place.before_write(Write("turn"))
        machine.write("a", "a")
        machine.write("mine", "mine")
        place.after_turn(Reply(status="ok", edited=bool(tool), tool_uses=(uses[tool],) if tool else ()))
        assert changed.finish(run, place).files_changed == files


def test_two_whole_turns_that_wrote_one_file_clash(machine, changed):
    reply = Reply(
        status="ok", edited=True, tool_uses=(ToolUse("write", wrote=(str(machine.work / "list"),)),)
    )
    with changed.shared("1", "2") as (run, *places):
        for place in places:
            place.before_write(Write("turn"))
        machine.write("list", "the second's line")
        for place in places:
            place.after_turn(reply)
    assert clashes(History(run).edits(), {"1": "1", "2": "2"}, machine.work)


def test_a_sibling_that_runs_the_tests_of_a_file_has_not_changed_it(machine, project, changed):
    with changed.shared("1", "2") as (run, first, second):
        first.before_write(Write("long", command="pytest test_calc.py calc.py"))
        changed.call(second, "echo 2 > calc.py", ["calc.py"])
        first.after_write("long")
        assert changed.finish(run, first).files_changed == ()


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("mv app.db old.txt", "old.txt"),
        ("mv .venv env", "env/ignored.txt"),
        ("mv .venv/ignored.txt here.txt", "here.txt"),
        ("git clean -qfdX", None),
    ],
)
def test_undo_never_removes_the_only_copy_of_what_was_moved(machine, project, changed, cli, command, left):
    machine.write(".git/info/exclude", "*.db\n")
    machine.write("app.db", bytes(2_000_000))
    os.utime(machine.work / ".venv/ignored.txt", (0, 0))
    _, work = changed.in_place(command, "echo 1 > gone.txt")
    assert "no copy could be kept" in work.warnings[0]
    cli("runs", "undo", code=3)
    assert project.text("gone.txt") == "bye\n"
    assert not left or (machine.work / left).stat().st_size


def test_an_environment_that_git_init_brings_into_view_is_no_change(machine, changed):
    machine.write("venv/lib.py", "1")
    assert changed.in_place("git init -q")[1].files_changed == ()


def test_a_path_that_cannot_be_looked_at_stops_no_later_write(machine, changed):
    with changed.shared("1") as (run, place):
        changed.call(place, "true", ["x" * 300 + "/a"])
        assert not changed.call(place, "echo 1 > a", ["a"])
        assert changed.finish(run, place).files_changed == ("a",)


def test_after_a_kill_in_a_command_later_edits_are_the_users(machine, project, changed, cli, monkeypatch):
    monkeypatch.setattr(watch, "_DYING_SECONDS", 0)
    with changed.shared("1") as (_, place):
        place.before_write(Write("long", command="pytest calc.py"))
        machine.write("gone.txt", "the command's")
        time.sleep(0.1)
    time.sleep(0.4)
    machine.write("calc.py", "mine")
    assert cli("runs", "undo", "--json").json["files_changed"] == ["gone.txt"]
