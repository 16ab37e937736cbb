"""The providers and models of a Hermes home, found offline. No token is used."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from polyroute.formats.resources import default_data
from polyroute.formats.yaml_file import section
from polyroute.routing.models import Catalog
from polyroute.runtimes.keys import dotenv
from polyroute.settings import Candidate

_ALIAS = "alias:"
"""An alias with an endpoint of its own counts as a provider: `alias:NAME`."""


class _Endpoint(Struct, frozen=True):
    name: str
    url: str
    default_model: str | None
    models: list[str]


def variables(home: Path) -> dict[str, str]:
    """The environment as Hermes sees it: the home's `.env` wins."""
    return {**os.environ, **dotenv(home)}


def expand(text: str, env: Mapping[str, str]) -> str:
    """Fill in `${NAME}` as Hermes does: an unset one stays as it is written."""
    return re.sub(r"\$\{(\w+)\}", lambda found: env.get(found[1], found[0]), text)


def _endpoints(config: dict[str, Any]) -> list[_Endpoint]:
    named = dict(section(config, "providers"))
    for entry in _entries(config.get("custom_providers")):
        named.setdefault(str(entry.get("name", "")).strip().lower().replace(" ", "-"), entry)
    found = []
    for name, entry in named.items():
        url = section(entry).get("base_url") or section(entry).get("api") or section(entry).get("url")
        if url and entry.get("enabled", True):
            default = entry.get("default_model") or entry.get("model")
            listed = entry["models"] if isinstance(entry.get("models"), dict | list) else []
            models = [str(model) for model in [*listed, default] if model and not isinstance(model, dict)]
            found.append(_Endpoint(str(name), str(url).rstrip("/"), default and str(default), models))
    return found


def read_catalog(home: Path, config: dict[str, Any]) -> Catalog:
    env = variables(home)
    known = default_data("providers")
    named = _endpoints(config)
    parent = _parent(config, env)
    aliases = _aliases(config, parent.provider)
    parent = aliases.get((parent.model or "").lower(), parent)
    entries = [*_entries(config.get("fallback_providers")), section(config, "delegation")]
    used = [Candidate(entry.get("model"), entry.get("provider")) for entry in entries]
    listed: dict[str, list[str]] = defaultdict(list, {each.name: list(each.models) for each in named})
    for each in (parent, *aliases.values(), *used):
        if each.model:
            listed[each.provider or parent.provider or ""].append(str(each.model))

    providers = [parent.provider or "", *(each.name for each in named), *logins(home)]
    providers += [each.provider or "" for each in aliases.values() if alias_of(each)]
    providers += [name for name, keys in known["keys"].items() if any(env.get(key) for key in keys)]

    @cache
    def models_of(provider: str) -> list[str]:
        cached = section(_cache_file(home / "provider_models_cache.json"), provider).get("models")
        if not cached and provider in known["keys"]:
            catalogue = _cache_file(home / "models_dev_cache.json")
            cached = section(catalogue, known["models_dev"].get(provider, provider), "models")
        return [*listed[provider], *(model for model in cached or [] if isinstance(model, str))]

    defaults = {each.name: each.default_model for each in named if each.default_model}
    return Catalog(parent, list(dict.fromkeys(filter(None, providers))), models_of, defaults, aliases)


def alias_of(model: Candidate) -> str | None:
    """The alias whose endpoint serves this model."""
    provider = model.provider or ""
    return provider.removeprefix(_ALIAS) if provider.startswith(_ALIAS) else None


def _alias_entries(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """`model.aliases` may also give one as `provider/model`. Hermes ignores the case of their names."""
    entries = {}
    for name, entry in {**section(config, "model", "aliases"), **section(config, "model_aliases")}.items():
        if isinstance(entry, str):
            provider, slash, model = entry.strip().partition("/")
            entry = {"provider": provider, "model": model} if slash else {"model": provider}
        if section(entry).get("model"):
            entries[str(name).strip().lower()] = entry
    return entries


def _aliases(config: dict[str, Any], default_provider: str | None) -> dict[str, Candidate]:
    aliases = {}
    for name, entry in _alias_entries(config).items():
        provider = _ALIAS + name if entry.get("base_url") else entry.get("provider")
        aliases[name] = Candidate(str(entry["model"]), provider or default_provider)
    return aliases


def session_model(config: dict[str, Any], model: Candidate, base_url: str) -> Candidate:
    """A live session calls every named endpoint `custom`; its address tells which one it is."""
    url = base_url.rstrip("/")
    if model.provider != "custom" or url == str(section(config, "model").get("base_url", "")).rstrip("/"):
        return model
    for endpoint in _endpoints(config):
        if endpoint.url == url:
            return replace(model, provider=endpoint.name)
    for name, entry in _alias_entries(config).items():
        if str(entry.get("base_url")).rstrip("/") == url:
            return replace(model, provider=_ALIAS + name)
    return model


def _parent(config: dict[str, Any], env: dict[str, str]) -> Candidate:
    def expanded(value: object) -> str | None:
        return expand(str(value or ""), env).strip() or None

    entry = {"default": config["model"]} if isinstance(config.get("model"), str) else section(config, "model")
    model = expanded(entry.get("default") or entry.get("model") or env.get("HERMES_INFERENCE_MODEL"))
    provider = expanded(entry.get("provider") or env.get("HERMES_INFERENCE_PROVIDER"))
    return Candidate(model, None if provider == "auto" else provider)


def stores(home: Path) -> list[Any]:
    """A profile falls back to the root's logins."""
    homes = [home, home.parent.parent] if home.parent.name == "profiles" else [home]
    return [_cache_file(each / "auth.json") for each in homes]


def logins(home: Path) -> list[str]:
    names: list[str] = []
    for store in stores(home):
        names += section(store, "providers")
        names += [name for name, pool in section(store, "credential_pool").items() if pool]
    return names


def _entries(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]


def _cache_file(path: Path) -> Any:
    """Hermes's own optional files; like Hermes, take a missing or broken one for empty."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
