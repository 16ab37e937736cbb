"""polyroute as it is installed: from a wheel, an sdist, a git URL, or in editable mode."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import briefs
from support.machine import CHECKOUT, POLYROUTE

pytestmark = pytest.mark.slow


def install(machine, way):
    """Into a new environment that borrows the dependencies, and not polyroute, from the tests' own."""
    source, venv = machine.root / "source", machine.root / "a venv"
    skipped = shutil.ignore_patterns(".*", "tests")
    shutil.copytree(CHECKOUT, source, symlinks=True, ignore=skipped)
    machine.write(source / "skills" / "polybrain" / "scripts" / "__pycache__" / "stale.pyc", "x")
    machine.run(sys.executable, "-m", "venv", "--without-pip", venv)
    machine.write(next(venv.glob("lib/*/site-packages")) / "borrowed.pth", sysconfig.get_path("purelib"))
    wanted = ["--editable", source]
    if way in ("wheel", "sdist"):
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", way], cwd=source, check=True)
        wanted = list((source / "dist").iterdir())
    elif way == "git":
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
            machine.run(*git, *command)
        wanted = [f"git+file://{source}"]
    options = ["--python", venv, "--no-deps", "--no-build-isolation", "--no-index"]
    machine.run(POLYROUTE.with_name("uv"), "pip", "install", *options, *wanted)
    if way != "editable":
        shutil.rmtree(source)
    machine.command = [venv / "bin" / "polyroute"]


@pytest.mark.parametrize("way", ["wheel", "sdist", "git", "editable"])
def test_setup_installs_both_bundles_and_nothing_else(machine, way):
    install(machine, way)
    machine("setup", "--runtime", "hermes")
    skills = machine.snapshot(machine.hermes_home / "skills")
    shipped = machine.snapshot(CHECKOUT / "skills")
    assert {path.removeprefix("research/"): content for path, content in skills.items() if content} == {
        path: content for path, content in shipped.items() if content and not path.endswith(".pyc")
    }
    assert not any(path.endswith(("__init__.py", ".pyc", "__pycache__")) for path in skills)
    assert str(machine.command[0]) in machine.config.read_text()


def test_an_editable_install_without_symlinks_gets_a_hint(machine):
    install(machine, "editable")
    link = machine.root / "source" / "src" / "polyroute" / "_bundles"
    link.unlink()
    link.write_text("../../skills")
    assert "core.symlinks=true" in machine("setup", "--runtime", "hermes", code=2).stderr


def test_the_skills_script_needs_no_polyroute_on_path_and_no_settings_file(hermes, server):
    install(hermes, "wheel")
    for _ in range(2):
        hermes.with_search(server)("setup", "--runtime", "hermes")
    server.page("/a", briefs.BIKES)
    server.script = briefs.crew(
        {"t1": [briefs.claim("Revenue was $4.2 million.", "http://news.example/a")]}, reads=True
    )
    # Loopback addresses need a setting, so the page server acts as the proxy for a public-looking name.
    env = {"HTTP_PROXY": server.url, "http_proxy": server.url}
    python = [os.path.realpath(sys.executable), "-I", "-S"]
    scripts = hermes.hermes_home / "skills" / "research" / "polybrain" / "scripts"
    brief = hermes.run(*python, scripts / "orchestrate.py", stdin="an objective\n", env=env).stdout
    assert brief.startswith(
        "Revenue was $4.2 million [1].\n\n## Sources\n\n1. [Bike sales](http://news.example/a)"
    )
    written = {path.name for path in hermes.hermes_home.glob("plans/polybrain/*/*")}
    assert {"orchestrator.json", "task_t1.md", "synthesis.md", "verification.md", "report.html"} <= written
    assert not hermes.settings_file.exists()
    assert (
        "prompt:"
        in hermes.run(*python, scripts / "orchestrate_debug.py", "an objective", "--plan-only").stderr
    )
    assert "valid" in hermes.run(*python, scripts / "validate_config.py").stdout
    keyboard, terminal = os.openpty()
    asking = hermes.start(*python, scripts / "orchestrate.py", stdin=terminal, env=env)
    os.write(keyboard, b"a typed objective\n")
    assert "Objective: " in "".join(asking.communicate())
    assert server.asked("a typed objective")
    assert not list(Path(scripts).glob("__pycache__"))
