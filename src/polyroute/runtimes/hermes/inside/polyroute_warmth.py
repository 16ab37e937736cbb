"""What every child would otherwise pay for by itself. Nothing here depends on a child's settings.

No agent is built here: it would leave its settings in caches that every forked child inherits.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from polyroute_bridge import modules

# What Hermes imports only once an agent is at work. A module that a build lacks is passed over.
_LATE_IMPORTS = """
agent.agent_init agent.agent_runtime_helpers agent.anthropic_adapter agent.aux_accounting
agent.chat_completion_helpers agent.coding_context agent.conversation_loop agent.credits_tracker
agent.gemini_native_adapter agent.ssl_verify agent.subdirectory_hints agent.system_prompt
agent.think_scrubber agent.transports.anthropic agent.transports.bedrock agent.transports.chat_completions
agent.transports.codex agent.turn_finalizer gateway.session_context hermes_cli.moa_config
hermes_cli.model_normalize hermes_cli.models hermes_cli.profiles hermes_cli.skin_engine hermes_logging
httpcore netrc tools.checkpoint_manager tools.hook_output_spill tools.schema_sanitizer tools.tool_search
agent.turn_context agent.kanban_stop agent.rate_limit_tracker agent.verification_stop agent.verify_hooks glob
"""
_LATE_IMPORTS_OF_LATER_BUILDS = """
agent.agent_runtime_helpers_dead_connections agent.anthropic_thinking_replay agent.bedrock_adapter
agent.chat_completion_helpers_relay agent.chat_completion_helpers_tool_calls agent.codex_service_tiers
agent.command_token_source agent.interrupt_scope agent.native_compaction agent.oneshot_footprint
agent.opencode_affinity agent.periodic_scheduler agent.plugin_stream_hooks agent.reasoning_carriers
agent.relay_cwd agent.relay_llm agent.replay_cleanup agent.review_idle_queue agent.subagent_lifecycle
agent.title_generator agent.turn_facade_lease agent.turn_liveness agent.voice_turn_route gateway.config_loader
gateway.status hermes_cli.anon_auth hermes_cli.build_info hermes_cli.lifecycle hermes_cli.local_runtime
hermes_cli.local_runtime.capabilities hermes_cli.local_runtime.endpoint hermes_cli.local_runtime.growth
hermes_cli.model_switch hermes_cli.observability.relay_shared_metrics hermes_cli.profile_distribution
hermes_cli.prompt_stash hermes_cli.sqlite_safe_read hermes_cli.tips nemo_relay tools.bot_desktop.runtime
tools.bot_desktop.placement tools.bot_desktop.sandbox_host tools.bot_mode_dm tools.bot_mode_probe
tools.browser_lightpanda tools.mcp_tool_agent tools.read_extract truststore hermes_cli.mem_trim
hermes_cli.local_runtime.binaries hermes_cli.local_runtime.recovery hermes_cli.local_runtime.supervisor
hermes_cli.observability.shared_metrics_process tools.bot_desktop.lease pm.downloader _strptime
agent.image_routing hermes_cli.observability.shared_metrics_send_config tools.approval_yolo
tools.kanban_toolset_context tools.terminal_scope
"""
_SDKS = {
    r"^(anthropic|minimax|kimi)|^(?!openrouter).*claude": "anthropic",
    r"^(openai|xai|copilot)|^(?!openrouter).*(gpt-|grok)": "openai.resources.responses",
}
"""By the `provider/model` that tends to need them."""


def share_certificates() -> None:
    """Hermes makes about twenty httpx clients for each agent, and each parses the CA bundle anew.

    That is half of a child's CPU time. Only clients with httpx's default trust share a context.
    """
    transports: Any = importlib.import_module("httpx._transports.default")
    create = getattr(transports, "create_ssl_context", None)
    if create is None:
        return

    @functools.cache
    def default(trust_env: bool, *variables: str | None) -> Any:
        return create(trust_env=trust_env)

    def shared(verify: Any = True, cert: Any = None, trust_env: bool = True, **more: Any) -> Any:
        if verify is not True or cert or more:
            return create(verify=verify, cert=cert, trust_env=trust_env, **more)
        return default(trust_env, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))

    transports.create_ssl_context = shared


def warm_up() -> None:
    late = _LATE_IMPORTS.split()
    if modules.is_later():
        late += _LATE_IMPORTS_OF_LATER_BUILDS.split()
    for module in late:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    # Whatever fails here is met again by a child, which then reports it.
    with contextlib.suppress(Exception):
        importlib.import_module("httpx").HTTPTransport()
        importlib.import_module("agent.ssl_guard").verify_ca_bundle()
        os.environ["HERMES_SKIP_SSL_GUARD"] = "1"  # it has just passed
    with contextlib.suppress(Exception):
        _exercise_openai()
    with contextlib.suppress(Exception):  # it compiles its patterns on first use
        importlib.import_module("agent.agent_runtime_helpers").strip_think_blocks(None, "text")


def warm_up_for(job_file: Path) -> None:
    """Load the SDK that a job is likely to need, so that no child has to. A wrong guess only costs time."""
    with contextlib.suppress(Exception):
        job = json.loads(job_file.read_bytes())
        model = f"{job['provider']}/{job['model']}"
        wanted = [module for words, module in _SDKS.items() if re.search(words, model)]
        if job["needs_mcp"]:
            wanted.append("mcp")
        for module in wanted:
            if module not in sys.modules:
                importlib.import_module(module)
                gc.freeze()


def _exercise_openai() -> None:
    """The SDK builds its types on first use. This request is answered in memory, and goes nowhere."""
    httpx, openai = map(importlib.import_module, ("httpx", "openai"))
    call = {"type": "function", "function": {"name": ""}}
    delta = {"role": "assistant", "content": "", "tool_calls": [call]}
    choice = {"index": 0, "delta": delta, "finish_reason": "stop"}
    chunk = json.dumps({"choices": [choice], "usage": {"total_tokens": 0}})
    transport = httpx.MockTransport(lambda _: httpx.Response(200, text=f"data: {chunk}\n\n"))
    http = httpx.Client(transport=transport, trust_env=False)
    with openai.OpenAI(api_key="none", http_client=http) as client:
        tools = [{"type": "function", "function": {"name": "", "parameters": {}}}]
        messages = [{"role": "user", "content": ""}]
        list(client.chat.completions.create(model="", messages=messages, tools=tools, stream=True))
