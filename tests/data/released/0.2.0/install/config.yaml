# mine
model: m
mcp_servers:
  polyroute:
    command: /sample/venv/bin/polyroute
    args:
    - mcp
    env:
      HERMES_HOME: /sample/home/.hermes
      POLYROUTE_HERMES_HOME: /sample/home/.hermes
      POLYROUTE_DEPTH: ${POLYROUTE_DEPTH}
      POLYROUTE_CONFIG: ${POLYROUTE_CONFIG}
      POLYROUTE_CEILING: ${POLYROUTE_CEILING}
      POLYROUTE_OWNERS: ${POLYROUTE_OWNERS}
plugins:
  enabled:
  - polyroute
