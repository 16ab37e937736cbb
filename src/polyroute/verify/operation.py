"""`verify`, as a row of the table of operations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.evidence.check import Claim
from polyroute.evidence.citations.claims_file import claims_in_lines
from polyroute.evidence.fetching.library import Library
from polyroute.routing.caller import PERSON
from polyroute.runs.session import Session
from polyroute.verify import checking
from polyroute.verify.request import VerifyRequest, for_document
from polyroute.verify.result import Verification

REQUEST, RESULT = VerifyRequest, Verification


def from_prompt(words: str, paths: Sequence[str]) -> VerifyRequest:
    return for_document(words, PERSON)


def prepare(request: VerifyRequest, session: Session) -> Callable[[], Verification]:
    claims, cwd, crew = _claims(request), Path(request.cwd), None
    if request.use_model:
        from polyroute.crew.members import Crew, at_once
        from polyroute.runs.calls import Calls

        router = session.machine.router(cwd, request.caller)
        crew = Crew(Calls(session, at_once(session.settings)), router, request.caller, ["verifier"])

    def may_read(path: Path) -> bool:
        return request.local_sources is None or any(map(path.is_relative_to, request.local_sources))

    copies, rules = session.run.folder / "pages", session.settings.sources
    library = Library(rules, copies, cwd, may_read, 2, logins=session.logins, stop=session.stopped)
    session.resources.enter_context(library)

    def work() -> Verification:
        result = checking.verify(claims, library, crew, pooled=not request.is_claims_file)
        return replace(result, status="cancelled") if session.stopped() else result

    return work


def _claims(request: VerifyRequest) -> list[Claim]:
    if request.text.startswith("%PDF-"):
        raise PolyrouteError(f"{request.name}: a PDF", hint="Give the document as Markdown or plain text.")
    if request.is_claims_file:
        found = claims_in_lines(request.text, request.name)
    else:
        from polyroute.evidence.citations.document import claims_in_markdown

        found = claims_in_markdown(request.text)
    if not found:
        raise PolyrouteError(f"{request.name}: there is nothing to check in it", hint="Is it the right file?")
    return found
