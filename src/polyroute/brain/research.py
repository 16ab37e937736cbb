"""The work stage: researchers and builders side by side, each one's claims checked as it ends."""

import re
import threading

from msgspec import Struct

from polyroute.brain.plan import Plan, PlannedTask
from polyroute.brain.sources import GivenSources
from polyroute.crew.members import Crew
from polyroute.evidence.check import Claim
from polyroute.formats.text import counted
from polyroute.runs import replies
from polyroute.runs.answers import Answer
from polyroute.runtimes.jobs import Reply

_FORMAT = (
    'Answer with JSON only: {"claims": [{"text": "...", "url": "...", "quotes": ["..."]}]}. '
    "`text` is one fact, complete in itself; `url` is its source; `quotes` are the source's whole sentences "
    'that hold it, copied exactly. If you find nothing, answer {"claims": []}.'
)
# read_page stands in for web_extract, since it shows the very text that the check sees. And a model
# that reads strangers' pages has no use for the saved logins that later builds put in `browser`.
_WITHHELD = ("web_extract", "browser_vault")
_NO_CLAIMS = re.compile(r"""claims["']?\s*:\s*\[\s*\]|^\s*\[\s*\]\s*$""")


class Work(Struct, frozen=True):
    task: PlannedTask
    answer: Answer
    claims: tuple[Claim, ...] = ()

    @property
    def passed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.status == "unjudged"]

    @property
    def computed(self) -> str:
        return self.answer.text if self.task.role == "builder" and not self.answer.error else ""

    @property
    def output(self) -> str:
        """What later models see of this task."""
        if self.computed:
            return f"[{self.task.id}] (computed, not from a source) {self.computed}"
        return "\n".join(f"[{claim.id}] {claim.text}" for claim in self.passed)

    @property
    def gap(self) -> str | None:
        if self.answer.error:
            problem = f"failed: {self.answer.error}"
        elif self.answer.denied:
            problem = f"was denied a command that needs approval: {self.answer.denied[0]}"
        elif self.answer.cut_off:
            problem = "was cut off, so it may be incomplete"
        elif not self.output:
            problem = "found nothing that passed the check"
        else:
            return None
        return f"task {self.task.id} ({self.task.goal}) {problem}"


def claims_in(text: str, cut_off: bool, task_id: str) -> list[Claim]:
    """The n-th claim gets the id `<task>.<n>`; repeats and the prompt's own placeholder are dropped."""
    found: dict[tuple[str, str], Claim] = {}
    for number, item in enumerate(replies.items(text, ["text", "claim"], cut_off=cut_off), start=1):
        said = " ".join(replies.strings(item.get("text") or item.get("claim")))
        urls = replies.strings(item.get("url") or item.get("source") or item.get("urls"))
        url = re.sub(r"^\[.*\]\((.*)\)$", r"\1", urls[0]) if urls else ""
        quotes = replies.strings(item.get("quotes") or item.get("quote"))
        quotes = [quote for quote in dict.fromkeys(quotes) if re.search(r"\w", quote)]
        if re.search(r"\w", said):
            found.setdefault((said, url), Claim(f"{task_id}.{number}", said, url, tuple(quotes)))
    return list(found.values())


def _complaint(reply: Reply) -> str | None:
    if _NO_CLAIMS.search(reply.text) or claims_in(reply.text, reply.status == "cut_off", "t"):
        return None
    return "it holds no claims in the JSON form asked for"


def run(plan: Plan, crew: Crew, sources: GivenSources, has_web: bool) -> list[Work]:
    done: dict[str, Work] = {}
    ended = {task.id: threading.Event() for task in plan.work}

    def work(task: PlannedTask) -> Work:
        try:
            for id in task.depends_on:
                ended[id].wait()
            inputs = [done[id] for id in task.depends_on if id in done]
            parts = [
                f"Objective:\n{plan.objective}",
                f"Your task: {task.goal}",
                task.context,
                task.expected_output,
            ]
            parts += [f"From task {each.task.id}:\n{each.output or '(nothing)'}" for each in inputs]
            prompt = "\n\n".join(filter(None, parts))
            if task.role == "builder":
                done[task.id] = _build(task, prompt, inputs, crew)
            else:
                done[task.id] = _research(task, prompt, crew, sources, has_web, plan.objective)
            return done[task.id]
        finally:
            ended[task.id].set()

    return crew.calls.each(work, plan.work, threads=len(plan.work))


def _build(task: PlannedTask, prompt: str, inputs: list[Work], crew: Crew) -> Work:
    if missing := [each.task.id for each in inputs if not each.output]:
        return Work(task, Answer(status="failed", error=f"it needs {', '.join(missing)}, which gave nothing"))
    folder = crew.calls.session.run.folder / "work" / task.id
    folder.mkdir(parents=True, exist_ok=True)
    return Work(
        task, crew.ask("builder", task.id, prompt, tools=crew.tools("builder", task.toolsets), cwd=folder)
    )


def _research(
    task: PlannedTask, prompt: str, crew: Crew, sources: GivenSources, has_web: bool, objective: str
) -> Work:
    passages, complete = sources.shown(f"{task.goal} {task.context} {objective}")
    granted = crew.tools("researcher", task.toolsets) if has_web else ()
    tools = tuple(tool for tool in granted if not tool.startswith(_WITHHELD))
    answer = crew.ask(
        "researcher",
        task.id,
        "\n\n".join(filter(None, [prompt, passages, _FORMAT])),
        _complaint,
        tools=tools,
        host_tools=[sources.read_page()] if has_web or not complete else [],
    )
    claims = [] if answer.error else claims_in(answer.text, answer.cut_off, task.id)
    sources.prefetch(claims)
    work = Work(task, answer, tuple(map(sources.checked, claims)))
    if claims:
        summary = f"{len(work.passed)} of {counted(len(claims), 'claim')} passed the check"
        crew.calls.session.report(task.id, answer.status, summary)
    return work
