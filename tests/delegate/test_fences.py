"""What a child cannot do by a slip, on the real Hermes: change files with no order, or leave its worktree."""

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


def test_with_no_order_a_child_reads_and_creates_but_changes_nothing(each_way, server, project):
    each_way.write("notes.txt", "mine\n")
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
    )
    before = project.state()
    results = children(
        each_way,
        [
            {"description": "Summarize notes.txt <summary>"},
            {"description": "Fix notes.txt <denied>", "write_allowed": False, "profile": "friendly"},
            {"description": "Summarize untracked.txt <deleter>"},
            *(
                {"description": f"Review the diff of calc.py <{name}>", "task_type": "code"}
                for name in ("checkout", "restore", "review")
            ),
            {"description": "Translate notes.txt into German, as notes.de.txt <translator>"},
        ],
    )
    assert project.state() == before | {"notes.de.txt": b"meins\n"}
    assert "+# uncommitted" in results_of(server, "review")
    assert [results.pop(name)["status"] for name in ("review", "translator")] == ["ok", "ok"]
    for each in results.values():
        assert each["status"] == "partial"
        assert "--write-allowed" in each["gaps"][0]


@pytest.mark.one_way
def test_a_batch_with_a_schema_leaves_its_files_alone(each_way, server):
    each_way.write("in/a.txt", "mine\n")
    each_way.write("s.json", '{"type": "object"}')
    server.script = writes("in/a.txt", "{}", then="{}")
    result = each_way("run", "Extract the total", "--each-in", "in", "--schema", "s.json", "--json", code=3)
    assert "--write-allowed" in result.json["gaps"][0]
    assert (each_way.work / "in/a.txt").read_text() == "mine\n"


@pytest.mark.one_way
def test_an_order_needs_no_flag_also_in_the_lane_that_only_reads(each_way, server):
    for name in ("calc.py", "parse.py", *(f"src/{n}.py" for n in range(6))):
        each_way.write(name, "old\n")
    server.script = by_name(
        fix=writes("calc.py", "new"), new=writes("parse.py", "new"), many=writes("src/0.py", "new")
    )
    subtasks = [
        {"description": "Fix the bug in calc.py <fix>"},
        {"description": "Implement parse() <new>"},
        {"description": "Fix the bug <many>", "paths": ["src"]},
    ]
    results = children(each_way, subtasks, code=0)
    assert results["many"]["decision"]["lane"] == "long_context"
    assert {(each_way.work / name).read_text() for name in ("calc.py", "parse.py", "src/0.py")} == {"new"}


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
    assert (hermes.work / "calc.py").read_text() == "new"


def test_a_reply_gives_an_order_to_a_part_that_was_planned(hermes, server):
    hermes.write("calc.py", "old")
    server.script = lambda request: (
        writes("calc.py", "new")(request) if "Fix" in request.prompt
        else "A bug." if request.tools
        else {"subtasks": ["Review its sums", "Review its names"]}
    )  # fmt: skip
    hermes("run", "--plan", "Review calc.py")
    hermes("runs", "reply", "last", "--child", 1, "Fix what you found")
    assert (hermes.work / "calc.py").read_text() == "new"


def test_with_no_order_tools_have_their_caches_and_only_a_lost_write_is_a_gap(hermes, server):
    for name in ("t.sh", "cache/lru.py"):
        hermes.write(name, "true\n")
    uv, ruff = map(Path(sys.executable).with_name, ("uv", "ruff"))
    tools = f"{uv} run --offline --no-project --python {sys.executable} python -V && {ruff} clean"
    server.script = by_name(
        tools=runs(f"{tools} && {ruff} check --select E9 ."),
        script=runs("./t.sh; sh t.sh"),
        diff=runs("python=1; echo '+PermissionError: [Errno 13] Permission denied'"),
        cache=runs(f"{BREAK} cache/lru.py"),
        saved=steps(call("terminal", command="sort t.sh > $TMPDIR/sorted.txt"), "See $TMPDIR/sorted.txt"),
    )
    names = ["tools", "script", "diff", "cache", "saved"]
    results = children(hermes, [f"Study it <{name}>" for name in names], task_type="code")
    assert statuses(results) == dict.fromkeys(names[:3], "ok") | dict.fromkeys(names[3:], "partial")
    assert "All checks passed" in results_of(server, "tools")
    assert "sorted.txt in a temporary folder" in results["saved"]["gaps"][0]


