"""Gets a request's document and given sources ready to be checked. It can refuse them, and calls no model."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from msgspec import Struct
from msgspec.structs import replace

from polyroute.citations.sentence import Sentence
from polyroute.errors import PolyrouteError
from polyroute.formats.folders import FolderReader
from polyroute.runs.session import Session
from polyroute.sources.fetching import waiting
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.fetching.library import Library
from polyroute.sources.fetching.logins import taken_out
from polyroute.sources.page import Unreadable
from polyroute.sources.readers.markdown import MarkdownDocument
from polyroute.verify.claims_file import claims_in_lines
from polyroute.verify.file_names import FileFinder
from polyroute.verify.own_work import is_export
from polyroute.verify.request import VerifyRequest, unreadable

if TYPE_CHECKING:
    from polyroute.citations.document import Portion

_MOST_FILES = 200


class Manuscript(Struct, frozen=True):
    """The document that is checked."""

    name: str
    source: MarkdownDocument
    sentences: Sequence[Sentence]
    portions: "Sequence[Portion]" = ()
    """Empty for a file of claims."""
    unread: Sequence[str] = ()

    def position(self, sentence: Sentence) -> tuple[int | None, str]:
        """Its line, where the lines are the user's own; otherwise its page or section."""
        return (None, self.source.place_of(sentence.line)) if self.source.converted else (sentence.line, "")


def library_for(request: VerifyRequest, session: Session, logins: dict[str, str]) -> Library:
    """The logins are never stored, so a resumed run cannot fetch a page that needs one."""
    allowed = () if request.is_fetched else request.local_sources

    def may_read(path: Path) -> bool:
        return allowed is None or any(map(path.is_relative_to, (*allowed, *request.against)))

    # In Markdown, a password's punctuation may be escaped.
    logins = {origin: re.sub(r"\\(\W|_)", r"\1", login) for origin, login in logins.items()}
    copies, rules = session.run.folder / "pages", session.settings.sources
    return Library(rules, copies, Path(request.cwd), may_read, 2, logins=logins, stop=session.stopped)


def manuscript_of(
    request: VerifyRequest, session: Session, logins: dict[str, str], given: Sequence[str]
) -> Manuscript:
    """The logins in the document's URLs are moved to `logins`. A file that it names may be among `given`."""
    try:
        if request.is_fetched:
            source = _fetched(request, session, logins)
        else:
            converted, warning = request.places is not None, " ".join(request.notes)
            source = MarkdownDocument(request.text, "", "", converted, request.places or (), warning)
        manuscript = waiting.result_of(lambda: _read(request, source, logins, given), session.stopped)
    except Unreadable as error:
        raise unreadable(request.name, error) from None
    if not (manuscript.sentences or manuscript.unread):
        raise PolyrouteError(f"{request.name}: there is nothing to check in it", hint="Is it the right file?")
    return manuscript


def _fetched(request: VerifyRequest, session: Session, logins: dict[str, str]) -> MarkdownDocument:
    """It is kept, so that a resumed run goes on with the same text."""
    if stored := session.run.load("document.json", MarkdownDocument):
        return stored
    with library_for(request, session, logins) as library:
        document = waiting.result_of(lambda: library.document(request.name), session.stopped)
    document = replace(document, text=taken_out(document.text, logins))
    session.run.write("document.json", document)
    return document


def _read(
    request: VerifyRequest, source: MarkdownDocument, logins: dict[str, str], given: Sequence[str]
) -> Manuscript:
    def target(link: str) -> str:
        return taken_out(_on_the_web(link, source.url) if request.is_fetched else link, logins)

    finder = FileFinder(given, None if request.is_fetched else Path(request.cwd), target)
    if request.is_claims_file:
        claims = claims_in_lines(source.text, request.name)
        return Manuscript(request.name, source, list(map(finder.resolved, claims)))
    from polyroute.citations.document import read

    try:
        cited = read(source.text)
    except PolyrouteError as error:
        raise PolyrouteError(f"{request.name}: {error.message}", hint=error.hint) from None
    sentences = list(map(finder.resolved, cited.sentences))
    return Manuscript(request.name, source, sentences, cited.portions, cited.unread)


def _on_the_web(link: str, base: str) -> str:
    """A fetched document's links never lead to the disk: the fetcher refuses what is not http or https."""
    with suppress(ValueError):
        link = urljoin(base, link)
    return link if is_url(link) else f"local:{link}"


def given_sources(request: VerifyRequest, listing: FolderReader, passed_over: list[str]) -> list[str]:
    """Those of `against`, a folder by its files. Neither the document nor an export can vouch for it."""

    def is_source(path: Path) -> bool:
        if is_export(path, by_shape=str(path) not in request.against):
            passed_over.append(str(path))
            return False
        return os.path.realpath(path) != request.address

    found: list[str] = []
    for source in request.against:
        if is_url(source):
            files = [source]
        else:
            paths = listing.files(Path(source)) if os.path.isdir(source) else [Path(source)]
            files = list(map(str, islice(filter(is_source, paths), _MOST_FILES + 1)))
        if not files and source not in passed_over:
            raise _no_data(source, listing)
        found += files
    if request.against and not found:
        raise _no_data(request.against[0], listing)
    if len(found) > _MOST_FILES:
        raise PolyrouteError(
            f"there are more than {_MOST_FILES} sources to check against",
            hint="Name only the files that matter.",
        )
    return list(dict.fromkeys(found))


def _no_data(source: str, listing: FolderReader) -> PolyrouteError:
    return PolyrouteError(
        "; ".join([f"{source}: it holds nothing to check the document against", *listing.warnings]),
        hint="Give its data. The document itself and polyroute's exports are none.",
    )
