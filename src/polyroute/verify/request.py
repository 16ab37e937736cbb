"""What `verify` is asked to do."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, read_bytes, read_text
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.runs.requests import Request
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.page import Unreadable
from polyroute.verify.own_work import as_plain_brief


class VerifyRequest(Request, frozen=True, kw_only=True, tag="verify"):
    """`cwd` is the document's folder, where its relative links start."""

    name: str
    text: str
    """Markdown, or the lines of a file of claims."""
    is_claims_file: bool = False
    use_model: bool = True
    local_sources: tuple[str, ...] | None = None
    """The only files and folders that may be cited; None for any, where a person gave the document."""
    is_fetched: bool = False
    """`name` is a URL, and the run fetches the text."""
    places: tuple[tuple[int, str], ...] | None = None
    """For a text that was converted, the lines at which its pages or sections start."""
    notes: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    report: str = ""
    """A relative path is in the run's folder."""
    force: bool = False

    @property
    def title(self) -> str:
        return self.name

    @property
    def address(self) -> str:
        return self.name if self.is_fetched else os.path.realpath(Path(self.cwd, Path(self.name).name))

    @property
    def calls_models(self) -> bool:
        return self.use_model


def for_document(
    path: str | Path,
    caller: Caller,
    *,
    claims: bool = False,
    use_model: bool = True,
    text: str | None = None,
    local_sources: Sequence[str] | None = None,
    against: Sequence[str | Path] = (),
    report: str | Path | bool | None = None,
    force: bool = False,
) -> VerifyRequest:
    """`path` is a file or a URL; with `text`, it only names the document.

    `against` has the files, folders and URLs that uncited figures are checked against. `report` is the
    HTML file to write, or True for one in the folder of a run that is stored.
    """
    name = str(path)
    is_fetched = text is None and is_url(name) and not os.path.exists(name)
    if is_fetched and claims:
        raise PolyrouteError("a file of claims cannot be a URL", hint="Save it, and give its path.")
    if local_sources is not None:
        local_sources = tuple(map(os.path.realpath, filter(None, local_sources)))
    request = VerifyRequest(
        cwd=os.getcwd() if is_fetched else str(Path(path).absolute().parent),
        caller=caller.within_environment(),
        name=name,
        text=text or "",
        is_claims_file=claims,
        use_model=use_model,
        local_sources=local_sources,
        is_fetched=is_fetched,
        against=tuple(map(_source, [against] if isinstance(against, str | Path) else against)),
        report=_report(report, name),
        force=force,
    )
    if text is None and not is_fetched:
        request = _with_file(request, Path(path))
    if use_model and not Machine.load().executable("hermes"):
        raise PolyrouteError(
            "Hermes Agent, which runs the verifier, was not found",
            hint="Install it, or check by code alone with --no-model.",
        )
    return request


def _with_file(request: VerifyRequest, path: Path) -> VerifyRequest:
    if request.is_claims_file:
        return replace(request, text=read_text(path, DOCUMENT_LIMIT))
    from polyroute.sources.readers import as_markdown

    if not (data := read_bytes(path, DOCUMENT_LIMIT)).strip():
        return request
    try:
        document = as_markdown(as_plain_brief(data), name=path.name)
    except Unreadable as error:
        raise unreadable(request.name, error) from None
    places = document.places if document.converted else None
    return replace(request, text=document.text, places=places, notes=tuple(filter(None, [document.warning])))


def unreadable(name: str, error: Unreadable) -> PolyrouteError:
    return PolyrouteError(
        f"{name}: cannot be read: {error}", hint="Give Markdown, text, HTML, Word or PDF, as a file or a URL."
    )


def _source(given: str | Path) -> str:
    if is_url(str(given)) and not os.path.exists(given):
        return str(given)
    path = os.path.realpath(os.path.expanduser(given))
    if not (given and os.path.exists(path)):
        raise PolyrouteError(
            f"{given}: no such source", hint="Give a file, a folder or a URL to check against."
        )
    return path


def _report(asked: str | Path | bool | None, document: str) -> str:
    if asked is True:
        return "report.html"
    if not asked:
        return ""
    path = Path(asked)
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if path.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise PolyrouteError(f"{path}: the report is an HTML file", hint="Give a name such as checked.html.")
    if not target.parent.is_dir():
        raise PolyrouteError(f"{path}: its folder does not exist", hint="Create it, or choose another.")
    if str(target) == os.path.realpath(document):
        raise PolyrouteError(f"{path}: the report would replace the document", hint="Give it another name.")
    return str(target)
