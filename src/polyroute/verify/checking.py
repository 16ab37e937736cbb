"""Which pages each sentence is held against. It goes page by page, so that memory does not grow with them."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from itertools import filterfalse, islice
from pathlib import Path

from polyroute.checking import proofs
from polyroute.checking.proofs import Cited, Proof
from polyroute.checking.reports.naming import place_of
from polyroute.checking.rulings import Checker, Ruling
from polyroute.citations import limits
from polyroute.citations.sentence import Sentence
from polyroute.figures import notation
from polyroute.formats.text import listed
from polyroute.runs.watching import Tally, Watcher
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.fetching.library import Library
from polyroute.sources.shelf import Shelf
from polyroute.verify import marks, own_work, standing
from polyroute.verify.opening import Manuscript
from polyroute.verify.request import VerifyRequest

_BETWEEN_LOOKS = 10
"""Sentences. A look for a request to stop goes to the disk."""


class Examination:
    def __init__(
        self, manuscript: Manuscript, request: VerifyRequest, library: Library, stop: Callable[[], bool]
    ) -> None:
        sentences, self._text, self._request = manuscript.sentences, manuscript.source.text, request
        self._sentences, self._library, self._stop = sentences, library, stop
        self.address = cache(library.address)
        sample = " ".join(each.text[:500] for each in islice(sentences, 300))
        self.checker = Checker(
            lambda url: library.open(self.address(url))[1], notation.uses_decimal_comma(sample)
        )
        self._stated = cache(lambda number: self.checker.stated(sentences[number]))
        self._found = [Ruling(each, [marks.uncited(each)]) for each in sentences]
        self.warnings: list[str] = []
        self.gaps: list[str] = []
        self.passed_over: list[str] = []

    def rulings(self, given: Sequence[str], watcher: Watcher) -> list[Ruling]:
        """One for each sentence. `given` are the user's sources, for the sentences that cite none."""
        wanted: dict[int, Sequence[str]] = {}
        is_own_work, self_cited = cache(self._is_own_work), set()
        for number, each in enumerate(self._sentences):
            reason = _why_not(each)
            if reason and (each.urls or each.covered_by or given):
                self._leave(number, reason)
            elif others := list(filterfalse(is_own_work, each.urls or each.covered_by)):
                wanted[number] = others
            elif each.urls:
                self._leave(number, "it cites only itself, or an export of polyroute's")
                self_cited.add(number)
        named = dict.fromkeys([*(url for urls in wanted.values() for url in urls), *given])
        self._library.prefetch(named, lambda done, total: watcher.tally(Tally("pages", total, done)))
        self._rule(wanted)
        usable = self._usable(given)
        if usable and not self._stop():
            self._rule(self._among(usable, self_cited))
        if names := listed([place_of(each) for each in self.passed_over]):
            self.warnings.append(f"passed over, as polyroute's exports or copies of the document: {names}")
        return self._found

    def _among(self, given: Sequence[str], self_cited: Container[int]) -> dict[int, Sequence[str]]:
        """For each sentence that is still without a source, those of the given ones that speak of it."""
        shelf, wanted = Shelf(given, self.checker.index_of), dict[int, Sequence[str]]()
        for number, ruling in enumerate(self._found):
            sentence = ruling.sentence
            is_uncited = not sentence.urls and standing.claims_of(ruling)[0].status == "uncited"
            if not is_uncited and number not in self_cited:
                continue
            figures = [each.figure for each in self._stated(number)]
            if sentence.queries:
                wanted[number] = given
            elif (figures or sentence.quotations or self._request.use_model) and not self._stop():
                wanted[number] = shelf.about(f"{sentence.text} {sentence.header}", figures)
        return wanted

    def _leave(self, number: int, reason: str) -> None:
        sentence = self._sentences[number]
        self._found[number] = Ruling(sentence, [marks.unchecked(sentence, reason)])

    def _is_own_work(self, url: str) -> bool:
        address, own = self.address(url), self.address(self._request.address)
        if address == own or is_url(address):
            return address == own
        return own_work.is_same_file(Path(address), Path(own)) or own_work.is_export(Path(address))

    def _usable(self, given: Sequence[str]) -> list[str]:
        """A source that cannot be read is a gap, and does not keep the others from being used."""
        usable: list[str] = []
        own = own_work.wording(self._text) if given else []
        for source in given:
            page, name = self._library.page(source), place_of(source)
            if page.status != "ok":
                if not self._stop():
                    self.gaps.append(f"{name} could not be checked against: {page.reason}")
                continue
            self._note(source, page.reason)
            likeness = own_work.likeness(own, page.text)
            if likeness == "copy":
                self.passed_over.append(source)
                continue
            usable.append(source)
            if likeness == "draft" and source not in self._request.against:
                self.gaps.append(f"{name} may be a draft of the document; move it, or name it as a --source")
        return usable

    def _note(self, source: str, unread_part: str) -> None:
        if not unread_part:
            return
        warning = f"{place_of(self.address(source))}: {unread_part}"
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _rule(self, wanted: Mapping[int, Sequence[str]]) -> None:
        """Holds each numbered sentence against its pages."""
        on_page: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, urls in wanted.items():
            self._leave(number, "the run was stopped before it was checked")
            for url in urls:
                on_page[self.address(url)].append((number, url))
        pending: dict[int, dict[str, list[Proof]]] = defaultdict(dict)
        for address, citing in on_page.items():
            page, index = self._library.open(address)
            for count, (number, url) in enumerate(citing):
                # After a stop, the library gives its pages as unreachable.
                if count % _BETWEEN_LOOKS == 0 and self._stop():
                    return
                sentence, stated, done = self._sentences[number], self._stated(number), pending[number]
                done[url] = proofs.with_queries(sentence, stated, Cited(url, sentence.quotes), index)
                if len(done) == len(wanted[number]):
                    self._conclude(number, [proof for each in wanted[number] for proof in done[each]])
                    del pending[number]
            if page.status == "ok":
                self._note(address, page.reason)

    def _conclude(self, number: int, found: Sequence[Proof]) -> None:
        sentence, stated = self._sentences[number], self._stated(number)
        needed = proofs.needed(sentence, stated, found)
        self._found[number] = self.checker.ruling(sentence, stated, needed)
        for each in needed:
            if each.cited.sql and each.is_read:
                self._note(each.cited.url, each.claim.reason)


def _why_not(sentence: Sentence) -> str:
    if len(sentence.text) > limits.LONGEST_SENTENCE:
        return f"the sentence is past the limit of {limits.LONGEST_SENTENCE:,} characters"
    if len(sentence.urls) + len(sentence.covered_by) + len(sentence.queries) > limits.MOST_SOURCES:
        return f"the sentence is past the limit of {limits.MOST_SOURCES} sources"
    return "a part of it is a picture, which code cannot read" if sentence.has_picture else ""
