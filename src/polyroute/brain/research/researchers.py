"""A researcher's task: its claims are checked as it ends, and those that fail go back to it once."""

import json
import math
import re
import threading
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from polyroute.brain.commission import Commission
from polyroute.brain.drafts.citations import DraftMarker
from polyroute.brain.findings import Work, has_passed
from polyroute.brain.plan import PlannedTask
from polyroute.brain.research.sources import GivenSources
from polyroute.checking.claims import Claim
from polyroute.figures import words
from polyroute.formats.text import counted, one_line
from polyroute.runs import replies
from polyroute.runs.answers import Answer
from polyroute.runtimes.jobs import Reply

_FORMAT = (
    'Answer with JSON only: {"claims": [{"text": "...", "url": "...", "quotes": ["..."]}]}. '
    "`text` is one fact that names its subject and period; `quotes` are the whole sentences or table rows at "
    '`url` that hold it. If you find nothing: {"claims": []}.'
)
_REPAIR = """\
A program looked for your claims on their pages, and these failed:

{faults}

Give again only those that you can mend, in the same JSON form: say what the page says and copy its sentence \
exactly, or cite another source that you have read. Leave out the rest."""
# read_page stands in for web_extract, since it shows the very text that the check sees. And a model
# that reads strangers' pages has no use for the saved logins that later builds put in `browser`.
_WITHHELD = ("web_extract", "browser_vault")
_NO_CLAIMS = re.compile(r"""claims["']?\s*:\s*\[\s*\]|^\s*\[\s*\]\s*$""")
_ALIKE = 0.5


def claims_in(text: str, cut_off: bool, task_id: str) -> list[Claim]:
    """The n-th claim gets the id `<task>.<n>`. Repeats, placeholders and bare URLs are dropped."""
    found: dict[tuple[str, str], Claim] = {}
    for number, item in enumerate(replies.items(text, ["text", "claim"], cut_off=cut_off), start=1):
        said = " ".join(replies.strings(item.get("text") or item.get("claim")))
        urls = replies.strings(item.get("url") or item.get("source") or item.get("urls"))
        url = re.sub(r"^\[.*\]\((.*)\)$", r"\1", urls[0]) if urls else ""
        quotes = replies.strings(item.get("quotes") or item.get("quote"))
        quotes = [quote for quote in dict.fromkeys(quotes) if re.search(r"\w", quote)]
        if re.search(r"\w", DraftMarker(()).unmarked(said)):
            found.setdefault((said, url), Claim(f"{task_id}.{number}", said, url, tuple(quotes)))
    return list(found.values())


def research(
    task: PlannedTask, inputs: Mapping[str, str], commission: Commission
) -> tuple[Work, Answer, list[Claim]]:
    crew, sources, objective = commission.crew, commission.sources, commission.request.objective
    passages, complete = sources.shown(f"{task.goal} {task.context} {objective}")
    granted = crew.tools("researcher", task.toolsets) if commission.has_web else ()
    tools = tuple(tool for tool in granted if not tool.startswith(_WITHHELD))
    read_failed = threading.Event()
    ask = partial(
        crew.ask,
        "researcher",
        tools=tools,
        host_tools=[sources.read_page(read_failed)] if commission.has_web or not complete else [],
        held_back=tuple(tool for tool in tools if tool.startswith("browser")),
    )
    # What siblings share comes first, so that a provider can cache it.
    prompt = "\n\n".join(filter(None, [_FORMAT, f"Objective:\n{objective}", passages, task.brief(inputs)]))
    basis = json.dumps([task.brief(inputs), sources.addresses])
    answer = ask(task.id, prompt, _complaint, basis=basis)
    claims, said = _checked(answer, task, sources), [answer.text]
    if (failed := [each for each in claims if not has_passed(each)]) and _may_repair(
        task, answer, commission
    ):
        prompt = _REPAIR.format(faults="\n".join(_fault_lines(each, sources) for each in failed))
        again = ask(f"{task.id} repair", prompt, continues=answer.folder, basis=answer.folder)
        if again.error:
            commission.warn(f"the failed claims of task {task.id} were not repaired: {again.error}")
        claims, said = mended(claims, _checked(again, task, sources)), [*said, again.text]
    if claims:
        summary = f"{sum(map(has_passed, claims))} of {counted(len(claims), 'claim')} passed the check"
        commission.session.report(task.id, answer.status, summary)
    return Work(task, tuple(filter(None, said)), hint=answer.hint), answer, claims


def mended(claims: Sequence[Claim], offered: Sequence[Claim]) -> list[Claim]:
    """A claim that now passes takes the place and id of the one that it mends. Any other gets the next id."""
    by_id = {each.id: each for each in claims}
    passed = {each.text for each in claims if has_passed(each)}
    new = {each.text: each for each in offered if has_passed(each) and each.text not in passed}
    pairs = [
        (_likeness(old, each), old.id, each) for old in claims if not has_passed(old) for each in new.values()
    ]
    for likeness, id, claim in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _ALIKE and claim.text in new and not has_passed(by_id[id]):
            by_id[id] = replace(new.pop(claim.text), id=id)
    task, _, last = claims[-1].id.partition(".")
    added = (replace(each, id=f"{task}.{n}") for n, each in enumerate(new.values(), start=int(last) + 1))
    return [*by_id.values(), *added]


def _likeness(old: Claim, new: Claim) -> float:
    """The share of their words that both have. A quote in common is enough by itself."""
    if old.text == new.text:
        return math.inf
    ours, theirs = (set(words.terms(re.sub(r"\d", "", each.text))) for each in (old, new))
    share = len(ours & theirs) / max(len(ours | theirs), 1)
    return share + _ALIKE if set(old.quotes) & set(new.quotes) else share


def _complaint(reply: Reply) -> str | None:
    if _NO_CLAIMS.search(reply.text) or claims_in(reply.text, reply.status == "cut_off", "t"):
        return None
    return "it holds no claims in the JSON form asked for"


def _checked(answer: Answer, task: PlannedTask, sources: GivenSources) -> list[Claim]:
    claims = [] if answer.error else claims_in(answer.text, answer.cut_off, task.id)
    sources.prefetch(claims)
    return list(map(sources.checked, claims))


def _may_repair(task: PlannedTask, answer: Answer, commission: Commission) -> bool:
    if not answer.folder or commission.session.stopped():
        return False
    if commission.allowance.allows_more_research() or commission.crew.stored(
        f"{task.id} repair", answer.folder
    ):
        return True
    commission.warn(f"the failed claims of task {task.id} were not repaired, to leave the budget for writing")
    return False


def _fault_lines(claim: Claim, sources: GivenSources) -> str:
    lines = [f"- {one_line(claim.text, 600)} ({claim.url or 'no source'})", f"Why: {claim.reason}"]
    return "\n  ".join([*lines, *(f"The page has: {one_line(each, 600)}" for each in sources.nearest(claim))])
