"""The check by code. It goes page by page, so that memory does not grow with their number."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import filterfalse, islice
from pathlib import Path

from msgspec.structs import replace

from polyroute.checking import check
from polyroute.checking.reports.naming import place_of
from polyroute.citations.sentence import Sentence
from polyroute.figures import numbers
from polyroute.formats.text import listed
from polyroute.runs.watching import Tally, Watcher
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.fetching.library import Library
from polyroute.verify import own_work, rulings
from polyroute.verify.opening import Manuscript
from polyroute.verify.request import VerifyRequest
from polyroute.verify.rulings import Ruling
from polyroute.verify.trials import Examiner, Trial

_Rule = Callable[[Sentence, Sequence[Trial], bool], Ruling]
_STOPPED = "the run was stopped before it was checked"


class Checker:
    def __init__(
        self, manuscript: Manuscript, request: VerifyRequest, library: Library, stop: Callable[[], bool]
    ) -> None:
        sentences, self._text, self._request = manuscript.sentences, manuscript.source.text, request
        self._sentences, self.library, self._stop = sentences, library, stop
        self.address = cache(library.address)
        self.decimal_comma = numbers.uses_decimal_comma(
            " ".join(each.text[:500] for each in islice(sentences, 300))
        )
        self._examiner = Examiner(library, self.decimal_comma, wide=request.use_model)
        self.warnings: list[str] = []
        self.gaps: list[str] = []
        self.passed_over: list[str] = []

    def rulings(self, given: Sequence[str], watcher: Watcher) -> list[Ruling]:
        """One for each sentence. `given` are the user's sources, for the sentences that cite none."""
        sentences = self._sentences
        found = [Ruling(each, [rulings.uncited(each)]) for each in sentences]
        wanted: dict[int, Sequence[str]] = {}
        is_own_work, self_cited = cache(self._is_own_work), set()
        for number, each in enumerate(sentences):
            if (limit := rulings.past_limit(each)) and (each.urls or each.covered_by or given):
                found[number] = rulings.unchecked(each, limit)
            elif others := list(filterfalse(is_own_work, each.urls or each.covered_by)):
                wanted[number] = others
            elif each.urls:
                found[number] = rulings.unchecked(each, "it cites only itself, or an export of polyroute's")
                self_cited.add(number)
        self._fetch([*(url for urls in wanted.values() for url in urls), *given], watcher)
        self._rule(wanted, found, _by_its_sources)
        if usable := self._usable(given):
            left = [n for n, each in enumerate(found) if _needs_a_source(each, n in self_cited)]
            self._rule({} if self._stop() else dict.fromkeys(left, usable), found, rulings.as_given)
        if names := listed([place_of(each) for each in self.passed_over]):
            self.warnings.append(f"passed over, as polyroute's exports or copies of the document: {names}")
        return found

    def _is_own_work(self, url: str) -> bool:
        address, own = self.address(url), self.address(self._request.address)
        if address == own or is_url(address):
            return address == own
        return own_work.is_same_file(Path(address), Path(own)) or own_work.is_export(Path(address))

    def _fetch(self, urls: Iterable[str], watcher: Watcher) -> None:
        addresses = dict.fromkeys(map(self.address, filter(is_url, urls)))
        self.library.prefetch(addresses, lambda done, total: watcher.tally(Tally("pages", total, done)))

    def _usable(self, given: Sequence[str]) -> list[str]:
        """A source that cannot be read is a gap, and does not keep the others from being used."""
        usable: list[str] = []
        own = own_work.wording(self._text) if given else []
        for source in given:
            page, name = self.library.page(source), place_of(source)
            if page.status != "ok":
                self.gaps += [] if self._stop() else [f"{name} could not be checked against: {page.reason}"]
                continue
            likeness = own_work.likeness(own, page.text)
            (self.passed_over if likeness == "copy" else usable).append(source)
            if likeness == "draft" and source not in self._request.against:
                self.gaps.append(f"{name} may be a draft of the document; move it, or name it as a --source")
        return usable

    def _rule(self, wanted: dict[int, Sequence[str]], found: list[Ruling], rule: _Rule) -> None:
        """Hold each numbered sentence against its pages, and put the ruling in its place in `found`."""
        on_page: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, urls in wanted.items():
            found[number] = rulings.unchecked(self._sentences[number], _STOPPED)
            for url in urls:
                on_page[self.address(url)].append((number, url))
        pending: dict[int, dict[str, Trial]] = defaultdict(dict)
        for address, citing in on_page.items():
            for number, url in citing:
                sentence, urls, done = self._sentences[number], wanted[number], pending[number]
                done[url] = self._examiner.trial(sentence, url, address, alone=len(urls) == 1)
                if self._stop():  # after a stop, the library gives its pages as unreachable
                    return
                if len(done) == len(urls):
                    ruling = rule(sentence, [done[each] for each in urls], self.decimal_comma)
                    found[number] = replace(
                        ruling, trials=[replace(each, support=None) for each in ruling.trials]
                    )
                    del pending[number]
            page = self.library.open(address)[0]
            if page.status == "ok" and page.reason:
                self.warnings.append(f"{place_of(address)}: {page.reason}")


def _by_its_sources(sentence: Sentence, trials: Sequence[Trial], decimal_comma: bool) -> Ruling:
    if not sentence.urls:
        return rulings.as_covered(sentence, trials, decimal_comma)
    ruling = rulings.as_cited(sentence, trials, decimal_comma)
    if len(trials) == 1:
        return ruling
    claims = [replace(each, id=f"{sentence.id}.{n}") for n, each in enumerate(ruling.claims, start=1)]
    return replace(ruling, claims=claims)


def _needs_a_source(ruling: Ruling, cites_itself: bool) -> bool:
    sentence = ruling.sentence
    is_free = cites_itself or (ruling.claims[0].status == "uncited" and not sentence.urls)
    return is_free and bool(sentence.quotations or check.has_figures(sentence.text))
