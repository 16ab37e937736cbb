"""Keeps children that run side by side from spending one single-use login twice.

Whoever refreshes an Anthropic login voids the old token. Hermes 0.19.0 takes no lock for that, and a
process that still holds the old token writes it back. Its own lock on `auth.json` is used here.
For its other single-use logins, Hermes takes turns by itself.
"""

import contextlib
import dataclasses
import json
from typing import Any

from . import names
from .modules import hermes

_LOCK_SECONDS = 60
_TOKENS = ("access_token", "refresh_token", "expires_at_ms")


def _lock() -> Any:
    lock = getattr(hermes("hermes_cli.auth"), "_auth_store_lock", None)
    return lock(timeout_seconds=_LOCK_SECONDS) if lock else contextlib.nullcontext()


def one_at_a_time(provider: str) -> Any:
    """Hold this while a login is resolved, which reads the store, may refresh, and writes it."""
    return _lock() if provider.lower() in ("anthropic", "claude", "auto") else contextlib.nullcontext()


def guard_refreshes() -> None:
    """For a token that expires while children are at work."""
    if names.absent(names.REFRESHING):
        return
    pools, adapter = hermes("agent.credential_pool"), hermes("agent.anthropic_adapter")
    if "anthropic" in getattr(pools, "_SINGLE_USE_REFRESH_PROVIDERS", ()):
        return
    pool = pools.CredentialPool
    refresh, persist, refresh_token = pool._refresh_entry, pool._persist, adapter._refresh_oauth_token

    def refresh_once(self: Any, entry: Any, *, force: bool) -> Any:
        if self.provider != "anthropic":
            return refresh(self, entry, force=force)
        with _lock():
            newest = _newest(entry, pools.load_pool("anthropic").entries())
            if newest is not entry:
                self._replace_entry(entry, newest)
                if not self._entry_needs_refresh(newest):
                    return newest
            return _keep_in_own_file(refresh(self, newest, force=force))

    def persist_newest(self: Any, **options: Any) -> None:
        if self.provider != "anthropic" or not hasattr(self, "_entries"):
            persist(self, **options)
            return
        with _lock():
            entries = hermes("hermes_cli.auth").read_credential_pool("anthropic")
            stored = [pools.PooledCredential.from_dict("anthropic", each) for each in entries]
            self._entries = [_newest(entry, stored) for entry in self._entries]
            persist(self, **options)

    def refresh_claude_codes(*arguments: Any, **options: Any) -> Any:
        with _lock():  # this one reads its file again before it refreshes
            return refresh_token(*arguments, **options)

    pool._refresh_entry, pool._persist = refresh_once, persist_newest
    adapter._refresh_oauth_token = refresh_claude_codes


def _newest(entry: Any, stored: list[Any]) -> Any:
    """The entry, with the tokens that a sibling has got for it meanwhile."""
    for other in stored:
        is_later = (other.expires_at_ms or 0) > (entry.expires_at_ms or 0)
        if other.id == entry.id and other.access_token and is_later:
            return dataclasses.replace(entry, **{name: getattr(other, name) for name in _TOKENS})
    return entry


def _keep_in_own_file(entry: Any) -> Any:
    """A login from Hermes's dashboard is read from this file each time, where the spent token would stay."""
    if entry and entry.source == "hermes_pkce":
        path = hermes("agent.anthropic_adapter")._get_hermes_oauth_file()
        keys = ("accessToken", "refreshToken", "expiresAt")
        tokens = {key: getattr(entry, field) for key, field in zip(keys, _TOKENS, strict=True)}
        hermes("utils").atomic_json_write(path, json.loads(path.read_bytes()) | tokens, mode=0o600)
    return entry
