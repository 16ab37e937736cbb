"""A builder's task. Its words are no evidence: only a figure that its command worked out and printed is.

Code cannot tell whether the command computes the right thing, so the verifier and the report are shown it.
"""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from polyroute.brain.commission import Commission
from polyroute.brain.findings import BuilderStep, Computation, Work
from polyroute.brain.plan import PlannedTask
from polyroute.checking.reports.naming import is_web
from polyroute.formats.text import listed
from polyroute.runs.answers import Answer
from polyroute.runtimes.fences import DENIED_FORMS
from polyroute.runtimes.jobs import ToolUse

# A figure with its sign, currency and the word after it: "-$1,200.50 million", "17,9 %"
_FIGURE = re.compile(r"(?<![\w.])([-−]?[$€£¥]?)(\d+(?:[.,]\d+)*)((?: ?%| ?[^\W\d_]+(?![\w:=]))?)")
_DIGITS = re.compile(r"\d+(?:[.,_]\d+)*(?:[eE][-+]?\d{1,2})?")
_THOUSANDS = [Decimal(1000) ** -power for power in range(5)]
_SHOWN_CHARACTERS = 3000
_MOST_FIGURES = 2000
_MOST_FILES = 30


def build(task: PlannedTask, inputs: Mapping[str, str], commission: Commission) -> tuple[Work, Answer]:
    if missing := [id for id, output in inputs.items() if not output]:
        return Work(task), Answer(status="failed", error=f"it needs {', '.join(missing)}, which gave nothing")
    crew, run, brief = commission.crew, commission.session.run, task.brief(inputs)
    folder, earlier = run.folder / "work" / task.id, crew.stored(task.id, brief)
    with run.writing(folder):
        if not earlier or earlier.status != "ok":  # nobody could say who wrote what an earlier start left
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
    files = [each for each in commission.sources.addresses if not is_web(each)]
    given = f"The given files, which you may read: {listed(files, _MOST_FILES)}" if files else ""
    parts = [DENIED_FORMS, f"Objective:\n{commission.request.objective}", given, brief]
    prompt, tools = "\n\n".join(filter(None, parts)), crew.tools("builder", task.toolsets)
    answer = crew.ask("builder", task.id, prompt, tools=tools, cwd=folder, basis=brief)
    found = None if answer.error else _computation(answer.text, answer.tool_uses, "\n".join(inputs.values()))
    return Work(task, (answer.text,) if answer.text else (), found, answer.hint), answer


def _computation(text: str, uses: Sequence[ToolUse], given: str) -> Computation | None:
    """What of a builder's answer can be cited. `given` holds the checked figures that it started from."""
    found, commands = _worked_out(uses)
    if not found:
        return None
    figures = [each[0] for each in found]
    printed = {value for each in found for value in _values(each[2])}
    told = [each[0] for each in _FIGURE.finditer(text) if _is_among(each[2], printed, _scales(each[3]))]
    known = {value for each in _FIGURE.finditer(given) for value in _values(each[2])}
    summary = _FIGURE.sub(
        lambda each: each[0] if each[0] in told or known & _values(each[2]) else f"[…]{each[3]}", text
    )
    if not told:
        summary += f"\nIts command printed: {', '.join(figures[-20:])}"
    return Computation(summary, tuple(dict.fromkeys([*told, *figures])), tuple(commands))


def _worked_out(uses: Sequence[ToolUse]) -> tuple[list[re.Match[str]], list[BuilderStep]]:
    """The figures that were printed before the builder had typed them anywhere, and their commands."""
    typed: set[Decimal] = set()
    figures: list[re.Match[str]] = []
    commands: list[BuilderStep] = []
    written: list[str] = []
    for use in uses:
        own = use.command or "\n".join(_texts(use.arguments))
        typed.update(value for digits in _DIGITS.findall(own) for value in _typed_values(digits))
        if use.command or use.wrote:
            written.append(own.strip())
        if not use.command or use.failed:
            continue
        found = list(_FIGURE.finditer(use.output))[-_MOST_FIGURES:]
        if new := [each for each in found if not _is_among(each[2], typed, [1])]:
            figures += new
            commands.append(BuilderStep(_shortened("\n".join(written)), _shortened(use.output)))
            written = []
    return figures, commands


def _texts(arguments: Mapping[str, object]) -> Iterator[str]:
    for value in arguments.values():
        yield value if isinstance(value, str) else json.dumps(value)


def _values(digits: str) -> set[Decimal]:
    """1,250 is a little more than a thousand or, in German, a little more than one."""
    spellings = (digits.replace(",", ""), digits.replace(".", "").replace(",", ".") if "," in digits else "")
    return {Decimal(each) for each in spellings if re.fullmatch(r"\d{1,40}(?:\.\d{1,40})?(?:[eE].*)?", each)}


def _typed_values(digits: str) -> set[Decimal]:
    """In code, a comma may also part two numbers, and a fraction may be printed as a percentage."""
    values = {value for each in (digits, *digits.split(",")) for value in _values(each.replace("_", ""))}
    return values | {value * 100 for value in values if value < 1}


def _scales(unit: str) -> Sequence[Decimal | int]:
    """A printed ratio may be told as a percentage, and a printed sum in thousands or millions."""
    if "%" in unit or unit.strip().startswith("per"):
        return [1, 100]
    return _THOUSANDS if unit else [1]


def _is_among(digits: str, values: set[Decimal], scales: Sequence[Decimal | int]) -> bool:
    """Whether one of the values gives the figure, at the figure's precision."""
    for figure in _values(digits):
        half_step = Decimal(5).scaleb(int(figure.as_tuple().exponent) - 1)
        if any(abs(value * scale - figure) <= half_step for value in values for scale in scales):
            return True
    return False


def _shortened(text: str) -> str:
    half = _SHOWN_CHARACTERS // 2
    return text.strip() if len(text) <= 2 * half else f"{text[:half]}\n[…]\n{text[-half:]}"
