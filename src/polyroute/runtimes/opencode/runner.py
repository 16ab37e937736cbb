"""Children through `opencode run`."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.resources import packaged
from polyroute.formats.yaml_file import overlaid, section
from polyroute.processes.supervisor import Exit, Launch
from polyroute.runtimes import jobs
from polyroute.runtimes.jobs import Job, Observer, Reply, Runner, Workplace
from polyroute.runtimes.opencode import events, home, permissions

INSTALL_HINT = "Install it with `npm install -g opencode-ai`."
LOGIN_HINT = "Run `opencode auth login`, or check the provider in OpenCode's config."
_MOST_CUTS = 4
"""OpenCode asks again at once after a stream that ends with no finish, and never gives up."""
_INLINE = "OPENCODE_CONFIG_CONTENT"


class OpenCodeRunner(Runner):
    meters = True

    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace
        # An agent of our own, under a name that no config can know, has a permission map that none can widen.
        self._agent = f"polyroute-{os.urandom(4).hex()}"
        self._configs: dict[Path, dict[str, Any]] = {}
        self._lock = threading.Lock()

    @property
    def confines(self) -> bool:
        return self._workplace.by_kernel

    def check(self, job: Job) -> None:
        jobs.refuse_box(job, "OpenCode")
        if job.model.model and not job.model.provider:
            raise PolyrouteError("OpenCode needs a provider with the model", hint="Add --provider.")
        self._config(job.cwd)

    def _config(self, cwd: Path) -> dict[str, Any]:
        """All that OpenCode would apply in a folder. Asking it takes seconds, so it is seldom asked."""
        with self._lock:
            if cwd not in self._configs:
                self._configs[cwd] = self._ask_for_config(cwd) if home.has_more_config(cwd) else home.config()
            return self._configs[cwd]

    def _ask_for_config(self, cwd: Path) -> dict[str, Any]:
        exit = self._workplace.ask(Launch([self._workplace.executable, "debug", "config"], cwd))
        try:
            return dict(json.JSONDecoder().raw_decode(exit.stdout, exit.stdout.index("{\n"))[0])
        except ValueError:
            raise PolyrouteError(
                f"OpenCode cannot read its config for {cwd}: {jobs.last_words(exit)}",
                hint="Run `opencode debug config` there, and mend what it names.",
            ) from None

    def _environment(self, job: Job) -> dict[str, str]:
        users = self._config(job.cwd)
        permission = permissions.for_child(job, users.get("permission"))
        agent: dict[str, Any] = {"mode": "primary", "permission": permission}
        if effort := job.model.config.get("reasoning_effort"):
            agent["reasoningEffort"] = effort
        servers = {name: {"enabled": False} for name in section(users, "mcp")}
        inline = section(json_file.parse(os.environ.get(_INLINE) or "{}", _INLINE).data)
        own: dict[str, Any] = {"agent": {self._agent: agent}, "mcp": servers, "share": "disabled"}
        if users.get("plugin"):
            ours = Path(str(packaged("runtimes", "opencode", "last_word.js")))
            own["plugin"] = [*inline.get("plugin", ()), ours.as_uri()]
        env = {
            _INLINE: json.dumps(overlaid(inline, own)),
            "POLYROUTE_OPENCODE_AGENT": json.dumps(own["agent"]),
        }
        if not job.context_files:  # that also drops the project's config, whose permissions are in ours
            env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
        return env

    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        argv = [self._workplace.executable, "run", "--format", "json", "--title", "polyroute"]
        argv += ["--agent", self._agent, "--dir", str(job.cwd)]
        if job.model.model:
            argv.append(f"--model={job.model}")
        steps: list[dict[str, Any]] = []

        def on_line(line: str) -> None:
            for event in jobs.events(line):
                if event.get("type") == "tool_use":
                    observer.activity(event["part"].get("tool", ""))
                elif event.get("type") == "step_finish":
                    steps.append(event["part"])
                    if event["part"].get("reason") == "tool-calls":
                        observer.used(events.usage_of(steps))

        def is_futile() -> bool:
            return sum(step.get("reason") == events.CUT_STEP for step in steps) >= _MOST_CUTS

        prompt = jobs.full_prompt(job, events.answer).encode("utf-8", "replace")
        writable = [*job.fence.writable, *home.state_folders()] if self.confines and job.fence.temp else []
        env = self._environment(job)
        return Launch(argv, job.cwd, prompt, env, on_line, writable=writable, is_futile=is_futile)

    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        return events.reply(job, home.keys(self._config(job.cwd)).masked(exit, folder))


def so_far(job: Job, exit: Exit) -> Reply:
    """Only OpenCode can tell the keys of a config beyond the user's own. With one, tools are just named."""
    reply = events.reply(job, home.keys(home.config()).masked(exit))
    return jobs.only_named(reply) if home.has_more_config(job.cwd) else reply


runner = OpenCodeRunner
