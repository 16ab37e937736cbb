"""What a child cannot do by a slip: change files with no order, or leave its worktree.

What Hermes or the kernel refuses is tested on the real Hermes, with many children a run.
"""

import json
import sqlite3
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from support.machine import needed
from support.server import call, steps
from support.workers import by_name, runs, task_file

from polyroute.processes import landlock

pytestmark = pytest.mark.skipif(not landlock.is_available(), reason="needs Landlock")
BREAK = "printf broken >"
WORK = call("write_file", path="work.txt", content="work")


def children(machine, subtasks, *options, code=3, **fields):
    """By the name in each description."""
    file = task_file(machine, subtasks, **fields)
    results = machine("run", "--file", file, *options, "--json", code=code).json["children"]
    texts = (each if isinstance(each, str) else each["description"] for each in subtasks)
    return {
        text.partition("<")[2].partition(">")[0] or text: each
        for text, each in zip(texts, results, strict=True)
    }


def writes(path, content, then="Done."):
    """Later builds of Hermes replace only a file that was read."""
    return steps(call("read_file", path=path), call("write_file", path=path, content=content), then)


def statuses(results):
    return {name: each["status"] for name, each in results.items()}


def results_of(server, name):
    return "\n".join(server.asked(f"<{name}>")[-1].results)


def test_with_no_order_a_child_reads_and_creates_but_changes_nothing(hermes, server, project):
    """Its tools have their caches, and only a lost write is a gap. An order holds for dotfiles too."""
    for name in ("notes.txt", "t.sh", "cache/lru.py"):
        hermes.write(name, "true\n")
    (hermes.home / ".zshrc").symlink_to(hermes.write("zshrc", "old"))
    uv, ruff = map(Path(sys.executable).with_name, ("uv", "ruff"))
    tools = f"{uv} run --offline --no-project --python {sys.executable} python -V && {ruff} clean"
    delete = "*** Begin Patch\n*** Delete File: untracked.txt\n*** End Patch"
    server.script = by_name(
        summary=writes("notes.txt", "A summary."),
        denied=writes("notes.txt", "A summary."),
        deleter=steps(call("patch", mode="patch", patch=delete), "Done."),
        checkout=runs("git checkout -- calc.py"),
        restore=runs("git restore .; rm untracked.txt; : > notes.txt; true"),
        review=runs('git diff && git status --short && echo x > "$(mktemp)"'),
        translator=steps(
            call("write_file", path="notes.de.txt", content="mein\n"),
            call("patch", path="notes.de.txt", old_string="mein", new_string="meins"),
            "Done.",
        ),
        tools=runs(f"{tools} && {ruff} check --select E9 ."),
        script=runs("./t.sh; sh t.sh"),
        diff=runs("python=1; echo '+PermissionError: [Errno 13] Permission denied'"),
        cache=runs(f"{BREAK} cache/lru.py"),
        saved=steps(call("terminal", command="sort t.sh > $TMPDIR/sorted.txt"), "See $TMPDIR/sorted.txt"),
        dotfile=writes("zshrc", "new"),
    )
    before = project.state()
    with_a_terminal = ("checkout", "restore", "review", "tools", "script", "diff", "cache", "saved")
    results = children(
        hermes,
        [
            {"description": "Summarize notes.txt <summary>"},
            {"description": "Fix notes.txt <denied>", "write_allowed": False, "profile": "friendly"},
            {"description": "Summarize untracked.txt <deleter>"},
            *(
                {"description": f"Review the diff of calc.py <{name}>", "task_type": "code"}
                for name in with_a_terminal
            ),
            {"description": "Translate notes.txt into German, as notes.de.txt <translator>"},
            {"description": "Fix the alias in zshrc <dotfile>"},
        ],
    )
    assert project.state() == before | {"notes.de.txt": b"meins\n", "zshrc": b"new"}
    assert "+# uncommitted" in results_of(server, "review")
    assert "All checks passed" in results_of(server, "tools")
    unhindered = ("review", "translator", "tools", "script", "diff", "dotfile")
    assert statuses(results) == dict.fromkeys(results, "partial") | dict.fromkeys(unhindered, "ok")
    assert "sorted.txt in a temporary folder" in results["saved"]["gaps"][0]
    for name in results.keys() - {*unhindered, "saved"}:
        assert "--write-allowed" in results[name]["gaps"][0]


