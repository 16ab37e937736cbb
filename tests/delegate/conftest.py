import sys

import pytest
from support.changed import Changed

CHECK = f"{sys.executable} check.py"
PROJECT = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "limits.py": "LOW = 1\n",
    "sizes.py": "HIGH = 9\n",
    "check.py": "import calc, limits, sizes\nassert calc.add(1, 2) == 3, 'ADD IS BROKEN'\n"
    "assert limits.LOW < sizes.HIGH, 'LOW IS NOT LOWER'\nopen('check.log', 'w').close()\n",
    "notes/old name.txt": "".join(f"line {n}\n" for n in range(30)),
    "gone.txt": "bye\n",
    ".gitignore": ".venv/\nout/\n",
}


class Project:
    """The scratch machine's working folder as a git repository, with uncommitted work of every kind."""

    check = CHECK

    def __init__(self, machine):
        self.machine = machine
        machine.write(machine.home / ".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
        for name, content in PROJECT.items():
            machine.write(name, content)
        for command in ("init -q", "add .", "commit -qm first", "branch side"):
            self.git(*command.split())
        machine.write("gone.txt", "stashed\n")
        self.git("stash", "-q")
        machine.write("staged.txt", "staged\n")
        self.git("add", "staged.txt")
        machine.write("calc.py", "# uncommitted\n" + PROJECT["calc.py"])
        machine.write("untracked.txt", "untracked\n")
        machine.write(".venv/ignored.txt", "ignored\n")

    def git(self, *arguments):
        return self.machine.run("git", *arguments).stdout

    def state(self):
        """Every file of the tree and of the repository: its index, refs, stash and worktrees too."""
        return self.machine.snapshot(self.machine.work)

    def text(self, name):
        return (self.machine.work / name).read_text()


@pytest.fixture
def project(machine):
    return Project(machine)


@pytest.fixture
def changed(machine, monkeypatch):
    monkeypatch.setattr("os.environ", machine.env)
    return Changed(machine)
