"""The sources that the user gave: read by code, and bound to claims."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path

from msgspec.structs import replace

from polyroute.brain import stored
from polyroute.brain.findings import Gap
from polyroute.checking import negation, rulings
from polyroute.checking.claims import Claim
from polyroute.checking.reports import naming
from polyroute.errors import PolyrouteError
from polyroute.figures import words
from polyroute.formats.folders import FolderReader
from polyroute.runs.store import RUN_FILE, Run
from polyroute.settings import Sources
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.fetching.library import Library
from polyroute.sources.fetching.logins import taken_out
from polyroute.sources.index import Index
from polyroute.sources.page import Page
from polyroute.sources.shelf import MAX_SOURCES, Shelf

_NEAREST = 3
_MENDED = "a paraphrased quote was replaced by the page's own sentence"


class GivenSources:
    def __init__(
        self,
        named: Sequence[str],
        only: bool,
        rules: Sources,
        copies: Path,
        cwd: Path,
        *,
        follows: Sequence[Run] = (),
        logins: Mapping[str, str] | None = None,
        stop: Callable[[], bool] = bool,
    ) -> None:
        """A run that it `follows`, or whose folder is named, gives its claims and its own given sources."""
        self._only = only
        self.named = tuple(str(_local(name, cwd) or name) for name in named)
        self.listing = FolderReader(only_text=True)
        references, runs = _expanded(named, cwd, self.listing)
        runs = list({run.id: run for run in (*follows, *runs)}.values())
        self.earlier = {run.id: stored.load(run) for run in runs}
        inherited = [address for each in self.earlier.values() for address in each.given]
        if len(references) > MAX_SOURCES:
            raise PolyrouteError(f"past the limit of {MAX_SOURCES} sources", hint="Name a smaller folder.")
        given: dict[str, str] = {}
        room = len(references) + len(inherited) + 32
        opened = partial(
            Library, rules, copies, cwd, lambda path: str(path) in given, room, logins=logins, stop=stop
        )
        self.library = opened(earlier=[run.folder / "pages" for run in runs])
        given.update({self.library.address(reference): reference for reference in references})
        if runs:  # a file that is named again is read as it is now, and not from the earlier copy
            with opened() as fresh:
                for address in filterfalse(is_url, given):
                    fresh.page(address)
        self.fresh = set(given)
        """Those that are read as they are now, and not from an earlier run's copies."""
        self.addresses: list[str] = []
        self.gaps: list[Gap] = []
        self.library.prefetch(given)
        self._take({**dict.fromkeys(map(self.library.address, inherited), ""), **given}, named)
        self.folders = [each for each in self.named if not is_url(each) and os.path.isdir(each)]
        self.shelf = Shelf(self.addresses, self.index)
        if named and not self.addresses and not runs:
            empty = "; ".join(["the folder has no documents", *self.listing.warnings])
            reason = self.gaps[0].message if self.gaps else empty
            raise PolyrouteError(f"no --source could be read: {reason}", hint="Mend that, or name another.")

    def _take(self, given: Mapping[str, str], named: Sequence[str]) -> None:
        """A source that cannot be read is a gap, and stops no other. One that does not exist is a slip."""
        identities = set()
        for address, reference in given.items():
            page, noun = self.library.page(address), "source" if is_url(address) else "file"
            if page.status == "not_found" and reference in named and not is_url(address):
                raise PolyrouteError(f"--source {reference}: {page.reason}", hint="Check that path.")
            if page.status != "ok":
                message = f"the {noun} {address} was not read: {page.reason}"
                self.gaps.append(Gap("unread", message, address, resumable=reference in named))
            elif (identity := self.library.identity(address)) not in identities:
                identities.add(identity)
                self.addresses.append(address)
                if page.reason:
                    message = f"the {noun} {address} was read only in part: {page.reason}"
                    self.gaps.append(Gap("unread", message, address, resumable=False))
        self._allowed = {*given, *identities}

    def page(self, address: str) -> Page:
        return self.library.open(address)[0]

    def index(self, address: str) -> Index:
        return self.library.open(address)[1]

    def name_of(self, address: str) -> str:
        return naming.name_and_date(self.page(address))

    @property
    def size(self) -> int:
        return sum(len(self.page(address).text) for address in self.addresses)

    def within(self, folder: str) -> list[str]:
        """The given files under a folder; all given sources, if none is named."""
        if is_url(folder):
            return []
        start = os.path.join(self.library.address(folder), "") if folder else ""
        return [each for each in self.addresses if each.startswith(start)]

    def meant(self, reference: str) -> str:
        """A model may name a given file without its folder."""
        alike = [each for each in self.addresses if each.endswith(os.sep + reference)]
        return alike[0] if len(alike) == 1 and not is_url(reference) else reference

    def is_allowed(self, reference: str) -> bool:
        return not self._only or self.library.address(reference) in self._allowed

    def prefetch(self, claims: Sequence[Claim]) -> None:
        self.library.prefetch(
            claim.url for claim in claims if (claim.quotes or claim.sql) and self.is_allowed(claim.url)
        )

    def checked(self, claim: Claim) -> Claim:
        """Check a claim at its URL; if its quotes are not there but in a given source, bind it to that."""
        claim = replace(claim, url=self.meant(taken_out(claim.url, {})))
        if claim.sql:
            if not (claim.url and self.is_allowed(claim.url)):
                return replace(claim, status="uncited", reason="its query names no given source")
            page, index = self.library.open(claim.url)
            return rulings.checked(replace(claim, url=page.url, quotes=()), index)
        if not claim.quotes:
            return replace(claim, status="quote_missing", reason="it came with no quote")
        return self._quoted(claim)

    def _quoted(self, claim: Claim) -> Claim:
        own = [self.library.address(claim.url)] if claim.url and self.is_allowed(claim.url) else []
        results = []
        for mend_quotes in (False, True):
            for url in dict.fromkeys([*own, *self.addresses]):
                index = self.index(url)
                quotes = tuple(_mended(each, claim, index) if mend_quotes else each for each in claim.quotes)
                result = rulings.checked(replace(claim, url=url, quotes=quotes), index)
                if quotes != claim.quotes and not result.reason:
                    result = replace(result, reason=_MENDED)
                if result.status == "unjudged" or (result.sentences and url in own):
                    return result
                results.append(result)
        if not results:
            return replace(claim, status="uncited", reason="it names no source")
        unfound = replace(results[0], url=own[0] if own else claim.url)
        return next((result for result in results if result.sentences), unfound)

    def nearest(self, claim: Claim) -> list[str]:
        """The sentences of its page that a failed claim may have meant."""
        has_no_page = claim.status in ("not_found", "unreachable", "uncited")
        if has_no_page or claim.sql or not self.is_allowed(claim.url):
            return []
        index = self.index(claim.url)
        best = index.best(" ".join([claim.text, *claim.quotes]), _NEAREST)
        return list(dict.fromkeys([*claim.sentences, *(index.units[unit] for unit in best)]))[:_NEAREST]