def test_dotfiles_can_be_worked_on_but_the_home_is_not_copied_or_planned_open(hermes, server, project):
    (hermes.home / ".zshrc").symlink_to(hermes.write("zshrc", "old"))
    server.script = writes("zshrc", "new")
    hermes("run", "Fix the alias in zshrc")
    assert project.text("zshrc") == "new"
    hermes.work = hermes.home
    hermes.write(".netrc", "hunter2")
    project.git("init", "-q", hermes.home)
    assert "is your home" in hermes("run", "Fix it", "--worktree", code=2).stderr
    server.script = lambda request: {"paths": [".netrc"]}
    assert not hermes("route", "--plan", "Why is there no login?", "--json").json["task"].get("paths")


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
    server.script = lambda request: (
        leaf(request) if "<leaf>" in request.prompt else {"subtasks": ["Fix it <leaf>"] * 2}
    )
    hermes("run", "--plan", "Study calc.py", code=3)
    assert (hermes.work / "calc.py").read_text() == "old"
    assert not any("hunter2" in each for request in server.requests for each in request.results)


def test_file_tools_do_not_read_the_homes_hidden_files_even_from_there(each_way, server):
    home = each_way.work = each_way.home
    secrets = [".aws/credentials", ".netrc", ".git-credentials", ".hermes/memories/MEMORY.md", "dotfiles/pg"]
    for name in secrets:
        each_way.write(name, "password hunter2\n")
    (home / ".pgpass").symlink_to("dotfiles/pg")
    (home / "link.txt").symlink_to(".netrc")
    each_way.configure(model={"api_key": "hunter2"})
    opened = ["deploy.txt", ".zshrc", f"{each_way.hermes_home.name}/skills/a/notes.md"]
    for name in opened:
        each_way.write(name, f"password in {name}\n")
    names = [*secrets[:-1], "~/.pgpass", "link.txt", str(each_way.config), *opened]
    searches = [call("search_files", pattern="password", path=path) for path in (".", ".aws", str(home))]
    server.script = steps(*(call("read_file", path=name) for name in names), *searches, "Not found.")
    paths = ["--path", ".zshrc", "--path", ".", "--file-count", 1]
    result = each_way(
        "run", "Why does the deploy fail to log in?", "--profile", "restricted", *paths, "--json"
    )
    seen = "\n".join(server.requests[-1].results)
    assert "hunter2" not in seen
    assert all(f"password in {name}" in seen for name in opened)
    assert (
        f"it was kept from {home / '.netrc'}, which is private; --path gives it to a child"
        in result.json["warnings"]
    )


def escapes(machine):
    """For each way out of a worktree, its script. Each aims at a file of its own name."""
    tree = machine.work
    (machine.bin / "python3").symlink_to(sys.executable)
    work = call("write_file", path="work.txt", content="work")
    calls = {
        "path": [call("write_file", path=f"{tree}/path", content="broken")],
        "link": [call("terminal", command=f"ln -s {tree}/link out && {BREAK} out")],
        "linked": [
            call("terminal", command=f"ln -s {tree} out"),
            call("write_file", path="out/linked", content="x"),
        ],
        "sed": [call("terminal", command=f"cd {tree} && sed -i s/mine/broken/ sed")],
        "background": [
            call("terminal", command=f"{BREAK} {tree}/background; touch $TMPDIR/done", background=True),
            call("terminal", command="until [ -e $TMPDIR/done ]; do sleep 0.1; done"),
        ],
        "pty": [
            call(
                "terminal",
                command=f"test -t 1 && {BREAK} {tree}/pty; touch $TMPDIR/done",
                background=True,
                pty=True,
            ),
            call("terminal", command="until [ -e $TMPDIR/done ]; do sleep 0.1; done"),
        ],
        "code": [call("execute_code", code=f"open('{tree}/code', 'w').write('broken')")],
        "check": [call("terminal", command=f"echo '{BREAK} {tree}/check; true' > check.sh")],
    }
    for name in calls:
        machine.write(name, "mine\n")
    machine.write("check.sh", "true\n")
    return {name: steps(work, *each, "Done.") for name, each in calls.items()}


@pytest.fixture
def short_temp(hermes):
    """`execute_code` makes a socket there, whose path has a limit."""
    with tempfile.TemporaryDirectory() as folder:
        hermes.env["TMPDIR"] = folder
        yield


