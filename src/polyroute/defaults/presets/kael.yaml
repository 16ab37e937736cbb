# Laid over the default preset.
route_as_if_installed: true
lanes:
  parent: {provider: openai-codex, model: gpt-5.4}
  specialist: {name: gpt55_specialist, provider: openai-codex, model: gpt-5.5}
  long_context: {name: codex_cli_long_context}
  orchestrator: {name: gpt54_orchestrator_cli, provider: openai-codex, model: gpt-5.4}
  fanout: {name: parallel_fanout}