def _mended(quote: str, claim: Claim, index: Index) -> str:
    """The sentence that a quote paraphrases: most of its words and the claim's, and the same facts."""
    if index.find(quote):
        return quote
    for unit in index.best(quote, _NEAREST):
        sentence = index.units[unit]
        if all(
            words.share(set(words.terms(text)), set(words.terms(sentence))) >= least
            and negation.is_negated(text) == negation.is_negated(sentence)
            and rulings.checked(Claim("", text, quotes=(sentence,)), index).status == "unjudged"
            for text, least in ((quote, 0.6), (claim.text, 0.7))
        ):
            return sentence
    return quote


def _expanded(named: Sequence[str], cwd: Path, listing: FolderReader) -> tuple[list[str], list[Run]]:
    """Each folder as its files. The files of a run hold what it rejected too, so a run stays a run."""
    references, runs = [], []
    for name in named:
        path = _local(name, cwd)
        if not path or not os.path.isdir(path):
            references.append(name)
            continue
        files = list(listing.files(path))
        folders = [
            file.parent for file in files if file.name == RUN_FILE and stored.is_run_folder(file.parent)
        ]
        references += [str(file) for file in files if not any(map(file.is_relative_to, folders))]
        found = (Run(folder.resolve()) for folder in folders)
        runs += [run for run in found if run.folder == path.resolve() or stored.has_findings(run)]
    return references, runs


def _local(name: str, cwd: Path) -> Path | None:
    return None if is_url(name) else cwd / os.path.expanduser(name)
