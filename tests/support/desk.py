"""The stages of a brief in this process, with a scripted crew in place of Hermes's children."""

from pathlib import Path
from types import SimpleNamespace

from msgspec.structs import replace

from polyroute.brain import pipeline
from polyroute.brain.commission import Allowance, Commission
from polyroute.brain.request import BrainRequest
from polyroute.brain.sources import GivenSources
from polyroute.checking.crew import ROLES, Crew, _Member
from polyroute.formats.resources import packaged
from polyroute.formats.schema import as_json
from polyroute.routing.caller import PERSON
from polyroute.routing.profiles import Limits
from polyroute.runs.answers import Answer
from polyroute.runs.calls import Calls
from polyroute.runs.store import Run
from polyroute.runtimes import jobs
from polyroute.settings import BrainLimits, Candidate, Sources
from support import briefs
from support.server import Request, as_reply

TOKENS_A_CALL = 100


class _Calls(Calls):
    """Steps are stored and reused as ever; only the attempt is scripted."""

    def __init__(self, desk, session, budget):
        super().__init__(session, 1, budget)
        self._desk = desk

    def make(self, call):
        if spent := self.budget.spent():
            return Answer(status="failed", error=spent, out_of_budget=True)
        desk, job = self._desk, call.job
        earlier = desk.conversations[job.continues.name] if job.continues else []
        messages = [*(earlier or [{"role": "system", "content": job.instructions}])]
        messages.append({"role": "user", "content": job.prompt})
        desk.requests.append(request := Request(call.label, {"messages": messages}, 0))
        desk.conversations[folder := f"{call.label}-{len(desk.conversations)}"] = messages
        self.budget.add(jobs.Usage(TOKENS_A_CALL))
        reply = desk.script(request)
        if isinstance(reply, Answer):
            return replace(reply, folder=folder)
        reply = as_reply(reply)
        if reply.status != 200:
            return Answer(status="failed", error=f"HTTP {reply.status}")
        cut = reply.finish == "length"
        error = call.complaint(jobs.Reply(status="cut_off" if cut else "ok", text=reply.text))
        status = "failed" if error else "partial" if cut else "ok"
        return Answer(status=status, text=reply.text, cut_off=cut, error=error, folder=folder)


class _Crew(Crew):
    def __init__(self, calls):
        self.calls, self.warnings, self._caller, self._settings = calls, [], PERSON, BrainLimits()
        self.inventory, self.confines = SimpleNamespace(can_search=False, toolsets={}), True
        instructions = {
            role: packaged("defaults", "agents", f"{role}.md").read_text("utf-8") for role in ROLES
        }
        limits = Limits(("terminal",))
        self._members = {role: _Member(instructions[role], (Candidate(),), limits) for role in ROLES}

    def _apart(self, folder):
        return (str(folder),)


class Desk:
    def __init__(self, folder: Path):
        self.folder, self.script, self.requests, self.conversations = folder, None, [], {}
        self.run = self.request = None

    def source(self, text, name="notes.txt"):
        path = self.folder / "deal room" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(path)

    def brief(self, *sentences, objective="How did the shop do?", **stages):
        """A run whose one task finds each of the sentences, as t1.1, t1.2 and so on."""
        options = {name: stages.pop(name) for name in ("strict", "max_tokens") if name in stages}
        url = self.source("\n".join(sentences))
        claims = [briefs.claim(each, url) for each in sentences]
        self.script = briefs.crew({"t1": claims}, **{"verification": briefs.careful, **stages})
        return self.start(objective, **options)

    def analyse(self, case, server, **stages):
        """A run of one of `analyst.CASES`."""
        sources, tasks = case.furnish(
            SimpleNamespace(write=lambda name, data: self.source(data, Path(name).name)), server
        )
        self.script = case.script(tasks, **stages)
        return self.start(case.question, sources=tuple(sources))

    def start(self, objective="How did the shop do?", *, depth="quick", sources=("deal room",), **options):
        self.request = BrainRequest(
            cwd=str(self.folder),
            objective=objective,
            depth=depth,
            sources=sources,
            sources_only=True,
            **options,
        )
        self.run = Run.create(self.folder / "runs", "brain", objective, as_json(self.request))
        return self.resume()

    def resume(self):
        self.requests.clear()
        request, run = self.request, self.run
        session = SimpleNamespace(run=run, ledger=[], stopped=bool, report=lambda *_: None, abort=bool)
        allowance = Allowance(request.max_tokens)
        follows = [Run(self.folder / "runs" / request.from_run)] if request.from_run else []
        sources = GivenSources(
            request.sources,
            True,
            Sources(allow_private_hosts=True),
            run.folder / "pages",
            self.folder,
            follows=follows,
        )
        with sources.library:
            result = pipeline.run(
                Commission(request, _Crew(_Calls(self, session, allowance)), sources, allowance)
            )
        run.save(replace(run.record(), status=result.status, result=as_json(result)))
        return result

    @property
    def calls(self):
        """The labels of the calls of the last start."""
        return [request.path for request in self.requests]

    def prompt(self, label):
        """The last message of the first call with that label."""
        return next(each for each in self.requests if each.path == label).messages[-1]["content"]


def texts(result):
    return [each.text for each in result.statements]


def drafts(first, repaired):
    return lambda request: repaired if "took these out" in request.prompt else first
