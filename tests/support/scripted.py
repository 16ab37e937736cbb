"""A runtime that is only a script, for tests of what polyroute decides. `server`'s scripts fit it."""

import json
from types import SimpleNamespace

from msgspec.structs import replace

from polyroute.processes.supervisor import Launch
from polyroute.runtimes import jobs
from polyroute.runtimes.jobs import ToolUse, Usage
from support.server import Reply, Request


class Scripted:
    asks_guard = confines = meters = True

    def __init__(self):
        self.script, self.requests, self._ended = lambda request: "OK", [], {}

    def asked(self, words):
        return [request for request in self.requests if words in request.prompt]

    def inventory(self):
        return replace(jobs.common_inventory(), can_search=True)

    def check(self, job): ...

    def price(self, model): ...

    def launch(self, job, folder, observer):
        self._ended[folder] = self._turn(job)
        return Launch(["scripted"], job.cwd, start=lambda *_: SimpleNamespace(pid=None, wait=lambda _: 0))

    def read(self, job, folder, exit):
        return self._ended[folder][0]

    def _turn(self, job):
        """Of the runtime's own tools, it has only `read_file` and `search_files`."""
        messages = [{"role": "system", "content": job.instructions}]
        messages = self._ended[job.continues][1] if job.continues else messages
        messages, uses = [*messages, {"role": "user", "content": job.prompt}], []
        tools = {tool.name: tool.handler for tool in job.host_tools}
        offered = [{"type": "function", "name": name} for name in (*tools, *job.limits.tools)]
        while True:
            body = {"model": job.model.model, "messages": messages, "tools": offered}
            self.requests.append(request := Request("", body, 0))
            reply = self.script(request)
            if not isinstance(reply, Reply):
                reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
            if not reply.tool:
                break
            path = job.cwd / reply.arguments.get("path", "")
            said = (
                tools[reply.tool](reply.arguments)
                if reply.tool in tools
                else path.is_file() and path.read_text()
            )
            uses.append(ToolUse(reply.tool, read=() if reply.tool in tools else (str(path),)))
            messages = [*messages, {"role": "tool", "content": said or ""}]
        if reply.status != 200:
            return jobs.Reply(status="failed", error=f"HTTP {reply.status}: {reply.text}"), messages
        return jobs.Reply(
            status="cut_off" if reply.finish == "length" else "ok" if reply.text else "empty",
            text=reply.text,
            model=job.model.model,
            tool_calls=len(uses),
            tool_uses=tuple(uses),
            usage=Usage(100 * (len(uses) + 1), 20 * (len(uses) + 1)),
        ), [*messages, {"role": "assistant", "content": reply.text}]
