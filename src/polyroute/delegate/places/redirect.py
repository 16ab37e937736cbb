"""Makes a Python environment import the worktree's code where it would import the user's.

This text runs in the project's own interpreter as that starts, with a call of `redirect` appended. A path
that merely came first would not do: a module that the child has deleted would be found in the user's tree.
"""

from __future__ import annotations

import os
import sys


def redirect(root: str, tree: str, ignored: list[str]) -> None:
    """The `ignored` folders of `root` have no twin in `tree`, but for setuptools's trees of links."""

    def is_within(path: str, folder: str) -> bool:
        return os.path.normcase(path + os.sep).startswith(os.path.normcase(folder + os.sep))

    def twin(value: object) -> object:
        if isinstance(value, list):
            return [twin(each) for each in value]
        if not (isinstance(value, str) and os.path.isabs(value)):
            return value
        real = os.path.realpath(value)
        stays = "__editable__" not in real and any(is_within(real, folder) for folder in [tree, *ignored])
        return tree + real[len(root) :] if is_within(real, root) and not stays else value

    sys.path[:] = [str(twin(path)) for path in sys.path]
    for finder in sys.meta_path:  # an editable install's own keeps a table from modules to paths
        module = sys.modules.get(getattr(finder, "__module__", ""))
        if module and "editable" in module.__name__:
            for holder in (module, finder):
                tables = [each for name, each in vars(holder).items() if not name.startswith("__")]
                for table in (each for each in tables if isinstance(each, dict)):
                    table.update({key: twin(value) for key, value in table.items()})
    if __name__ == "sitecustomize":
        _run_the_hidden_one()


def _run_the_hidden_one() -> None:
    """The environment may have a `sitecustomize` of its own."""
    own = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own
