"""How much of each given source the researchers have seen."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from polyroute.brain.findings import Coverage, Findings, Gap
from polyroute.brain.sources import GivenSources
from polyroute.checking.reports.naming import place_of
from polyroute.formats.text import counted, listed
from polyroute.runs.store import Run
from polyroute.sources import views
from polyroute.sources.page import Page
from polyroute.sources.views import Span

_LOG = "shown"
_MOST_NAMED = 5


def note(run: Run, shown: Mapping[str, Sequence[Span]], searched: Sequence[str]) -> None:
    if shown or searched:
        run.append(_LOG, (shown, searched))


def measured(findings: Findings, sources: GivenSources, run: Run) -> Findings:
    """A follow-up counts what earlier runs saw, and answers only for the sources that are new."""
    spans, searched = defaultdict[str, list[Span]](list), set[str]()
    for shown, queried in run.entries(_LOG, tuple[dict[str, list[Span]], list[str]]):
        searched.update(queried)
        for address, own in shown.items():
            spans[address] += own
    earlier = {each.url: each for found in sources.earlier.values() for each in found.coverage}
    earlier = {url: each for url, each in earlier.items() if url not in sources.fresh}
    if not (spans or searched) and any(each.replies for each in findings.work):
        return findings  # its researchers' answers are from a release that kept no such log
    coverage = []
    for address in sources.addresses:
        before = earlier.get(address, Coverage(address, 0, False))
        share = max(_share(sources.page(address), spans[address]), before.shown)
        coverage.append(Coverage(address, share, address in searched or before.searched))
    new = sources.fresh - {each.url for each in findings.passed}
    unseen = [each.url for each in coverage if each.url in new and not (each.shown or each.searched)]
    findings = replace(findings, coverage=tuple(coverage))
    return findings.with_gaps(_gap(unseen, sources)) if unseen else findings


def _share(page: Page, shown: Sequence[Span]) -> float:
    """Of its text without menus and footers. It is 0 and 1 only for nothing and for all."""
    whole = views.whole(page)
    missing = views.size(views.merged([*whole, *shown])) - views.size(views.merged(shown))
    share = 1 - missing / views.size(whole)
    return max(math.floor(share * 10_000), 1) / 10_000 if share > 0 else 0.0


def _gap(unseen: Sequence[str], sources: GivenSources) -> Gap:
    """The few files of a folder that fit the question least are named, but leave the run whole."""
    names, given = listed(list(map(place_of, unseen)), _MOST_NAMED), len(sources.addresses)
    in_folders = {each for folder in sources.folders for each in sources.within(folder)}
    is_slight = 4 * len(unseen) <= given and in_folders.issuperset(unseen)
    message = f"{len(unseen):,} of {counted(given, 'given source')} went unread and unsearched: {names}"
    hint = "" if is_slight else "to have every source read whole, ask again with --read-all"
    return Gap("unread", message, names, resumable=False, hint=hint)
