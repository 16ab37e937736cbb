name: polyroute
version: "2"
description: Gives delegate_task profiles, model roles, checks and worktrees, and adds polyroute_runs and /skill NAME.
provides_tools: [polyroute_runs]
provides_middleware: [llm_request, tool_execution]
