"""The result of `run`, for people."""

from polyroute.cli import results
from polyroute.cli.output import say
from polyroute.delegate.outcome import Outcome
from polyroute.runs.views import RunView


def show_result(view: RunView, outcome: Outcome) -> None:
    if outcome.text:
        say(outcome.text.rstrip())
    results.remarks(view)
    results.footer(view)
