"""Which pages each sentence is held against. It goes page by page, so that memory does not grow with them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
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
            if (reason := _why_not(each)) and (each.urls or each.covered_by or given):
                self._leave(number, reason)
            elif others := list(filterfalse(is_own_work, each.urls or each.covered_by)):
                wanted[number] = others
            elif each.urls:
                self._leave(number, "it cites only itself, or an export of polyroute's")
                self_cited.add(number)
        named = dict.fromkeys([*(url for urls in wanted.values() for url in urls), *given])
        self._library.prefetch(named, lambda done, total: watcher.tally(Tally("pages", total, done)))
        self._rule(wanted)
        if (usable := self._usable(given)) and not self._stop():
            shelf, wanted = Shelf(usable, self.checker.index_of), {}
            for number, ruling in enumerate(self._found):
                sentence = ruling.sentence
                if number in self_cited or (
                    standing.claims_of(ruling)[0].status == "uncited" and not sentence.urls
                ):
                    figures = [each.figure for each in self._stated(number)]
                    if sentence.queries:
                        wanted[number] = usable
                    elif (figures or sentence.quotations or self._request.use_model) and not self._stop():
                        wanted[number] = shelf.about(f"{sentence.text} {sentence.header}", figures)
            self._rule(wanted)
        if names := listed([place_of(each) for each in self.passed_over]):
            self.warnings.append(f"passed over, as polyroute's exports or copies of the document: {names}")
        return self._found

    def _leave(self, number: int, reason: str) -> None:
        self._found[number] = Ruling(
            self._sentences[number], [marks.unchecked(self._sentences[number], reason)]
        )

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
                self.gaps += [] if self._stop() else [f"{name} could not be checked against: {page.reason}"]
                continue
            self._note(source, page.reason)
            likeness = own_work.likeness(own, page.text)
            (self.passed_over if likeness == "copy" else usable).append(source)
            if likeness == "draft" and source not in self._request.against:
                self.gaps.append(f"{name} may be a draft of the document; move it, or name it as a --source")
        return usable

    def _note(self, source: str, unread_part: str) -> None:
        if (
            unread_part
            and (warning := f"{place_of(self.address(source))}: {unread_part}") not in self.warnings
        ):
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
                    in_order = [proof for each in wanted[number] for proof in done[each]]
                    needed = proofs.needed(sentence, stated, in_order)
                    self._found[number] = self.checker.ruling(sentence, stated, needed)
                    for each in (each for each in needed if each.cited.sql and each.is_read):
                        self._note(each.cited.url, each.claim.reason)
                    del pending[number]
            self._note(address, page.reason if page.status == "ok" else "")


def _why_not(sentence: Sentence) -> str:
    if len(sentence.text) > limits.LONGEST_SENTENCE:
        return f"the sentence is past the limit of {limits.LONGEST_SENTENCE:,} characters"
    if len(sentence.urls) + len(sentence.covered_by) + len(sentence.queries) > limits.MOST_SOURCES:
        return f"the sentence is past the limit of {limits.MOST_SOURCES} sources"
    return "a part of it is a picture, which code cannot read" if sentence.has_picture else ""
