"""Hermes children: in our worker, or through `hermes chat` where the worker cannot start."""

import os
import shutil
import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats import folders
from polyroute.formats.files import write_atomic, write_json
from polyroute.processes.supervisor import STOP_FILE, Exit, Launch
from polyroute.routing.profiles import COMMAND_TOOLS, Inventory, intersect
from polyroute.runtimes import answers, fences, jobs
from polyroute.runtimes.fences import Fence
from polyroute.runtimes.hermes import events, history, home, overlay, providers, withheld
from polyroute.runtimes.hermes.chat import ChatRunner
from polyroute.runtimes.hermes.loaded import Facts, Loaded
from polyroute.runtimes.jobs import Guard, Job, Observer, Reply, Runner, Usage, Workplace, Write
from polyroute.runtimes.keys import Keys, named_in
from polyroute.settings import Candidate, Price

INSTALL_HINT = (
    "Install Hermes Agent (`pipx install 'hermes-agent[mcp]'`) and put `hermes` on PATH, "
    "or name it in the setting `executables.hermes`."
)
LOGIN_HINT = "Run `hermes model` to choose a provider and enter its key."
SEARCH_HINT = (
    "Set up web search with `hermes tools`, or install `ddgs` (no key needed) in Hermes's environment. "
    "Without it, give `brain` its files and URLs with --source."
)