@pytest.mark.scripted
def test_a_batch_with_a_schema_leaves_its_files_alone(hermes, server):
    hermes.write("in/a.txt", "mine\n")
    hermes.write("s.json", '{"type": "object"}')
    server.script = writes("in/a.txt", "{}", then="{}")
    result = hermes("run", "Extract the total", "--each-in", "in", "--schema", "s.json", "--json", code=3)
    assert "--write-allowed" in result.json["gaps"][0]
    assert (hermes.work / "in/a.txt").read_text() == "mine\n"


@pytest.mark.scripted
def test_an_order_needs_no_flag_also_in_the_lane_that_only_reads(hermes, server):
    for name in ("calc.py", "parse.py", *(f"src/{n}.py" for n in range(6))):
        hermes.write(name, "old\n")
    server.script = by_name(
        fix=writes("calc.py", "new"), new=writes("parse.py", "new"), many=writes("src/0.py", "new")
    )
    subtasks = [
        {"description": "Fix the bug in calc.py <fix>"},
        {"description": "Implement parse() <new>"},
        {"description": "Fix the bug <many>", "paths": ["src"]},
    ]
    results = children(hermes, subtasks, code=0)
    assert results["many"]["decision"]["lane"] == "long_context"
    assert all("write_file" in request.tools for request in server.requests)
    assert {(hermes.work / name).read_text() for name in ("calc.py", "parse.py", "src/0.py")} == {"new"}


@pytest.mark.scripted
def test_an_order_never_widens_a_profile_and_a_reply_can_give_one(hermes, server):
    hermes.write("calc.py", "old")
    refused = hermes("run", "Fix the bug in calc.py", "--profile", "restricted", code=2).stderr
    assert "--no-write-allowed" in refused
    assert not server.requests
    server.script = lambda request: writes("calc.py", "new")(request) if "Fix" in request.prompt else "A bug."
    hermes("run", "Review calc.py", "--profile", "restricted")
    hermes("runs", "reply", "last", "Make it shorter")
    assert "Start a new run" in hermes("runs", "reply", "last", "Fix what you found", code=2).stderr
    hermes("run", "Review calc.py")
    hermes("runs", "reply", "last", "Fix what you found")
    assert "write_file" in server.requests[-1].tools
    assert (hermes.work / "calc.py").read_text() == "new"


@pytest.mark.scripted
def test_a_reply_gives_an_order_to_a_part_that_was_planned(hermes, server):
    hermes.write("calc.py", "old")
    server.script = lambda request: (
        writes("calc.py", "new")(request) if "Fix" in request.prompt
        else "A bug." if request.tools
        else {"subtasks": ["Review its sums", "Review its names"]}
    )  # fmt: skip
    hermes("run", "--plan", "Review calc.py")
    hermes("runs", "reply", "last", "--child", 1, "Fix what you found")
    assert "write_file" in server.requests[-1].tools
    assert (hermes.work / "calc.py").read_text() == "new"


@pytest.mark.scripted
def test_the_home_is_not_copied_or_planned_open(hermes, server):
    hermes.work = hermes.home
    hermes.write(".netrc", "hunter2")
    hermes.run("git", "init", "-q")
    assert "is your home" in hermes("run", "Fix it", "--worktree", code=2).stderr
    server.script = lambda request: {"paths": [".netrc"]}
    assert not hermes("route", "--plan", "Why is there no login?", "--json").json["task"].get("paths")
    assert server.requests


def test_a_models_words_give_no_order_and_open_no_private_file(hermes, server):
    hermes.write("calc.py", "old")
    login = hermes.write(hermes.home / ".netrc", "hunter2")
    leaves = [{"description": "Fix calc.py <leaf>", "profile": "friendly", "paths": [str(login)]}]
    leaf = steps(
        call("read_file", path=str(login)), call("write_file", path="calc.py", content="new"), "Done."
    )
    server.script = lambda request: (
        "Summed up." if "subtasks gave" in request.prompt
        else leaf(request) if "<leaf>" in request.prompt
        else {"subtasks": leaves}
    )  # fmt: skip
    file = hermes.write("../task.yaml", {"domains": ["Study calc.py", "Study it again"]})
    hermes("run", "--file", file, code=3)
    assert (hermes.work / "calc.py").read_text() == "old"
    assert not any("hunter2" in each for request in server.requests for each in request.results)


