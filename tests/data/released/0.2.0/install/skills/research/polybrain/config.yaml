# polybrain's settings; see references/settings.md. Upgrades keep your changes to this file.
# An empty model or provider means the one that Hermes already uses.

models:
  orchestrator: ""
  researcher: ""
  builder: ""
  synthesizer: ""
  verifier: ""
  fallback: ""

providers:
  orchestrator: ""
  researcher: ""
  builder: ""
  synthesizer: ""
  verifier: ""
  fallback: ""

# These can only narrow a role's tools.
toolsets:
  researcher: [web, browser]
  builder: [terminal, file]

settings:
  max_parallel: 3
  timeout_sec: 600
  retry_count: 1
  orchestrator_timeout_sec: 120
  orchestrator_retry_count: 1
  artifacts_dir: .hermes/plans/polybrain
