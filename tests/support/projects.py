"""Small real projects with a planted bug, as their developers have them: in git, and installed."""

import json
import sys
import sysconfig
from pathlib import Path

from support.machine import needed

UV = Path(sys.executable).with_name("uv")
FIX = "sed -i 's/a - b/a + b/' $(git ls-files '*adding.*')"
_BACKENDS = {
    "setuptools": ("setuptools", "setuptools.build_meta", ""),
    "hatchling": ("hatchling", "hatchling.build", ""),
    "exact": ("hatchling", "hatchling.build", "[tool.hatch.build]\ndev-mode-exact = true\n"),
    "uv": ("uv_build", "uv_build", ""),
}
_TESTS = """from calc import add


def test_zero():
    assert add(1, 0) == 1


def test_add():
    assert add(1, 2) == 3
"""
PLAIN_CHECK = f"{sys.executable} -S run.py"
_RUNNER = """import os, sys
sys.path.insert(0, "src")
found = {}
for file in os.listdir("tests"):
    exec(open(f"tests/{file}").read(), found)
print(len([test() for name, test in found.items() if name.startswith("test_")]), "passed")
"""


def commit(machine, files):
    machine.write(machine.home / ".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
    for name, content in files.items():
        machine.write(name, content)
    for command in ("init -q", "add .", "commit -qm first"):
        machine.run("git", *command.split())


def plain_package(machine):
    """Like `python_package`, but not installed. `PLAIN_CHECK` runs its tests in a twentieth of the time."""
    files = {
        "src/calc/__init__.py": "from .adding import add\n",
        "src/calc/adding.py": "def add(a, b):\n    return a - b\n",
        "tests/test_calc.py": _TESTS,
        "run.py": _RUNNER,
    }
    commit(machine, files)


def python_package(machine, backend="hatchling", source="src/", venv=".venv", options=()):
    """Installed editable, with no network: its environment sees the tests' own packages too."""
    needs, module, more = _BACKENDS[backend]
    system = f'[build-system]\nrequires = ["{needs}"]\nbuild-backend = "{module}"\n'
    project = f'[project]\nname = "calc"\nversion = "1"\n{more}'
    commit(
        machine,
        {
            "pyproject.toml": system + project,
            f"{source}calc/__init__.py": "from . import _version\nfrom .adding import add\n",
            f"{source}calc/adding.py": "def add(a, b):\n    return a - b\n",
            f"{source}calc/_version.py": "",
            "tests/test_calc.py": _TESTS,
            ".gitignore": "_version.py\n*.egg-info\nbuild/\nuv.lock\n",
        },
    )
    venv = machine.work / venv
    machine.run(UV, "venv", "-q", "--python", sys.executable, venv)
    machine.write(next(venv.glob("lib/*/site-packages")) / "0tools.pth", sysconfig.get_path("purelib"))
    pytest = "import sys, pytest\nsys.exit(pytest.main(['-p', 'no:cacheprovider', *sys.argv[1:]]))\n"
    machine.write(venv / "bin" / "pytest", f"#!{venv}/bin/python\n{pytest}").chmod(0o755)
    machine.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    isolation = [] if backend == "uv" else ["--no-build-isolation"]
    machine.run(UV, "pip", "install", "-q", "--offline", "--python", venv, *isolation, *options, "-e", ".")
    (machine.bin / "uv").symlink_to(UV)


def npm_workspace(machine):
    for name in ("node", "npm"):
        (machine.bin / name).symlink_to(needed(name))
    top = {"name": "top", "workspaces": ["packages/*"], "scripts": {"test": "node packages/app/verify.js"}}
    commit(
        machine,
        {
            "package.json": json.dumps(top),
            "packages/calc/package.json": '{"name": "@own/calc", "version": "1.0.0", "main": "adding.js"}',
            "packages/calc/adding.js": "exports.add = (a, b) => a - b;\n",
            "packages/app/package.json": '{"name": "app", "dependencies": {"@own/calc": "1.0.0"}}',
            "packages/app/verify.js": "require('same')(require('@own/calc').add(1, 2), 3);\n",
            ".gitignore": "node_modules/\npackage-lock.json\n",
        },
    )
    machine.env["npm_config_update_notifier"] = "false"
    machine.run("npm", "install", "--offline", "--no-audit", "--silent")
    machine.write("node_modules/same/index.js", "module.exports = require('assert').equal;\n")