class HermesRunner(Runner):
    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace
        self._hermes = Loaded(workplace)
        self._home = self._hermes.home

    @property
    def facts(self) -> Facts:
        return self._hermes.facts

    def lacks(self) -> list[str]:
        return [] if self.facts.problem else self._hermes.lacks()

    def is_current(self) -> bool:
        """Whether it can serve another run."""
        vars(self).pop("_keys", None)
        return self._hermes.is_current()

    @cached_property
    def _fallback(self) -> Runner | None:
        return ChatRunner(self._workplace.executable, self._hermes) if self.facts.problem else None

    @cached_property
    def _keys(self) -> Keys:
        return keys_of(self._home)

    @property
    def asks_guard(self) -> bool:
        return not self._fallback

    @property
    def confines(self) -> bool:
        return self._workplace.by_kernel and not self._fallback

    @property
    def meters(self) -> bool:
        return not self._fallback

    def inventory(self) -> Inventory:
        if self._fallback:
            return self._fallback.inventory()
        return Inventory(self.facts.toolsets, self.facts.own_tools, self.facts.can_search)

    def check(self, job: Job) -> None:
        if not job.model.model and not self.facts.model:
            raise PolyrouteError(f"no model is configured in {self._home / 'config.yaml'}", hint=LOGIN_HINT)
        if self._fallback:
            self._fallback.check(job)

    def price(self, model: Candidate) -> Price | None:
        if self._fallback:
            return None
        question = {"model": model.model or self.facts.model, "provider": model.provider}
        rates = self._hermes.ask("price", question).get("rates")
        return Price(*rates) if rates else None

    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        if self._fallback:
            return self._fallback.launch(job, folder, observer)
        tools = set(job.limits.tools)
        servers = {name: bool(intersect(tools, {own})) for name, own in self.facts.servers.items()}
        config, env = overlay.for_child(job.limits, job.cwd, servers)
        if job.is_checked:
            env["HERMES_VERIFY_ON_STOP"] = "0"
        overlay.write(folder / "overlay", config, env | job.fence.environment)  # over the user's `.env`

        def answer(event: dict[str, Any]) -> None:
            tool = next(tool for tool in job.host_tools if tool.name == event["name"])
            text = f"{tool.name} failed unexpectedly."
            try:
                text = tool.handler(event["arguments"])
            finally:
                write_json(folder / event["answer_file"], {"text": text, "releases": tool.releases()})

        def on_line(line: str) -> None:
            for event in jobs.events(line):
                if event["type"] == "tool":
                    observer.activity(event["name"])
                elif event["type"] == "usage" and "answer_file" in event:
                    observer.used(msgspec.convert(event, Usage))
                    if observer.admits(sum((folder / name).stat().st_size for name in ("stdin", "stdout"))):
                        (folder / event["answer_file"]).touch()
                elif event["type"] == "ask":
                    threading.Thread(target=answer, args=[event], daemon=True).start()
                elif event["type"] in ("writing", "written") and job.guard:
                    _ask_guard(job.guard, event, folder)

        launch = self._hermes.launch(self._request(job, folder, any(servers.values())), job.cwd)
        return replace(launch, on_line=on_line, heeds_stop_file=True)

    def _request(self, job: Job, folder: Path, needs_mcp: bool) -> dict[str, Any]:
        released = not job.host_tools or any(tool.releases() for tool in job.host_tools)
        return {
            "prompt": job.prompt,
            "instructions": job.instructions,
            "history": history.messages(job.continues) if job.continues else [],
            "model": job.model.model or self.facts.model,
            "default_model": self.facts.model,
            "provider": job.model.provider,
            "alias": providers.alias_of(job.model),
            "config": job.model.config,
            "limits": msgspec.to_builtins(job.limits),
            "needs_mcp": needs_mcp,
            "context_files": job.context_files,
            "host_tools": [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in job.host_tools
            ],
            "held_back": [] if released else job.held_back,
            "guard": job.guard and _unasked(job.fence),
            "has_budget": job.has_budget,
            "fence": self._fence(job),
            "withheld": withheld.ARGUMENTS,
            "unopened_reasoning": answers.UNOPENED_REASONING,
            "folder": str(folder),
            "stop_file": str(folder / STOP_FILE),
            "task_id": f"polyroute-{os.urandom(6).hex()}",
        }

    def _fence(self, job: Job) -> dict[str, Any]:
        private = folders.private(self._home)
        long_results = self._home / "cache"  # Hermes has a child read on there
        return {
            "apart": bool(job.fence.apart),
            "writable": job.fence.writable,
            "offline": job.fence.offline,
            "by_kernel": self._workplace.by_kernel,
            "commands": sorted(COMMAND_TOOLS),
            "private": private,
            "excepted": fences.excepted(job.fence, job.cwd, private, [long_results]),
        }

    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        exit = self._keys.masked(exit, folder)
        if self._fallback:
            reply = self._fallback.read(job, folder, exit)
            return replace(reply, text=self._keys.masked_text(reply.text))  # it may be from Hermes's history
        shutil.rmtree(folder / "overlay", ignore_errors=True)
        return events.reply(job, exit)

    def close(self) -> None:
        self._hermes.close()


def _unasked(fence: Fence) -> dict[str, Any]:
    """The calls that cannot change the user's files, and so do not wait for the guard."""
    tools = list(events.READING_TOOLS)
    if not fence.may_change:
        tools += COMMAND_TOOLS
    return {"tools": tools, "commands": jobs.ONLY_READS, "folders": [fence.temp] if fence.temp else []}


def _ask_guard(guard: Guard, event: dict[str, Any], folder: Path) -> None:
    """The child waits for the answer's file. An empty one, which even a full disk takes, means yes."""
    refusal, answer = None, folder / event["answer_file"]
    if event["type"] == "writing":
        refusal = guard.before_write(msgspec.convert(event, Write))
    else:
        guard.after_write(event["id"])
    write_atomic(answer, (refusal or "").encode("utf-8", "replace"), durable=False)


def keys_of(folder: Path, variables: Iterable[str] = ()) -> Keys:
    names = {*variables, *named_in(folder / "config.yaml")}
    return Keys(folder, names, home.read_config(folder).data, providers.stores(folder))


def so_far(job: Job, exit: Exit) -> Reply:
    return events.reply(job, keys_of(home.find()).masked(exit))


runner = HermesRunner
