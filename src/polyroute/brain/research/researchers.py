"""A researcher's task: its claims are checked as it ends, and those that fail go back to it once."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from polyroute.brain.citations import DraftMarker
from polyroute.brain.commission import Commission
from polyroute.brain.findings import Work, has_passed
from polyroute.brain.plan import PlannedTask
from polyroute.brain.research import reading
from polyroute.brain.research.reading import Reader
from polyroute.brain.sources import GivenSources
from polyroute.checking.claims import Claim
from polyroute.figures import words
from polyroute.formats.text import counted, one_line
from polyroute.runs import replies
from polyroute.runs.answers import Answer
from polyroute.runtimes.jobs import Reply
from polyroute.sources.paging import Sight

_FORMAT = (
    'Answer with JSON only: {"claims": [{"text": "...", "url": "...", "quotes": ["..."]}], "gaps": []}. '
    "`text` is one fact that names its subject and period; `quotes` are the whole sentences or table rows at "
    "`url` that hold it. `gaps` has, as short questions, what the objective needs and you could not find."
)
_QUERIES = (
    "For a sum, mean, count or ranking of rows, give `sql` in place of `quotes`: your read_page query, "
    "whose result has each figure of the claim. The writer sees its rows."
)
_OF_A_PART = (
    "Above is part {} of {} of the sources, and others read the rest. Report all in it that bears on your "
    "task, and no gaps; no claims at all is a fine answer."
)
_REPAIR = """\
A program looked for your claims on their pages, and these failed:

{faults}

Give again only those that you can mend, in the same JSON form: say what the page says and copy its sentence \
exactly, mend its query, or cite another source that you have read. Leave out the rest."""
# read_page stands in for web_extract, since it shows the very text that the check sees. And a model
# that reads strangers' pages has no use for the saved logins that later builds put in `browser`.
_WITHHELD = ("web_extract", "browser_vault")
_NO_CLAIMS = re.compile(r"""claims["']?\s*:\s*\[\s*\]|^\s*\[\s*\]\s*$""")
_ALIKE = 0.5
_MOST_GAPS = 5
_MOST_PARTS_UNASKED = 20
"""Each costs a call. For more, the planner's `read_all` is not enough, and the user must ask."""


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
            sql = " ".join(replies.strings(item.get("sql")))
            found.setdefault((said, url), Claim(f"{task_id}.{number}", said, url, tuple(quotes), sql=sql))
    return list(found.values())


def research(
    task: PlannedTask, inputs: Mapping[str, str], commission: Commission
) -> tuple[Work, Answer, list[Claim]]:
    sources, brief = commission.sources, task.brief(inputs)
    reader = Reader(sources, commission.session.run)
    parts = reading.in_parts(sources, sources.addresses, reading.PART) if task.read_all else []
    if len(parts) > _MOST_PARTS_UNASKED and not commission.request.read_all:
        commission.warn(
            f"task {task.id} did not read all, which takes {len(parts)} calls; --read-all allows it"
        )
        parts = []
    if len(parts) > 1:
        work, answer, claims = _read_in_parts(task, brief, parts, reader, commission)
    else:
        query = f"{task.goal} {task.context} {commission.request.objective}"
        text, sight = (reader.pager.shown(parts[0]), parts[0]) if parts else reader.opening(query)
        work, answer, claims = _ask(task, task.id, brief, text, sight, commission)
    if claims:
        summary = f"{sum(map(has_passed, claims))} of {counted(len(claims), 'claim')} passed the check"
        commission.session.report(task.id, answer.status, summary)
    return work, answer, claims


def _read_in_parts(
    task: PlannedTask, brief: str, parts: Sequence[Sight], reader: Reader, commission: Commission
) -> tuple[Work, Answer, list[Claim]]:
    """A researcher for each part. What one of them misses may be in another, so their gaps do not count."""

    def read(number: int) -> tuple[Work, Answer, list[Claim]]:
        sight, own = parts[number - 1], f"{brief}\n\n{_OF_A_PART.format(number, len(parts))}"
        text = reader.pager.shown(sight, says_rest=False)
        return _ask(task, f"{task.id} part {number}", own, text, sight, commission)

    done = commission.crew.calls.each(read, range(1, len(parts) + 1))
    unique = {(each.text, each.url, has_passed(each)): each for _, _, own in done for each in own}
    claims = [replace(each, id=f"{task.id}.{n}") for n, each in enumerate(unique.values(), start=1)]
    answers = [answer for _, answer, _ in done]
    answer = next((each for each in answers if each.status != "ok"), answers[0])
    if answer.error:
        lost = sum(bool(each.error) for each in answers)
        answer = replace(answer, error=f"{lost} of its {len(parts)} parts went unread ({answer.error})")
    said = tuple(reply for work, _, _ in done for reply in work.replies)
    return Work(task, said, hint=answer.hint), answer, claims


def _ask(
    task: PlannedTask, label: str, brief: str, text: str, sight: Sight, commission: Commission
) -> tuple[Work, Answer, list[Claim]]:
    crew, sources, objective = commission.crew, commission.sources, commission.request.objective
    reader = Reader(sources, commission.session.run)
    granted = crew.tools("researcher", task.toolsets) if commission.has_web else ()
    tools = tuple(tool for tool in granted if not tool.startswith(_WITHHELD))
    reads = commission.has_web or not reader.is_all(sight)
    ask = partial(
        crew.ask,
        "researcher",
        tools=tools,
        host_tools=[reader.tool()] if reads else [],
        held_back=tuple(tool for tool in tools if tool.startswith("browser")),
    )
    # What siblings share comes first, so that a provider can cache it.
    parts = [_FORMAT, _QUERIES if reads else "", f"Objective:\n{objective}", text, brief]
    basis = json.dumps([brief, sources.addresses])
    earlier = crew.stored(label, basis)
    answer = ask(label, "\n\n".join(filter(None, parts)), _complaint, basis=basis)
    was_reused = earlier and earlier.status == "ok"  # what it was shown then need not be this
    if not answer.error and not was_reused:
        reader.note(sight)
    claims, said = _checked(answer, task, sources), [answer.text]
    failed = [each for each in claims if not has_passed(each)]
    if failed and _may_repair(label, answer, commission):
        prompt = _REPAIR.format(faults="\n".join(_fault_lines(each, sources) for each in failed))
        again = ask(f"{label} repair", prompt, continues=answer.folder, basis=answer.folder)
        if again.error:
            commission.warn(f"the failed claims of task {label} were not repaired: {again.error}")
        claims, said = _mended(claims, _checked(again, task, sources)), [*said, again.text]
    gaps = tuple(one_line(each, 300) for each in replies.strings_under("gaps", answer.text)[:_MOST_GAPS])
    return Work(task, tuple(filter(None, said)), hint=answer.hint, gaps=gaps), answer, claims


def _mended(claims: Sequence[Claim], offered: Sequence[Claim]) -> list[Claim]:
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


def _may_repair(label: str, answer: Answer, commission: Commission) -> bool:
    if not answer.folder or commission.session.stopped():
        return False
    if commission.allowance.allows_more_research():
        return True
    if commission.crew.stored(f"{label} repair", answer.folder):  # it is already paid for
        return True
    commission.warn(f"the failed claims of task {label} were not repaired, to leave the budget for writing")
    return False


def _fault_lines(claim: Claim, sources: GivenSources) -> str:
    lines = [f"- {one_line(claim.text, 600)} ({claim.url or 'no source'})", f"Why: {claim.reason}"]
    return "\n  ".join([*lines, *(f"The page has: {one_line(each, 600)}" for each in sources.nearest(claim))])
