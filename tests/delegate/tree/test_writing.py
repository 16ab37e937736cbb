"""`apply` and `undo` change every file or none, whichever write fails or is killed."""

import contextlib
import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import traceback

import pytest
from support.changed import state

from polyroute.delegate import applying, undoing
from polyroute.delegate.tree import writing
from polyroute.delegate.tree.history import History
from polyroute.errors import PolyrouteError
from polyroute.runs.watching import Watcher

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]
WRITES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "os.chmod"}
NAMES = ["a", "b c", "é", "d/a", "d/b", "d/e/a", "f/a", "g"]
SETPRIV = shutil.which("setpriv")
THOROUGH = int(os.environ.get("POLYROUTE_TEST_SEEDS", 0))
"""With a number, that many seeds, and the whole of `apply` at every write."""


def clear(path):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


def scramble(folder, rng, times):
    """Text, binary, modes, links, renames and deletions; also a file in a folder's place, and the reverse."""
    for _ in range(times):
        path = folder / rng.choice([*NAMES, "d", "f", "g/a"])
        files = [folder / name for name, what in sorted(state(folder).items()) if type(what[-1]) is bytes]
        kind = rng.choice(
            ["text", "text", "binary", "link", *(["mode", "rename", "delete", "add"] if files else [])]
        )
        old = rng.choice(files or [path])
        if kind in ("mode", "delete", "add"):
            old.chmod(old.stat().st_mode ^ 0o100) if kind == "mode" else None
            old.write_bytes(old.read_bytes() + b"more\r\n") if kind == "add" else None
            old.unlink() if kind == "delete" else None
            continue
        content = rng.randbytes(50) if kind == "binary" else f"{rng.random()}\n".encode()
        if kind == "rename":
            content = old.read_bytes()
            old.unlink()
        for parent in reversed(path.relative_to(folder).parents[:-1]):
            if (folder / parent).is_symlink() or (folder / parent).is_file():
                (folder / parent).unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        clear(path)
        path.symlink_to(rng.choice(["a", "d", "nowhere"])) if kind == "link" else path.write_bytes(content)


def broken_at(number, how, machine, work, counts=lambda: True):
    """In a fork, where that write goes wrong. Gives False if there were not that many.

    The writes are numbered from the first at which `counts` holds.
    """
    places = (str(machine.work), str(machine.home / ".local/share/polyroute/trees"))
    count = itertools.count()

    def hook(event, arguments):
        is_write = event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        path = str(arguments[0]) if is_write else ""
        is_ours = (path.startswith(places) and not path.endswith("lock")) or path.endswith("history.jsonl")
        if is_ours and counts():
            at = next(count)
            if at == number and how == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            if at == number or (at > number and how == "fails from then on"):
                raise OSError(errno.ENOSPC, "No space left on device", path)

    if not (pid := os.fork()):
        code = 2
        try:
            sys.addaudithook(hook)
            with contextlib.suppress(OSError, PolyrouteError):
                work()
            code = 0 if next(count) > number else 1
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, 1, -signal.SIGKILL)
    return code != 1


@pytest.mark.slow
@pytest.mark.parametrize("how", ["fails once", "fails from then on", "killed"])
@pytest.mark.parametrize("seed", range(THOROUGH or 2))
def test_whichever_write_goes_wrong_the_tree_is_wholly_as_before_or_after(machine, changed, seed, how):
    rng, root = random.Random(f"{seed} {how}"), machine.work
    machine.run("git", "init", "-q")
    scramble(root, rng, 12)
    machine.run(
        "sh", "-c", "git add -A; git -c user.name=x -c user.email=x@x.invalid commit -qm x --allow-empty"
    )
    scramble(root, rng, 3)
    machine.run("sh", "-c", "find . -name .git -prune -o -type f -name a -exec chmod go= {} +")
    wanted = {}
    run, _ = changed.in_a_worktree(lambda folder: scramble(folder, rng, 8) or wanted.update(state(folder)))
    history, before = History(run), state(root)

    def apply():
        return applying.apply(run, [], Watcher())

    def write_again():
        with writing.held(root) as writer:
            if not history.standing():
                writer.write(history, history.batches()[0])

    assert apply().error is None
    after = state(root)
    assert after != before
    files = [
        {name: what[-1] for name, what in each.items() if what[-1] is not True} for each in (after, wanted)
    ]
    assert files[0] == files[1]
    log = history.folder / "history.jsonl"
    applied_once = log.read_bytes()
    for number in itertools.count():
        log.write_bytes(applied_once)  # or each round would take longer than the last
        went_wrong = False
        for work, start, end in (
            (lambda: undoing.undo(run), after, before),
            (apply if THOROUGH or number % 10 == 9 else write_again, before, after),
        ):
            went_wrong |= broken_at(number, how, machine, work)
            if how == "fails once" and state(root) not in (start, end):  # only its tidying up failed
                assert {name: what for name, what in state(root).items() if ".polyroute-" not in name} == end
            with writing.held(root):
                assert state(root) == (after if history.standing() else before)
            work()
            assert state(root) == end
        if not went_wrong:
            break
    assert number > 5


