"""The command line as a later call of a session's worker: Hermes was loaded by an earlier run, elsewhere."""

import contextlib
import tempfile
import threading
from pathlib import Path

from polyroute.cli import main
from polyroute.machine import Machine
from polyroute.runs.kept import keeping
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher

with keeping():
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        Session(Machine.load(), Run(Path(folder)), Watcher(), threading.Event()) as session,
    ):
        session.runner("hermes").inventory()
    main()