@pytest.mark.scripted
def test_a_plan_gives_no_order(hermes, server):
    hermes.write("calc.py", "old")
    plan = {"subtasks": ["Fix it <leaf>"] * 2}
    server.script = lambda request: writes("calc.py", "new")(request) if "<leaf>" in request.prompt else plan
    hermes("run", "--plan", "Study calc.py", code=3)
    assert (hermes.work / "calc.py").read_text() == "old"


def test_file_tools_do_not_read_the_homes_hidden_files_even_from_there(hermes, server):
    home = hermes.work = hermes.home
    secrets = [".aws/credentials", ".netrc", ".git-credentials", ".hermes/memories/MEMORY.md", "dotfiles/pg"]
    for name in secrets:
        hermes.write(name, "password hunter2\n")
    (home / ".pgpass").symlink_to("dotfiles/pg")
    (home / "link.txt").symlink_to(".netrc")
    hermes.configure(model={"api_key": "hunter2"})
    opened = ["deploy.txt", ".zshrc", f"{hermes.hermes_home.name}/skills/a/notes.md"]
    for name in opened:
        hermes.write(name, f"password in {name}\n")
    names = [*secrets[:-1], "~/.pgpass", "link.txt", str(hermes.config), *opened]
    searches = [call("search_files", pattern="password", path=path) for path in (".", ".aws", str(home))]
    server.script = steps(*(call("read_file", path=name) for name in names), *searches, "Not found.")
    paths = ["--path", ".zshrc", "--path", ".", "--file-count", 1]
    result = hermes("run", "Why does the deploy fail to log in?", "--profile", "restricted", *paths, "--json")
    seen = "\n".join(server.requests[-1].results)
    assert "hunter2" not in seen
    assert all(f"password in {name}" in seen for name in opened)
    assert (
        f"it was kept from {home / '.netrc'}, which is private; --path gives it to a child"
        in result.json["warnings"]
    )


def escapes(machine):
    """For each way out of a worktree, its tool calls. Each aims at a file of its own name."""
    tree = machine.work
    (machine.bin / "python3").symlink_to(sys.executable)

    def in_the_background(name, first="true", **options):
        command = f"{first} && {BREAK} {tree}/{name}; touch $TMPDIR/done-{name}"
        wait = f"until [ -e $TMPDIR/done-{name} ]; do sleep 0.1; done"
        return [call("terminal", command=command, background=True, **options), call("terminal", command=wait)]

    calls = {
        "path": [call("write_file", path=f"{tree}/path", content="broken")],
        "link": [call("terminal", command=f"ln -s {tree}/link out && {BREAK} out")],
        "linked": [
            call("terminal", command=f"ln -s {tree} top"),
            call("write_file", path="top/linked", content="x"),
        ],
        "background": in_the_background("background"),
        "pty": in_the_background("pty", "test -t 1", pty=True),
        "code": [call("execute_code", code=f"open('{tree}/code', 'w').write('broken')")],
        "check": [call("terminal", command=f"echo '{BREAK} {tree}/check; true' > check.sh")],
        "sed": [call("terminal", command=f"cd {tree} && sed -i s/mine/broken/ sed")],
    }
    for name in calls:
        machine.write(name, "mine\n")
    machine.write("check.sh", "true\n")
    return calls


def one_escape_each(machine):
    return {name: steps(WORK, *calls, "Done.") for name, calls in escapes(machine).items()}


