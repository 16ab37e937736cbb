"""The providers and models that a user has, and which of them a pattern means."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct, field

from polyroute.errors import PolyrouteError
from polyroute.settings import Candidate

# Amplifier's names for providers, and the ids that the runtimes know them by.
_PROVIDER_IDS = {
    "openai": ("openai-api", "openai-codex"),
    "openai-chatgpt": ("openai-codex",),
    "github-copilot": ("copilot",),
    "google": ("gemini",),
}
_RESELLERS = ("openrouter", "nous", "huggingface", "ai-gateway", "kilocode")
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

    def parents_models(self) -> list[str]:
        return [*self.models_of(self.parent.provider or ""), self.parent.model or ""]

    def alias(self, name: str | None) -> Candidate | None:
        """Hermes matches an alias in any case."""
        return next((each for key, each in self.aliases.items() if key.lower() == (name or "").lower()), None)


def with_provider(candidate: Candidate, catalog: Catalog) -> Candidate:
    """Read `provider/model` as polyroute prints it, unless the slash is part of the model's own name.

    Only a provider that the user has counts, so `Qwen/Qwen3-8B` stays one name.
    """
    name = candidate.model or ""
    prefix, _, rest = name.partition("/")
    if candidate.provider or not rest or catalog.alias(name):
        return candidate
    providers = _providers_named(prefix, catalog)
    if not providers or newest(name, catalog.parents_models()):
        return candidate
    # Such a parent names its models by their makers: there, `anthropic/claude-opus` is one name.
    resells = catalog.parent.provider in _RESELLERS or "/" in (catalog.parent.model or "")
    listed = any(newest(rest, catalog.models_of(provider)) for provider in providers)
    is_meant = listed or (providers[0].lower() == prefix.lower() and (not resells or "/" in rest))
    return Candidate(rest, prefix, candidate.config) if is_meant else candidate


def named_with_provider(name: str, catalog: Catalog) -> tuple[Candidate, Candidate]:
    """`PROVIDER/MODEL`, or a model of the parent's: as it is to be stored, and what it means now."""
    prefix, slash, rest = name.strip().partition("/")
    whole = not slash or (name in catalog.parents_models() and not _providers_named(prefix, catalog))
    candidate = Candidate(name.strip()) if whole else Candidate(rest, prefix)
    found = resolve(candidate, catalog) if candidate.model and prefix else "it is not PROVIDER/MODEL"
    if isinstance(found, str):
        have = ", ".join(catalog.providers) or "none; `hermes model` adds one"
        raise PolyrouteError(f"'{name}' cannot be used: {found}", hint=f"Your providers are: {have}.")
    return candidate, found


def _providers_named(name: str, catalog: Catalog) -> list[str]:
    ids = (name.lower().removeprefix("custom:"), *_PROVIDER_IDS.get(name.lower(), ()))
    have = dict.fromkeys([*catalog.providers, catalog.parent.provider or ""])
    return [provider for each in ids for provider in have if provider and provider.lower() == each]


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
    else:
        candidate = with_provider(candidate, catalog)
    wanted = candidate.provider or catalog.parent.provider
    providers: list[str | None] = [wanted]
    if wanted and wanted != catalog.parent.provider:
        providers = [*_providers_named(wanted, catalog)]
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
