"""The user's settings, as Hermes's own command line resolves them.

Its `HermesCLI` object reads the config, and gives what it found to `AIAgent`, mostly under the same
names. A child gets every such argument, so a setting that a later Hermes adds arrives by itself. The
object never builds the agent: on later builds, that attaches to the user's shared daemon.
"""

import inspect
import os
from typing import Any
from unittest import mock

from . import logins, names
from .modules import Refusal, hermes, optional

# The arguments that `HermesCLI` keeps under another name.
_ATTRIBUTES = {
    "max_iterations": "max_turns",
    "ephemeral_system_prompt": "system_prompt",
    "providers_allowed": "_providers_only",
    "providers_ignored": "_providers_ignore",
    "provider_require_parameters": "_provider_require_params",
    "skip_context_files": "ignore_rules",
    "skip_memory": "ignore_rules",
}
# What the object does for a person's session, beside reading settings.
_CHORES = ("_run_state_db_auto_maintenance", "_run_checkpoint_auto_maintenance")
_SESSION_METHODS = ("_init_session_store", "_write_terminal_breadcrumb", "_console_print")


def load() -> None:
    """Importing it writes the user's terminal settings into the environment, which each child does anew."""
    with mock.patch.dict(os.environ):
        hermes("cli")


def read_config() -> None:
    cli = hermes("cli")
    cli.CLI_CONFIG = cli.load_cli_config()


def arguments(job: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """What `hermes chat` would give `AIAgent` for the job's model, but for what is withheld."""
    front = _front(job)
    names.require(front, "_explicit_api_key", "_explicit_base_url")
    if config.get("provider_routing"):
        names.require(front, "_providers_only", "_providers_ignore", "_provider_require_params")
    _log_in(front)
    _refuse_other_agents(front)
    if front.model != job["default_model"]:
        _refuse_training_tier(front, config)
    found = {"request_overrides": front._resolve_turn_agent_config("").get("request_overrides")}
    for name in inspect.signature(hermes("run_agent").AIAgent).parameters:
        if name in job["withheld"] or name.endswith("_callback"):
            continue
        for spelling in (_ATTRIBUTES.get(name, name), f"_{name}"):
            if spelling in vars(front):
                found[name] = getattr(front, spelling)
                break
    return found


def _front(job: dict[str, Any]) -> Any:
    cli = hermes("cli")
    for name in _CHORES:
        setattr(cli, name, lambda *_: None)
    quiet = type("Quiet", (cli.HermesCLI,), dict.fromkeys(_SESSION_METHODS, lambda *_, **__: None))
    route = _alias(job["alias"]) if job["alias"] else {"provider": job["provider"]}
    with mock.patch.object(hermes("hermes_state"), "SessionDB", lambda: None):
        return quiet(model=job["model"], **route)


def _alias(name: str) -> dict[str, Any]:
    """The endpoint of a model alias, as `hermes -z` finds it."""
    aliases = hermes("hermes_cli.model_switch")
    names.require(aliases, "_load_direct_aliases")
    alias = aliases._load_direct_aliases().get(name)
    if not alias or not alias.base_url:
        raise Refusal(
            f"Hermes has no model alias '{name}' with a base_url; see `model_aliases` in its config"
        )
    provider, key = alias.provider, None
    if hasattr(aliases, "direct_alias_runtime_request"):
        provider, key = aliases.direct_alias_runtime_request(alias)
    return {"provider": provider, "api_key": key, "base_url": alias.base_url.rstrip("/")}


def _log_in(front: Any) -> None:
    """The login is resolved here, where a failure is raised: the front end would turn to a fallback model."""
    providers = hermes("hermes_cli.runtime_provider")
    with logins.one_at_a_time(front.requested_provider):
        login = providers.resolve_runtime_provider(
            requested=front.requested_provider,
            explicit_api_key=front._explicit_api_key,
            explicit_base_url=front._explicit_base_url,
            target_model=front.model,
        )
    wanted = front._explicit_base_url
    if wanted and not str(login.get("base_url")).startswith(wanted.removesuffix("/v1")):
        raise Refusal(
            f"Hermes would not use this alias's endpoint with the provider '{front.requested_provider}'; "
            "set its `provider` to `custom` under `model_aliases`"
        )
    with mock.patch.object(providers, "resolve_runtime_provider", lambda **_: login):
        if not front._ensure_runtime_credentials():
            raise RuntimeError(f"the provider '{login.get('provider')}' has no API key or no address")


def _refuse_other_agents(front: Any) -> None:
    """These hand the turn to another program, whose tools no profile limits."""
    if front.api_mode == "codex_app_server":
        raise Refusal(
            "Hermes's `model.openai_runtime: codex_app_server` gives the work to Codex's own tools, which "
            "no profile limits; set it to `auto`, or use `--runtime codex`"
        )
    if front.acp_command:
        raise Refusal(
            f"the provider '{front.provider}' gives the work to another program's tools, which no profile "
            "limits; name another provider in `model.provider`, in a role or with --provider"
        )


def _refuse_training_tier(front: Any, config: dict[str, Any]) -> None:
    """Later builds ask before a model other than the default may train on the user's prompts."""
    guard = optional("hermes_cli.model_data_policy_guard")
    allowed = config["security"].get("allow_data_training_tiers_noninteractive") is True
    if guard and not allowed and guard.data_training_warning(front.model, provider=front.provider):
        raise Refusal(
            f"{front.model} is trained on its prompts; choose another model, or set "
            "`security.allow_data_training_tiers_noninteractive: true` in Hermes's config"
        )
