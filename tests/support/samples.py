"""The runs that are stored for each release. Each function makes one on a machine, and gives its folder."""

import signal
from functools import partial
from pathlib import Path

from support import briefs, promises
from support.machine import RELEASES, wait_for
from support.server import HANG, Reply, call, steps
from support.workers import by_name, task_file, writes

DOWN = Reply(status=400)
CHECK = "sh test.sh"
CACHED = ["run", "Say what it is about", "--path", "notes.txt", "--cache"]
DEPOTS = "Depot,2024,2025\nLeeds,40,50\nYork,17,19\n"
DRAFT = """# The shop's year

## Sales

It sold 12,000 bikes in 2025 [t1.1]. Revenue was **$4.2 million** [t1.2]. It sold 99 boats [t1.1].

- Bikes:
  - It sold 12,000 bikes in 2025 [t1.1].
1. Riders bought 48,000 helmets [t1.3].

| Depot | 2024 | 2025 |
|---|---|---|
| Leeds | 40 | 50 [t1.4] |

Leeds grew 25% from 2024 to 2025 [t1.4] [= (50 - 40) / 40 * 100]. The shop is doing well.
"""


def finished(machine, *command, code=0):
    return Path(machine(*command, "--json", code=code).json["run_dir"])


def killed(machine, command, when):
    process = machine.start(*machine.command, *command)
    wait_for(when)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    wait_for(lambda: not machine.processes())
    return Path(machine("runs", "list", "--json").json["runs"][0]["run_dir"])


def plain(kind, whole, machine, server):
    promises.furnish(machine, server)
    server.script = promises.script(kind, whole=whole)
    return finished(machine, *promises.RUNS[kind], code=0 if whole else 3)


def of_the_release_before(kind, machine, server):
    """It was resumed by this release, in vain."""
    promises.furnish(machine, server)
    server.script = promises.script(kind, whole=False)
    return finished(
        machine, "runs", "resume", machine.released_run(RELEASES[-1], f"{kind}-partial").name, code=3
    )


def rich_brief(machine, server):
    promises.furnish(machine, server)
    depots = machine.write("depots.csv", DEPOTS)
    claims = [
        briefs.claim(promises.SOLD, promises.BIKES_URL),
        briefs.claim("Revenue was $4.2 million.", promises.BIKES_URL),
        briefs.claim(promises.HELMETS, f"{promises.HELMETS_URL}?utm_source=feed"),
        briefs.claim("Leeds had 40 in 2024 and 50 in 2025.", str(depots), "Leeds | 40 | 50"),
        briefs.claim("It sold 13,000 bikes.", promises.BIKES_URL),
    ]
    server.script = briefs.crew({"t1": claims}, synthesis=DRAFT, verification=briefs.careful)
    return finished(machine, "brain", "How did the shop do?", "--source", depots)


def domains(second_leaf):
    def script(request):
        if "Your subtasks gave" in request.prompt:
            return "SUMMARY"
        if "# Delegation routing" in request.system:
            return {"subtasks": ["First leaf", "Second leaf"]} if "<split>" in request.prompt else "DIRECT"
        return "FIRST" if "First leaf" in request.prompt else second_leaf

    return script


def killed_domains(machine, server):
    server.script = domains(HANG)
    task = machine.write("task.yaml", {"domains": ["<split>", "<direct>"]})

    def all_but_the_second_leaf():
        return "".join(map(Path.read_text, machine.home.rglob("rounds/*"))).count('"work"') == 3

    return killed(machine, ["run", "--file", task], all_but_the_second_leaf)


def cached(machine, server):
    machine.write("notes.txt", "It has 3 shops.")
    server.script = lambda request: "CACHED"
    machine(*CACHED)
    return finished(machine, *CACHED)


def project(machine):
    machine.write("a.txt", "a\n")
    machine.write("test.sh", "test ! -e $HOME/slow -o ! -e b.txt || sleep 200\n! grep -q BROKEN a.txt\n")
    for command in ("init -q --template=", "add .", "-c user.name=x -c user.email=x@x.invalid commit -qm x"):
        machine.run("git", *command.split())
    machine.write("a.txt", "a\nuncommitted\n")


def waiting(machine, server):
    project(machine)
    server.script = by_name(
        first=writes("b.txt", "b\n"), second=writes("c.txt", "c\n"), third=writes("a.txt", "BROKEN\n")
    )
    task = task_file(machine, ["first", "second", "third"], check=CHECK, worktree=True)
    return finished(machine, "run", "--file", task, code=3)


def applied(machine, server):
    folder = waiting(machine, server)
    machine("runs", "apply", folder.name, 1)
    return folder


def broken_reply(machine, server):
    project(machine)
    server.script = writes("b.txt", "GOOD\n")
    folder = finished(machine, "run", "Write it", "--worktree")
    server.script = steps(*[call("write_file", path="b.txt", content="HALF DONE\n")] * 2, DOWN)
    return finished(machine, "runs", "reply", folder.name, "Rename it", code=3)


def killed_at_work(machine, server):
    """One child is in its check, and the other has written half of its work."""
    project(machine)
    machine.write(machine.home / "slow", "")
    server.script = by_name(first=writes("b.txt", "b\n"), second=writes("c.txt", "half\n", then=HANG))
    task = task_file(machine, ["first", "second"], check=CHECK, worktree=True)
    return killed(
        machine,
        ["run", "--file", task],
        lambda: len(server.requests) == 4 and "sleep 200" in machine.processes().values(),
    )


def in_place(machine, server):
    project(machine)
    server.script = writes("b.txt", "b\n", then=DOWN)
    return finished(machine, "run", "Write it", "--check", CHECK, code=1)


RUNS = {
    **{f"{kind}-whole": partial(plain, kind, True) for kind in promises.RUNS},
    **{f"{kind}-partial": partial(plain, kind, False) for kind in promises.RUNS},
    **{f"{kind}-resumed": partial(of_the_release_before, kind) for kind in promises.RUNS},
    "brain-rich": rich_brief,
    "domains-killed": killed_domains,
    "run-cached": cached,
    "changes-waiting": waiting,
    "changes-applied": applied,
    "changes-broken-reply": broken_reply,
    "changes-killed": killed_at_work,
    "changes-in-place": in_place,
}
