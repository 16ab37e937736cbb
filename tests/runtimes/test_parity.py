"""A child is the user's own Hermes with fewer tools: what `hermes chat` sets up, and what we do, compared."""

import json

from polyroute.runtimes.hermes import withheld

RECORDER = """
import json, os, agent.agent_init as module

def register(ctx):
    build = module.init_agent
    def recording(agent, **arguments):
        plain = json.dumps(arguments, default=lambda value: type(value).__name__)
        name = "child" if arguments["platform"] == "tool" else "chat"
        with open(os.path.join({folder!r}, name + ".json"), "w") as file:
            file.write(plain)
        return build(agent, **arguments)
    module.init_agent = recording
"""
ROUTING = {
    "only": ["a"],
    "ignore": ["b"],
    "order": ["a"],
    "sort": "price",
    "require_parameters": True,
    "data_collection": "deny",
}


def configure_everything(machine, server):
    """A value other than the default for each setting that the front end reads."""
    machine.plugin("recorder", RECORDER.format(folder=str(machine.root)))
    prefill = [{"role": "user", "content": "Ready?"}, {"role": "assistant", "content": "Ready."}]
    machine.write(
        machine.hermes_home / ".env", f"OPENROUTER_API_KEY=k\nOPENROUTER_BASE_URL={server.url}/v1\n"
    )
    machine.configure(
        model={"provider": "openrouter", "base_url": "", "default": "openai/gpt-5.4", "max_tokens": 777},
        agent={
            "max_turns": 7,
            "system_prompt": "USE BRITISH SPELLING",
            "reasoning_effort": "high",
            "reasoning_overrides": {"openai/gpt-5.4": "low"},
            "service_tier": "fast",
            "disabled_toolsets": ["todo"],
            "run_budget_seconds": 900,
        },
        prefill_messages_file=str(machine.write("../prefill.json", json.dumps(prefill))),
        provider_routing=ROUTING,
        openrouter={"min_coding_score": 0.3},
        checkpoints={"enabled": True, "max_snapshots": 3, "max_total_size_mb": 4, "max_file_size_mb": 5},
        fallback_providers=[{"provider": "lab", "model": "small-1"}],
    )


def differences(chat, child):
    names = {name for name in {*chat, *child} if not name.endswith("_callback")}
    return {name for name in names if (chat.get(name) or None) != (child.get(name) or None)}


def test_a_child_differs_from_hermes_chat_only_in_what_the_table_withholds(hermes, server):
    configure_everything(hermes, server)
    hermes.chat("chat.", "-t", "file")
    hermes.fan_out(child={"toolsets": ["file"]})
    chat, child = (json.loads((hermes.root / f"{name}.json").read_text()) for name in ("chat", "child"))

    assert child["ephemeral_system_prompt"].startswith(chat.pop("ephemeral_system_prompt"))
    del child["ephemeral_system_prompt"]
    assert differences(chat, child) <= set(withheld.ARGUMENTS)
    assert chat["fallback_model"]
    assert not child["fallback_model"]

    theirs, ours = (server.asked(name)[0] for name in ("chat.", "child."))
    assert differences(theirs.body, ours.body) <= {"messages", "session_id", "prompt_cache_key"}
    assert differences(theirs.headers, ours.headers) <= {"content-length"}
    assert ours.body["provider"] == ROUTING
    assert "USE BRITISH SPELLING" in ours.system
    assert ours.messages[1:-1] == theirs.messages[1:-1]
