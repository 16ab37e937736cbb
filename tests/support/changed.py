"""Stored runs whose children are shell commands or functions, on the real git and with no model."""

import contextlib
import os
import stat
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from msgspec.structs import replace

from polyroute.delegate import checks
from polyroute.delegate.checks import Leeway, Workspace
from polyroute.delegate.children import Child
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.shared import SharedFolder
from polyroute.delegate.places.workshop import Workshop
from polyroute.delegate.places.worktree import Worktree
from polyroute.delegate.proving import Proving
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.rounds import Life, Round
from polyroute.delegate.scripts import scripts_of
from polyroute.delegate.sites import Sites
from polyroute.delegate.tree.history import History
from polyroute.delegate.tree.watch import Watch
from polyroute.formats.schema import as_json
from polyroute.machine import Machine
from polyroute.routing.caller import PERSON
from polyroute.routing.profiles import Limits
from polyroute.routing.task import Task
from polyroute.runs.answers import Answer
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.runtimes.fences import Fence
from polyroute.runtimes.jobs import ToolUse, Write


def state(folder):
    """Every file, link and folder with its mode, but for git's own."""
    found = {}
    for top, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(top, name) for name in (*folders, *files) if name != ".git"):
            name, mode = str(path.relative_to(folder)), stat.S_IMODE(path.lstat().st_mode)
            found[name] = (
                os.readlink(path) if path.is_symlink() else (mode, path.is_dir() or path.read_bytes())
            )
    return found


class Changed:
    def __init__(self, machine):
        self.machine = machine

    def new(self, **task):
        request = DelegateRequest(cwd=str(self.machine.work), task=Task("Do it", **task))
        with contextlib.chdir(self.machine.work):
            run = Run.create(
                self.machine.home / ".local/share/polyroute/runs", "run", "Do it", as_json(request)
            )
        run.save(replace(run.record(), status="ok"))
        return run

    def session(self, run):
        """With a stand-in for Hermes's runner, which is only asked whether it confines."""
        session = Session(Machine.load(), run, Watcher(), threading.Event())
        session.runner = lambda name: SimpleNamespace(confines=True)
        return session

    def act(self, action, folder, env=None):
        if callable(action):
            return action(folder)
        return self.machine.run("sh", "-ec", f"cd '{folder}'; {action}", env=env)

    def in_a_worktree(self, action, *, run=None, wrote=(), said="Done.", leftovers=(), **task):
        """A child's round, or with `run` its next one. Gives the run and the round's work."""
        run = run or self.new(worktree=True, **task)
        repository, life = Repository.of(run) or Repository.create(run, self.machine.work), Life(run, "1")
        with self.session(run) as session, Checkout(repository, "1", repository.base) as checkout:
            workshop = Workshop(session, repository)
            place = Worktree(checkout, 1, self.machine.work, self.machine.work, leftovers, workshop)
            place.hold(life.rounds[-1].work.commit if life.rounds else "", Leeway(60, Limits(), 1))
            start, _ = place.begin()
            self.act(action, folder := place.workspace.folder, place.workspace.env)
            uses = (ToolUse("write_file", wrote=tuple(str(folder / name) for name in wrote)),)
            round = life.begin("task", start=start, answer=Answer(status="ok", text=said, tool_uses=uses))
            with place.stored(round, "Do it") as work:
                life.add(round, work=work)
        return run, work

    def checked(self, check, *actions, **fields):
        """The check's result after each action. Each is a child with a worktree, or the lone one in place."""
        task, work = Task("Do it", check=check, **{"worktree": True, **fields}), self.machine.work
        command = checks.command_for(check, {}, work)
        child = Child(
            label="child",
            task=task,
            whole=Task(),
            part=task,
            decision=Machine.load().router(work).leaf(task),
            caller=PERSON,
            limits=Limits(),
            folder=work,
            command=command,
            scripts=tuple(scripts_of(command.words, work)),
        )
        results, decision = [], replace(child.decision, may_change=True)
        with self.session(self.new(worktree=task.worktree)) as session:
            sites = Sites(session, work, [child := replace(child, decision=decision)])
            sites.check_beforehand()
            child = sites.explained(sites.with_own_paths(child))
            for number, action in enumerate(actions, start=1):
                with sites.place(child, number) as place:
                    place.hold("", child.leeway)
                    round = Round(number=0, kind="task", start=place.begin()[0])
                    if task.worktree:
                        self.act(action, place.workspace.folder, place.workspace.env)
                    else:
                        self.call(place, action)
                    with place.stored(round, "") as stored:
                        results.append(Proving(session, child, place, stored.commit).result())
        return results

    @contextlib.contextmanager
    def shared(self, *keys, **options):
        """A run in place, and each child's place in it."""
        run, folder = self.new(), self.machine.work
        with contextlib.closing(Watch(History(run), [folder])) as watch:
            yield (
                run,
                *(SharedFolder(watch, key, folder, Workspace(folder), Fence(), **options) for key in keys),
            )

    def call(self, place, action, paths=None, **fields):
        """One tool call. Gives its refusal, if any."""
        paths = paths and tuple(str(place.workspace.folder / name) for name in paths)
        refusal = place.before_write(
            Write("call", paths, action if isinstance(action, str) and not paths else "", **fields)
        )
        if not refusal:
            time.sleep(0.01)  # the file system's clock ticks slowly
            self.act(action, place.workspace.folder)
            place.after_write("call")
        return refusal

    def finish(self, run, place, orders="Do it"):
        life = Life(run, "1")
        round = life.begin("task", answer=Answer(status="ok", text="Done."))
        with place.stored(round, orders) as work:
            life.add(round, work=work)
        return work

    def in_place(self, *actions, orders="Do it", **options):
        with self.shared("1", **options) as (run, place):
            for action in actions:
                self.call(place, action)
            return run, self.finish(run, place, orders)