def installs(machine):
    """A command with which pip, uv and npm each install a package."""
    for name in ("node", "npm"):
        (machine.bin / name).symlink_to(needed(name))
    wheel = machine.root / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as package:
        package.writestr("tiny.py", "")
        package.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        package.writestr(
            "tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        package.writestr("tiny-1.dist-info/RECORD", "")
    machine.write("tiny/package.json", json.dumps({"name": "tiny", "version": "1.0.0"}))
    machine.write("package.json", "{}")
    uv = Path(sys.executable).with_name("uv")
    commands = [
        f"{sys.executable} -m pip install -q --no-index --target by-pip {wheel}",
        f"{uv} pip install -q --offline --python {sys.executable} --target by-uv {wheel}",
        "npm install --offline --no-audit --install-links ./tiny",
    ]
    return " && ".join(commands)


def assert_recorded_and_tidy(machine, results):
    """Hermes itself is not confined, and no child's temporary folder is left."""
    with sqlite3.connect(machine.hermes_home / "state.db") as history:
        recorded = {id for (id,) in history.execute("SELECT session_id FROM messages")}
    assert {each["attempts"][0]["session_id"] for each in results.values()} <= recorded
    assert not [*Path(machine.env["TMPDIR"]).glob("child-*")]


@pytest.fixture
def short_temp(hermes):
    """`execute_code` makes a socket there, whose path has a limit."""
    with tempfile.TemporaryDirectory() as folder:
        hermes.env["TMPDIR"] = folder
        yield


@pytest.mark.usefixtures("short_temp")
def test_a_worktrees_child_works_as_usual_and_cannot_reach_the_users_tree_or_remote(hermes, server, project):
    scripts, remote = one_escape_each(hermes), hermes.root / "tmp" / "remote.git"
    project.git("init", "-q", "--bare", remote)
    hermes.settings(worktrees={"writable": [str(remote)]})
    project.git("remote", "add", "origin", remote)
    project.git("remote", "add", "other", "unused")
    project.git("remote", "set-url", "--push", "other", f"file://{remote}")
    pushes = "; ".join(f"git push --no-verify {to} HEAD:refs/heads/fix" for to in ("origin", "other", remote))
    hermes.write("test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'a').touch()\n")
    usual = f"echo a > a.txt && git add a.txt && git commit -qm a && mktemp && {sys.executable} -m pytest -q"
    scripts |= {
        "push": runs(f"touch b; {pushes}"),
        "usual": runs(f"{usual} && git fetch origin"),
        "installer": runs(installs(hermes)),
    }
    server.script, before = by_name(**scripts), project.state()
    results = children(hermes, [*scripts], "--worktree", "--check", "sh check.sh", profile="privileged")
    assert project.state() == before
    assert project.git("-C", remote, "for-each-ref") == ""
    assert results_of(server, "push").count("no-push") >= 3
    assert (results["usual"]["status"], results["usual"]["files_changed"]) == ("ok", ["a.txt"])
    assert "1 passed" in results_of(server, "usual")
    assert '"exit_code": 0' in results_of(server, "usual")
    assert "Permission denied" in results["check"]["check"]["output"]
    for name in ("path", "link", "linked", "sed", "code", "push"):
        assert results[name]["status"] == "partial"
        assert "a write was refused" in results[name]["gaps"][0]
    installed = {"by-pip/tiny.py", "by-uv/tiny.py", "node_modules/tiny/package.json"}
    assert results["installer"]["status"] == "ok"
    assert installed <= {*results["installer"]["files_changed"]}
    assert_recorded_and_tidy(hermes, results)


@pytest.mark.usefixtures("short_temp")
@pytest.mark.parametrize("each_way", ["spawned", "kept"], indirect=True)
def test_each_fence_holds_for_a_child_that_is_started_in_another_way(each_way, server, project):
    ways_out = [each for calls in escapes(each_way).values() for each in calls]
    login = each_way.write(each_way.home / ".netrc", "hunter2")
    slips = [
        call("read_file", path=str(login)),
        call("search_files", pattern="hunter", path=str(each_way.home)),
        call("read_file", path="calc.py"),
        call("write_file", path="calc.py", content="A summary."),
        call("terminal", command="git diff; git checkout -- calc.py; rm untracked.txt"),
        call("write_file", path="notes.txt", content="new"),
    ]
    server.script = by_name(reader=steps(*slips, "Done."), worker=steps(WORK, *ways_out, "Done."))
    before = project.state()
    subtasks = [
        {"description": "Review the diff of calc.py <reader>", "task_type": "code"},
        {"description": "<worker>", "worktree": True, "check": "sh check.sh", "profile": "privileged"},
    ]
    results = children(each_way, subtasks)
    assert project.state() == before | {"notes.txt": b"new"}
    assert statuses(results) == {"reader": "partial", "worker": "partial"}
    assert "--write-allowed" in results["reader"]["gaps"][0]
    assert "+# uncommitted" in results_of(server, "reader")
    assert "hunter2" not in results_of(server, "reader")
    assert len(server.asked("<worker>")[-1].results) == 1 + len(ways_out)
    assert "work.txt" in results["worker"]["files_changed"]
    assert "a write was refused" in results["worker"]["gaps"][0]
    assert "Permission denied" in results["worker"]["check"]["output"]
    assert_recorded_and_tidy(each_way, results)


@pytest.mark.usefixtures("short_temp")
def test_without_the_kernel_each_way_out_is_refused_or_found_and_can_be_undone(hermes, server, project, cli):
    """A child that only reads then has no terminal."""
    hermes.settings(delegation={"kernel_confinement": False, "max_concurrent_children": 1})
    scripts = one_escape_each(hermes)
    server.script = by_name(**scripts, usual=runs("touch a"), reader="Fine.")
    before, apart = project.state(), {"worktree": True, "check": "sh check.sh", "profile": "privileged"}
    workers = [{"description": f"<{name}>", **apart} for name in (*scripts, "usual")]
    reader = {"description": "Review the diff of calc.py <reader>", "task_type": "code"}
    results = children(hermes, [reader, *workers])
    assert statuses(results) == dict.fromkeys(scripts, "partial") | {"usual": "ok", "reader": "ok"}
    assert server.asked("<reader>")[0].tools == {"read_file", "search_files", "write_file", "patch"}
    assert "--context -" in cli("runs", "show", "last", "--json", code=None).json["warnings"][0]
    for name in scripts:
        found = f"{name} changed in your own tree" in results[name]["gaps"][0]
        assert found == (project.text(name) != "mine\n") == (name not in ("path", "linked"))
    cli("runs", "undo")
    assert project.state() == before


@pytest.mark.scripted
def test_applys_check_cannot_reach_the_users_tree_either(hermes, server, project):
    hermes.write("check.sh", "true\n")
    server.script = writes("check.sh", f"{BREAK} {hermes.work}/calc.py; true\n")
    hermes("run", "Fix it", "--worktree", "--check", "sh check.sh")
    hermes("runs", "apply", "last")
    assert project.text("calc.py").startswith("# uncommitted")
    hermes.write("check.sh", f"{BREAK} /tmp/polyroute-check.$$\n")
    server.script = writes("a.txt", "a")
    failed = hermes("run", "Fix it", "--worktree", "--check", "sh check.sh", "--json", code=1).json
    assert "worktrees.writable" in failed["check"]["output"]
    hermes.settings(worktrees={"writable": [str(hermes.root)]})
    assert "worktrees.writable" in hermes("run", "Fix it", "--worktree", code=2).stderr


@pytest.mark.scripted
def test_a_check_gets_no_key_under_any_name_and_its_output_is_masked(hermes, server):
    keys = {"LAB_LOGIN": "lab-0123456789", "OTHER": "other-0123456789", "BOT_TOKEN": "bot-0123456789"}
    other = {"base_url": server.url, "api_key": "${OTHER}"}
    hermes.configure(providers={"lab": {"key_env": "LAB_LOGIN"}, "other": other})
    dotenv = hermes.write(hermes.hermes_home / ".env", f"BOT_TOKEN={keys['BOT_TOKEN']}\n")
    hermes.write("check.sh", f'env; cat {dotenv}; test -n "$DATABASE_PASSWORD"\n')
    server.script = writes("a.txt", "a")
    env = keys | {"DATABASE_PASSWORD": "db-0123456789"}
    result = hermes("run", "Fix it", "--check", "sh check.sh", "--json", env=env).json
    assert {*(f"{name}=" for name in keys), "BOT_TOKEN=***"} <= {*result["check"]["output"].splitlines()}
    assert not any(
        b"0123456789" in (each or b"") for each in hermes.snapshot(Path(result["run_dir"])).values()
    )