def killed_once(machine, run, has_come_far_enough):
    assert broken_at(0, "killed", machine, lambda: applying.apply(run, [], Watcher()), has_come_far_enough)


def test_after_a_kill_the_users_own_edit_is_kept_and_the_rest_is_taken_back(machine, project, changed, cli):
    run, _ = changed.in_a_worktree("for name in calc.py gone.txt sizes.py; do echo child > $name; done")
    before = state(machine.work)
    killed_once(machine, run, lambda: state(machine.work).get("calc.py") == (0o644, b"child\n"))
    machine.write("sizes.py", "mine\n")
    assert "taken back" in cli("runs", "undo", code=None).stderr
    assert state(machine.work) == before | {"sizes.py": (0o644, b"mine\n")}


@pytest.mark.parametrize("number", [12, *(pytest.param(n, marks=pytest.mark.slow) for n in (8, 10, 14, 16))])
def test_nothing_is_lost_if_our_files_are_tidied_away_after_a_kill(machine, project, changed, cli, number):
    run, _ = changed.in_a_worktree("for name in calc.py gone.txt new.txt; do echo child >> $name; done")
    broken_at(number, "killed", machine, lambda: applying.apply(run, [], Watcher()))
    for path in machine.work.glob(".polyroute-*.new"):
        path.unlink()
    cli("runs", "apply", "last")
    assert project.text("calc.py").startswith("# uncommitted")
    assert [project.text(name).count("child") for name in ("calc.py", "gone.txt", "new.txt")] == [1, 1, 1]


def test_an_apply_of_many_files_that_is_killed_is_finished_by_the_next(machine, project, changed, cli):
    run, _ = changed.in_a_worktree(lambda folder: [(folder / f"{n}.made").write_text("1") for n in range(30)])
    killed_once(machine, run, (machine.work / "2.made").exists)
    assert 0 < len(list(machine.work.glob("*.made"))) < 30
    assert "already in your tree" in cli("runs", "apply", "last").stderr
    assert len(list(machine.work.glob("*.made"))) == 30
    assert not list(machine.work.glob(".polyroute-*"))


def test_a_read_only_folder_changes_nothing(machine, project, changed, cli):
    changed.in_a_worktree("echo 1 >> 'notes/old name.txt'; echo 1 >> untracked.txt; echo 1 >> calc.py")
    unprivileged = [SETPRIV, "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for command in ("apply", "undo"):
        (machine.work / "notes").chmod(0o555)
        before = state(machine.work)
        refused = machine.run(*unprivileged, *machine.command, "runs", command, "last", code=1).stderr
        assert "notes/old name.txt: Permission denied" in refused
        assert state(machine.work) == before
        (machine.work / "notes").chmod(0o755)
        cli("runs", command, "last")


@pytest.fixture
def small_disk(machine):
    """The working folder as a disk of 1 MB."""
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", machine.work], capture_output=True
    ).returncode:
        pytest.skip("this user may not mount a disk")
    yield
    subprocess.run(["umount", "--lazy", machine.work], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs tmpfs")
def test_a_real_full_disk_changes_nothing(machine, small_disk, project, changed, cli):
    machine.write("large.txt", "x" * 200_000)
    changed.in_a_worktree("head -c 350000 /dev/zero > data.txt; echo more >> calc.py; rm large.txt")
    project.git("config", "core.excludesFile", machine.write("../ignore", "filler"))
    for command in ("apply", "undo"):
        machine.write("filler", b"x" * (shutil.disk_usage(machine.work).free - 100_000))
        before = state(machine.work)
        refused = cli("runs", command, "last", code=1).stderr
        assert "No space left" in refused
        assert "Nothing was changed" in refused
        assert state(machine.work) == before
        (machine.work / "filler").unlink()
        cli("runs", command, "last")
    assert project.text("calc.py").startswith("# uncommitted")
