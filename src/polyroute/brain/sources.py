"""The sources that the user gave: read by code, shown to researchers, and bound to claims."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.evidence import words
from polyroute.evidence.check import Claim, check
from polyroute.evidence.fetching.addresses import is_url
from polyroute.evidence.fetching.library import Library
from polyroute.evidence.index import PASSAGE_CHARACTERS
from polyroute.formats.files import is_media, walk
from polyroute.runtimes.jobs import HostTool
from polyroute.settings import Sources

MAX_SOURCES = 500
_PROMPT_CHARACTERS = 24_000
_MOST_SHOWN = 12


class GivenSources:
    def __init__(
        self,
        named: Sequence[str],
        only: bool,
        rules: Sources,
        copies: Path,
        cwd: Path,
        *,
        logins: Mapping[str, str] | None = None,
        stop: Callable[[], bool] = bool,
    ) -> None:
        self.only = only
        self.named = tuple(str(_local(name, cwd) or name) for name in named)
        folders = {
            name: [file for file in walk(path) if not is_media(file)]
            for name in named
            if (path := _local(name, cwd)) and path.is_dir()
        }
        references = [str(each) for name in named for each in folders.get(name, [name])]
        if len(references) > MAX_SOURCES:
            raise PolyrouteError(f"past the limit of {MAX_SOURCES} sources", hint="Name a smaller folder.")
        self.library = Library(
            rules,
            copies,
            cwd,
            lambda path: str(path) in given,
            len(references) + 32,
            logins=logins,
            stop=stop,
        )
        given = {self.library.address(reference): reference for reference in references}
        self.addresses: list[str] = []
        self.gaps: list[str] = []
        self.may_come_back = False
        """A URL could not be read, so the run is partial, and worth resuming."""
        self.library.prefetch(given)
        for page in map(self.library.page, given):
            if page.status == "ok":
                self.addresses.append(page.url)
            elif given[page.url] in named and not is_url(page.url):
                raise PolyrouteError(f"--source {given[page.url]}: {page.reason}", hint="Check that source.")
            elif is_url(page.url):
                self.gaps.append(f"the source {page.url} was not read: {page.reason}")
                self.may_come_back = True
            else:
                self.gaps.append(f"the file {page.url} was not read: {page.reason}")
        if named and not self.addresses:
            reason = self.gaps[0] if self.gaps else "the folder has no documents"
            raise PolyrouteError(f"no --source could be read: {reason}", hint="Give HTML, PDF or text.")

    def shown(self, query: str) -> tuple[str, bool]:
        """The best passages for a prompt, and whether they are all that the sources hold."""
        wanted = set(words.terms(query))
        sizes = {address: len(self.library.open(address)[0].text) for address in self.addresses}
        if complete := sum(sizes.values()) <= _PROMPT_CHARACTERS:
            chosen, each = self.addresses, _PROMPT_CHARACTERS
        else:

            def relevance(address: str) -> int:
                index = self.library.open(address)[1]
                return len(wanted & set(words.terms(index.text_of(index.best(query, 5)))))

            chosen = sorted(self.addresses, key=relevance, reverse=True)[:_MOST_SHOWN]
            each = _PROMPT_CHARACTERS // len(chosen)
        parts = [f"Source: {address}\n{self.library.read(address, query, each).text}" for address in chosen]
        if others := [address for address in self.addresses if address not in chosen]:
            parts.append("Further sources: " + ", ".join(others[:100]))
        return "\n\n".join(parts), complete

    def _is_allowed(self, reference: str) -> bool:
        return not self.only or self.library.address(reference) in self.addresses

    def prefetch(self, claims: Sequence[Claim]) -> None:
        self.library.prefetch(claim.url for claim in claims if claim.quotes and self._is_allowed(claim.url))

    def checked(self, claim: Claim) -> Claim:
        """Check a claim at its URL; if its quotes are not there but in a given source, bind it to that."""
        if not claim.quotes:
            return replace(claim, status="quote_missing", reason="it came with no quote")
        own = [self.library.address(claim.url)] if claim.url and self._is_allowed(claim.url) else []
        results = []
        for mend_quotes in (False, True):
            for url in dict.fromkeys([*own, *self.addresses]):
                results.append(check(replace(claim, url=url), self.library, mend_quotes=mend_quotes))
                if results[-1].status == "unjudged" or (results[-1].sentences and url in own):
                    return results[-1]
        if not results:
            return replace(claim, status="uncited", reason="it names no source")
        return next(
            (result for result in results if result.sentences),
            replace(results[0], url=own[0] if own else claim.url),
        )

    def read_page(self) -> HostTool:
        def read(arguments: dict[str, Any]) -> str:
            url = str(arguments.get("url", ""))
            if not self._is_allowed(url):
                return "Not read: only the given sources may be used."
            page = self.library.read(url, str(arguments.get("query") or ""), PASSAGE_CHARACTERS)
            return f"Source: {page.url}\n{page.text}" if page.status == "ok" else f"Not read: {page.reason}"

        properties = {
            "url": {"type": "string"},
            "query": {"type": "string", "description": "What to look for."},
        }
        parameters = {"type": "object", "properties": properties, "required": ["url"]}
        return HostTool(
            "read_page", "Read a page or PDF, or its best passages. Quote only from this.", parameters, read
        )


def _local(name: str, cwd: Path) -> Path | None:
    return None if is_url(name) else cwd / Path(name).expanduser()
