"""Scripts for delegated children, told apart by a word in their prompt."""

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
