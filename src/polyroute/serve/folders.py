"""A process has one working folder, and the MCP server's calls may each name their own."""

import contextlib
import os
import threading
from collections.abc import Iterator

from polyroute.errors import PolyrouteError


class WorkingFolder:
    """Calls in one folder go side by side. One in another waits for them."""

    def __init__(self) -> None:
        self._change = threading.Condition()
        self._first = self._present = ""
        self._calls = 0

    @contextlib.contextmanager
    def entered(self, name: str) -> Iterator[None]:
        """With no `name`, it is the folder in which the server was started."""
        with self._change:
            self._first = self._first or os.getcwd()
            folder = os.path.join(self._first, os.path.expanduser(name))
            self._change.wait_for(lambda: not self._calls or folder == self._present)
            try:
                os.chdir(folder)
            except OSError as error:
                raise PolyrouteError(
                    f"cwd {folder}: {error.strerror}", hint="Name a folder that exists."
                ) from None
            self._present, self._calls = folder, self._calls + 1
        try:
            yield
        finally:
            with self._change:
                self._calls -= 1
                self._change.notify_all()
