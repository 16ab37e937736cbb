"""A runtime that is only a script, for tests of what polyroute decides. `server`'s scripts fit it."""

import multiprocessing
import os
import subprocess
from types import SimpleNamespace

from msgspec.structs import replace

from polyroute.processes.supervisor import Launch
from polyroute.runtimes import jobs
from polyroute.runtimes.jobs import ToolUse, Usage, Write
from support.machine import Result, wait_for
from support.server import HANG, Request, as_reply

_HANGS = "hangs"


class Scripted:
    """It honours `HANG`, and no other delay."""

    asks_guard = confines = meters = True

    def __init__(self):
        self.script, self.requests, self._ended = lambda request: "OK", [], {}

    def inventory(self):
        return replace(jobs.common_inventory(), can_search=True)

    def check(self, job): ...

    def price(self, model): ...

    def launch(self, job, folder, observer):
        self._ended[folder] = self._turn(job)
        if self._ended[folder][0].error == _HANGS:  # a real process, which the supervisor has to end
            (folder / _HANGS).touch()
            return Launch(["sh", "-c", "echo; exec sleep 300"], job.cwd, on_line=lambda line: None)
        return Launch(["scripted"], job.cwd, start=lambda *_: SimpleNamespace(pid=None, wait=lambda _: 0))

    def read(self, job, folder, exit):
        return self._ended[folder][0]

    def _turn(self, job):
        messages = [{"role": "system", "content": job.instructions}]
        messages = self._ended[job.continues][1] if job.continues else messages
        messages, uses = [*messages, {"role": "user", "content": job.prompt}], []
        tools = {tool.name: tool.handler for tool in job.host_tools}
        offered = [{"type": "function", "name": name} for name in (*tools, *job.limits.tools)]
        while True:
            body = {"model": job.model.model, "messages": messages, "tools": offered}
            self.requests.append(request := Request("", body, 0))
            reply = as_reply(self.script(request))
            if not reply.tool:
                break
            uses.append(_use(job, reply.tool, reply.arguments, tools))
            messages = [*messages, {"role": "tool", "content": uses[-1].output}]
        done = {
            "tool_calls": len(uses),
            "tool_uses": tuple(uses),
            "edited": any(u.wrote or u.command for u in uses),
        }
        if reply is HANG:
            return jobs.Reply(status="failed", error=_HANGS, **done), messages
        if reply.status != 200:
            return jobs.Reply(status="failed", error=f"HTTP {reply.status}: {reply.text}", **done), messages
        return jobs.Reply(
            status="cut_off" if reply.finish == "length" else "ok" if reply.text else "empty",
            text=reply.text,
            model=job.model.model,
            usage=Usage(100 * (len(uses) + 1), 20 * (len(uses) + 1)),
            **done,
        ), [*messages, {"role": "assistant", "content": reply.text}]


class Forked:
    """A command of a `scripted` test that can be sent a signal. Its requests stay in its own process."""

    def __init__(self, machine, *arguments):
        context = multiprocessing.get_context("fork")
        self._machine, self._results = machine, context.SimpleQueue()
        self._process = context.Process(
            target=lambda: self._results.put(machine(*arguments, code=None)), daemon=True
        )
        self._process.start()

    def wait_until_a_child_hangs(self):
        wait_for(lambda: any(self._machine.home.rglob(_HANGS)))

    def end(self, signal):
        """Gives its result, which after a kill is only its exit code."""
        os.kill(self._process.pid, signal)
        self._process.join()
        return Result((), self._process.exitcode, "", "") if self._results.empty() else self._results.get()


def _use(job, name, arguments, host_tools):
    """Of Hermes's own tools it has the four that tests need. Nothing is confined or denied."""
    path, command = job.cwd / arguments.get("path", ""), arguments.get("command", "")
    if name in host_tools:
        return ToolUse(name, arguments, host_tools[name](arguments))
    if name in ("read_file", "search_files"):
        return ToolUse(name, arguments, path.read_text() if path.is_file() else "", read=(str(path),))
    wrote, output = () if command else (str(path),), ""
    if job.guard and (refusal := job.guard.before_write(Write("1", wrote or None, command))):
        return ToolUse(name, arguments, refusal, failed=True)
    if command:
        env = {**os.environ, **job.fence.environment, **job.env}
        env["PATH"] += os.pathsep + os.environ["PATH"]
        ran = subprocess.run(["sh", "-c", command], cwd=job.cwd, env=env, capture_output=True, text=True)
        output = ran.stdout + ran.stderr
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(arguments["content"])
    if job.guard:
        job.guard.after_write("1")
    return ToolUse(name, arguments, output, wrote=wrote, command=command)
