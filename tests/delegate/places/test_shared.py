"""What a child changed in the user's own folder."""

import time

import pytest

from polyroute.delegate.places.shared import SharedFolder
from polyroute.runtimes.jobs import ToolUse


@pytest.fixture
def changed(machine, project, monkeypatch):
    monkeypatch.setattr("os.environ", machine.env)
    machine.write("query_cache/x.py", "1")

    def changed(command, **options):
        place = SharedFolder(machine.work, machine.work, **options)
        with place.working([ToolUse("terminal", command=command)]):
            time.sleep(0.02)  # the file system's clock lags behind by a tick
            machine.run("sh", "-c", command)
        return list(place.files_changed)

    return changed


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("touch calc.py; echo 'LOW = 1' > limits.py", []),
        ("echo 2 > query_cache/x.py; chmod +x sizes.py", ["query_cache/x.py", "sizes.py"]),
        ("mkdir __pycache__; touch __pycache__/a.pyc .venv/b check.log", []),
        ("mv untracked.txt moved.txt", ["moved.txt", "untracked.txt"]),
    ],
)
def test_under_a_check_only_other_contents_are_a_change(changed, command, files):
    assert changed(command, exact=True, leftovers=["check.log"]) == files


def test_beside_siblings_a_child_is_credited_with_what_its_commands_name(changed):
    assert changed("rm gone.txt; touch *.py calc.py") == ["calc.py", "gone.txt"]
    assert "sizes.py" in changed("touch *.py", alone=True)
