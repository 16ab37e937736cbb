"""The providers and models that a user has, and which of them a pattern means."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct, field

from polyroute.settings import Candidate

# Amplifier's names for providers, and the ids that the runtimes know them by.
_PROVIDER_IDS = {
    "openai": ("openai-api", "openai-codex"),
    "openai-chatgpt": ("openai-codex",),
    "github-copilot": ("copilot",),
    "google": ("gemini",),
}
_SNAPSHOT = re.compile(
    r"[-_@](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|(?:0\d|1[0-2])-[0-3]\d(?![\d.])|\d{4}|0\d\d)(?![\da-z])"
)
_SIZE = re.compile(r"(?<![\d.])(?:\d+x)?\d+(?:\.\d+)?[bkm](?![a-z])")


class Catalog(Struct, frozen=True):
    parent: Candidate = field(default_factory=Candidate)
    providers: Collection[str] = ()
    models_of: Callable[[str], Iterable[str]] = lambda provider: ()
    default_models: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, Candidate] = field(default_factory=dict)

    def alias(self, name: str | None) -> Candidate | None:
        """Hermes matches an alias in any case."""
        return next((each for key, each in self.aliases.items() if key.lower() == (name or "").lower()), None)


def is_pattern(model: str | None) -> bool:
    return any(mark in (model or "") for mark in "*?[")


def newest(pattern: str, models: Iterable[str]) -> str | None:
    matches = [model for model in models if fnmatchcase(model.lower(), pattern.lower())]
    return max(matches, key=_recency, default=None)


def _recency(model: str) -> tuple[object, ...]:
    """Order names as a person reads them: 4.10 follows 4.9, and dates and sizes are no versions."""
    name = model.lower().rpartition("/")[2]
    undated = _SNAPSHOT.sub("", name)
    version = [int(part) for part in re.findall(r"\d+", _SIZE.sub("", undated))]
    while version and version[-1] == 0:
        version.pop()
    stable = not re.search(r"preview|beta|alpha|exp", name)
    date = re.sub(r"\D", "", "".join(_SNAPSHOT.findall(name)))
    return version, stable, -len(undated), not date, date, name


def resolve(candidate: Candidate, catalog: Catalog) -> Candidate | str:
    """The exact provider and model that a candidate means here, or the reason why it has none."""
    if candidate.provider is None and (alias := catalog.alias(candidate.model)):
        candidate = Candidate(alias.model, alias.provider, candidate.config)
    wanted = candidate.provider or catalog.parent.provider
    providers: list[str | None] = [wanted]
    if wanted and wanted != catalog.parent.provider:
        ids = (wanted.lower().removeprefix("custom:"), *_PROVIDER_IDS.get(wanted.lower(), ()))
        providers = [have for each in ids for have in catalog.providers if have.lower() == each]
        if not providers:
            return f"you have no provider '{wanted}'"
    for provider in providers:
        model = candidate.model
        if model is None:
            own = catalog.parent.model if provider == catalog.parent.provider else None
            model = own or catalog.default_models.get(provider or "")
        elif is_pattern(model):
            model = newest(model, catalog.models_of(provider or ""))
        if model:
            return Candidate(model, provider, candidate.config)
    if candidate.model is None:
        return f"'{wanted}' has no default model"
    return f"no known model of '{wanted or 'your provider'}' matches '{candidate.model}'"
