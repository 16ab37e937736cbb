"""Scripts for delegated children, told apart by a word in their prompt; and the plugin's worker."""

import json

from support.server import call, steps


def by_name(**scripts):
    def script(request):
        reply = next(each for name, each in scripts.items() if f"<{name}>" in request.prompt)
        while callable(reply):
            reply = reply(request)
        return reply

    return script


def writes(path, content, then="Done. The tests pass."):
    return steps(call("write_file", path=path, content=content), then)


def runs(command, then="Done."):
    return steps(call("terminal", command=command), then)


def task_file(machine, names, **fields):
    subtasks = [f"<{name}>" if isinstance(name, str) else name for name in names]
    return machine.write(machine.root / "task.yaml", {"subtasks": subtasks, **fields})


def record_command(machine, command):
    """Have the Hermes plugin start polyroute by this program."""
    manifest = machine.hermes_home / "polyroute" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"command": [str(command)]}))


def plugin_workers(machine):
    """The ids of our processes: those that the plugin talks to, and those that have loaded Hermes."""
    lines = machine.processes()
    ours = {process.pid for process, line in lines.items() if line.endswith("delegate-task")}
    loaded = {process.pid for process, line in lines.items() if line.endswith(("--serve", "--spare"))}
    return ours, loaded