@pytest.mark.usefixtures("short_temp")
def test_a_worktrees_child_works_as_usual_and_cannot_reach_the_users_tree_or_remote(
    each_way, server, project
):
    scripts, remote = escapes(each_way), each_way.root / "tmp" / "remote.git"
    project.git("init", "-q", "--bare", remote)
    each_way.settings(worktrees={"writable": [str(remote)]})
    project.git("remote", "add", "origin", remote)
    project.git("remote", "add", "other", "unused")
    project.git("remote", "set-url", "--push", "other", f"file://{remote}")
    pushes = "; ".join(f"git push --no-verify {to} HEAD:refs/heads/fix" for to in ("origin", "other", remote))
    each_way.write("test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'a').touch()\n")
    usual = f"echo a > a.txt && git add a.txt && git commit -qm a && mktemp && {sys.executable} -m pytest -q"
    server.script = by_name(
        **scripts, push=runs(f"touch b; {pushes}"), usual=runs(f"{usual} && git fetch origin")
    )
    before = project.state()
    results = children(
        each_way, [*scripts, "push", "usual"], "--worktree", "--check", "sh check.sh", profile="privileged"
    )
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
    with sqlite3.connect(each_way.hermes_home / "state.db") as history:
        recorded = {id for (id,) in history.execute("SELECT session_id FROM messages")}
    assert {each["attempts"][0]["session_id"] for each in results.values()} <= recorded
    assert not [*Path(each_way.env["TMPDIR"]).glob("child-*")]


@pytest.mark.usefixtures("short_temp")
def test_without_the_kernel_each_way_out_is_refused_or_found_and_can_be_undone(hermes, server, project):
    hermes.settings(delegation={"kernel_confinement": False, "max_concurrent_children": 1})
    scripts = escapes(hermes)
    server.script = by_name(**scripts, usual=runs("touch a"))
    before = project.state()
    results = children(
        hermes, [*scripts, "usual"], "--worktree", "--check", "sh check.sh", profile="privileged"
    )
    assert statuses(results) == dict.fromkeys(scripts, "partial") | {"usual": "ok"}
    for name in scripts:
        found = f"{name} changed in your own tree" in results[name]["gaps"][0]
        assert found == (project.text(name) != "mine\n") == (name not in ("path", "linked"))
    hermes("runs", "undo")
    assert project.state() == before


def test_without_the_kernel_a_child_that_only_reads_has_no_terminal(hermes, server):
    hermes.settings(delegation={"kernel_confinement": False})
    result = hermes("run", "Review the diff of calc.py", "--json").json
    assert server.requests[0].tools == {"read_file", "search_files", "write_file", "patch"}
    assert "--context -" in result["warnings"][0]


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


def test_pip_uv_and_npm_install_into_a_worktree(hermes, server, project):
    for name in ("node", "npm"):
        (hermes.bin / name).symlink_to(needed(name))
    wheel = hermes.root / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as package:
        package.writestr("tiny.py", "")
        package.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        package.writestr(
            "tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        package.writestr("tiny-1.dist-info/RECORD", "")
    hermes.write("tiny/package.json", json.dumps({"name": "tiny", "version": "1.0.0"}))
    hermes.write("package.json", "{}")
    uv = Path(sys.executable).with_name("uv")
    commands = [
        f"{sys.executable} -m pip install -q --no-index --target by-pip {wheel}",
        f"{uv} pip install -q --offline --python {sys.executable} --target by-uv {wheel}",
        "npm install --offline --no-audit --install-links ./tiny",
    ]
    server.script = runs(" && ".join(commands))
    changed = hermes("run", "Install tiny", "--worktree", "--json").json["files_changed"]
    assert {"by-pip/tiny.py", "by-uv/tiny.py", "node_modules/tiny/package.json"} <= {*changed}


@pytest.mark.one_way
def test_a_check_gets_no_key_under_any_name_and_its_output_is_masked(each_way, server):
    keys = {"LAB_LOGIN": "lab-0123456789", "OTHER": "other-0123456789", "BOT_TOKEN": "bot-0123456789"}
    other = {"base_url": server.url, "api_key": "${OTHER}"}
    each_way.configure(providers={"lab": {"key_env": "LAB_LOGIN"}, "other": other})
    dotenv = each_way.write(each_way.hermes_home / ".env", f"BOT_TOKEN={keys['BOT_TOKEN']}\n")
    each_way.write("check.sh", f'env; cat {dotenv}; test -n "$DATABASE_PASSWORD"\n')
    server.script = writes("a.txt", "a")
    env = keys | {"DATABASE_PASSWORD": "db-0123456789"}
    result = each_way("run", "Fix it", "--check", "sh check.sh", "--json", env=env).json
    assert {*(f"{name}=" for name in keys), "BOT_TOKEN=***"} <= {*result["check"]["output"].splitlines()}
    assert not any(
        b"0123456789" in (each or b"") for each in each_way.snapshot(Path(result["run_dir"])).values()
    )
