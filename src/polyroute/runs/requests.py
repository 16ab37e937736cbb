"""What a run is asked to do. A request is stored with its run, so that it can be detached and resumed."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct, field

from polyroute.errors import PolyrouteError
from polyroute.routing.caller import Caller
from polyroute.routing.task import Task

if TYPE_CHECKING:
    from polyroute.evidence.check import Claim


class _Request(Struct, frozen=True, kw_only=True, tag_field="kind"):
    cwd: str
    caller: Caller = Caller()


class DelegateRequest(_Request, frozen=True, kw_only=True, tag="run"):
    task: Task
    """As routed: with its measured sizes, and the fields that were `inferred`."""
    preset: str | None = None
    runtime: str | None = None
    inferred: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class BrainRequest(_Request, frozen=True, kw_only=True, tag="brain"):
    objective: str
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    style: str = ""
    plan_only: bool = False
    plan: dict[str, Any] | None = None
    debug: bool = False
    max_tokens: int | None = None


class VerifyRequest(_Request, frozen=True, kw_only=True, tag="verify"):
    """`cwd` is the document's folder, where its relative links start."""

    name: str
    text: str
    is_claims_file: bool = False
    use_model: bool = True
    local_sources: tuple[str, ...] | None = None
    """The only files and folders that may be cited; None for any, where a person gave the document."""

    def claims(self) -> "list[Claim]":
        if self.text.startswith("%PDF-"):
            raise PolyrouteError(f"{self.name}: a PDF", hint="Give the document as Markdown or plain text.")
        if self.is_claims_file:
            from polyroute.evidence.citations.claims_file import claims_in_lines

            found = claims_in_lines(self.text, self.name)
        else:
            from polyroute.evidence.citations.document import claims_in_markdown

            found = claims_in_markdown(self.text)
        if not found:
            raise PolyrouteError(
                f"{self.name}: there is nothing to check in it", hint="Is it the right file?"
            )
        return found


Request = DelegateRequest | BrainRequest | VerifyRequest
