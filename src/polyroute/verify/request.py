"""What `verify` is asked to do."""

import os
from collections.abc import Sequence
from pathlib import Path

from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, read_text
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.runs.requests import Request


class VerifyRequest(Request, frozen=True, kw_only=True, tag="verify"):
    """`cwd` is the document's folder, where its relative links start."""

    name: str
    text: str
    is_claims_file: bool = False
    use_model: bool = True
    local_sources: tuple[str, ...] | None = None
    """The only files and folders that may be cited; None for any, where a person gave the document."""

    @property
    def title(self) -> str:
        return self.name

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
) -> VerifyRequest:
    """With `text`, `path` only names the document."""
    request = VerifyRequest(
        cwd=str(Path(path).absolute().parent),
        caller=caller.within_environment(),
        name=str(path),
        text=read_text(Path(path), DOCUMENT_LIMIT) if text is None else text,
        is_claims_file=claims,
        use_model=use_model,
        local_sources=None if local_sources is None else tuple(map(os.path.realpath, local_sources)),
    )
    if use_model and not Machine.load().executable("hermes"):
        raise PolyrouteError(
            "Hermes Agent, which runs the verifier, was not found",
            hint="Install it, or check by code alone with --no-model.",
        )
    return request
