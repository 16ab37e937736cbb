"""Makes each checkout of a repository ready to run the project."""

import os
import re
import shlex
from functools import partial
from pathlib import Path

from polyroute.delegate import checks
from polyroute.delegate.checks import Command, Leeway, Workspace
from polyroute.delegate.places import lending
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.tree.scan import environment_of, is_within
from polyroute.delegate.tree.versions import name_in
from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.runs.session import Session


class SetupFailure(PolyrouteError):
    pass


class Workshop:
    def __init__(self, session: Session, repository: Repository) -> None:
        self._session, self.repository = session, repository
        self._writable = repository.writable(session.settings.worktrees.writable)
        self.has_setup = bool(session.settings.worktrees.setup)
        self.loans = lending.Loans(repository.root, repository.ignored())

    def furnish(self, checkout: Checkout, folder: Path, leeway: Leeway) -> Workspace:
        """`folder` is the working folder in the user's tree."""
        root, tree = self.repository.root, checkout.root
        checkout.note_lent(self.loans.lend(tree, checkout.holder))
        for name in self.repository.submodules:
            lending.fill_submodule(root / name, tree / name)
        env = self.loans.variables(checks.variables(folder), tree, checkout.holder)
        apart = (str(tree), *self._writable)
        space = Workspace(checkout.folder_for(folder), apart, env, partial(self.portable, folder=folder))
        if setup := self._session.settings.worktrees.setup:
            self._set_up(setup, checkout, Workspace(tree, apart, env), leeway)
        return space

    def _set_up(self, text: str, checkout: Checkout, space: Workspace, leeway: Leeway) -> None:
        """What it makes counts as lent, and what it changes is put back: neither is a child's work."""
        before, ignored = checkout.tree(())[0], checkout.untracked("--ignored")
        shell = ("cmd", "/c") if os.name == "nt" else ("sh", "-c")
        result = checks.run(Command(text, (*shell, text)), self._session, space, leeway)
        if not result.passed:
            raise SetupFailure(
                f"the setting worktrees.setup, `{text}`, failed: {one_line(result.output[-400:], 400)}",
                hint="Mend that command. It runs at the top of each new worktree, and may write only there.",
            )
        differences = self.repository.differences(before, checkout.tree(())[0])
        if changed := [f":(literal){each.old}" for each in differences if each.old]:
            checkout.git("restore", f"--source={before}", "--worktree", "--", *changed)
        made = {*checkout.untracked("--ignored")} - {*ignored}
        made |= {each.new for each in differences if each.new and each.new != each.old}
        checkout.note_lent({*checkout.lent, *(environment_of(name) or name.rstrip("/") for name in made)})

    def portable(self, command: Command, folder: Path, *, as_told: bool = False) -> Command:
        """Its absolute paths into the user's tree become relative, unless a worktree lacks what they name.

        A child is told of an environment by the user's own path, which works in its terminal too.
        """
        root, folder, loans = self.repository.root, folder.resolve(), self.loans

        def relative(found: re.Match[str]) -> str:
            parent, last = os.path.split(found[0])
            path = Path(os.path.realpath(parent), last)
            name = name_in(root, path)
            if not name or loans.lacks(name) or (as_told and is_within(name, loans.environments)):
                return found[0]
            return os.path.join(".", os.path.relpath(path, folder)).removesuffix(f"{os.sep}.")

        in_a_script = rf"""(?<=[\s'"]){re.escape(str(root))}[^\s'";&|:]*"""
        whole = r"(?:^|(?<=[=:]))(?:[A-Z]:)?[/\\][^:;&|]*"
        words = tuple(re.sub(whole, relative, re.sub(in_a_script, relative, word)) for word in command.words)
        return command if words == command.words else Command(shlex.join(words), words)
