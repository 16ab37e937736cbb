name: balanced
description: Middle-sized models for most work, small ones for chores, large ones for hard thinking.
updated: "2026-12-30"
roles:
  general:
    description: "Anything without a better role"
    candidates: &medium
      - {provider: anthropic, model: "claude-sonnet-*"}
      - {provider: openai, model: "gpt-*-sol"}
      - {provider: openai, model: "gpt-[0-9].[0-9]"}
      - {provider: gemini, model: "gemini-*-argon"}
      - {provider: gemini, model: "gemini-*-pro*"}
      - {provider: github-copilot, model: "claude-sonnet-*"}
      - {provider: openrouter, model: "anthropic/claude-sonnet-*"}
      - {provider: nous, model: "anthropic/claude-sonnet-*"}
      - {provider: deepseek, model: "deepseek-*-pro"}
  fast:
    description: "Small, quick jobs: sorting, extracting, bulk work"
    candidates: &small
      - {provider: anthropic, model: "claude-haiku-*"}
      - {provider: openai, model: "gpt-*-luna"}
      - {provider: openai, model: "gpt-*-mini"}
      - {provider: gemini, model: "gemini-*-flash"}
      - {provider: github-copilot, model: "claude-haiku-*"}
      - {provider: openrouter, model: "anthropic/claude-haiku-*"}
      - {provider: nous, model: "anthropic/claude-haiku-*"}
      - {provider: deepseek, model: "deepseek*-flash"}
  coding:
    description: "Writing and debugging code"
    candidates: *medium
  ui-coding:
    description: "Interfaces, layout and styling"
    candidates: *medium
  security-audit:
    description: "Looking for vulnerabilities"
    candidates: &large_effort
      - {provider: anthropic, model: "claude-opus-*", config: {reasoning_effort: high}}
      - {provider: openai, model: "gpt-*-sol", config: {reasoning_effort: high}}
      - {provider: openai, model: "gpt-[0-9].[0-9]", config: {reasoning_effort: high}}
      - {provider: gemini, model: "gemini-*-argon", config: {reasoning_effort: high}}
      - {provider: gemini, model: "gemini-*-pro*", config: {reasoning_effort: high}}
      - {provider: github-copilot, model: "claude-opus-*", config: {reasoning_effort: high}}
      - {provider: openrouter, model: "anthropic/claude-opus-*", config: {reasoning_effort: high}}
      - {provider: nous, model: "anthropic/claude-opus-*", config: {reasoning_effort: high}}
      - {provider: deepseek, model: "deepseek-*-pro", config: {reasoning_effort: high}}
  reasoning:
    description: "Design and analysis in many steps"
    candidates: *large_effort
  critique:
    description: "Finding faults in finished work"
    candidates: &medium_effort
      - {provider: anthropic, model: "claude-sonnet-*", config: {reasoning_effort: high}}
      - {provider: openai, model: "gpt-*-sol", config: {reasoning_effort: high}}
      - {provider: openai, model: "gpt-[0-9].[0-9]", config: {reasoning_effort: high}}
      - {provider: gemini, model: "gemini-*-argon", config: {reasoning_effort: high}}
      - {provider: gemini, model: "gemini-*-pro*", config: {reasoning_effort: high}}
      - {provider: github-copilot, model: "claude-sonnet-*", config: {reasoning_effort: high}}
      - {provider: openrouter, model: "anthropic/claude-sonnet-*", config: {reasoning_effort: high}}
      - {provider: nous, model: "anthropic/claude-sonnet-*", config: {reasoning_effort: high}}
      - {provider: deepseek, model: "deepseek-*-pro", config: {reasoning_effort: high}}
  creative:
    description: "Ideas and taste"
    candidates: *medium
  writing:
    description: "Long prose"
    candidates: *medium
  research:
    description: "Gathering and weighing sources"
    candidates: *medium
  vision:
    description: "Reading images"
    candidates: *medium
  image-gen:
    description: "Making images"
    candidates: &image
      - {provider: gemini, model: "gemini-*-image*"}
      - {provider: openrouter, model: "google/gemini-*-image*"}
  critical-ops:
    description: "Operations that must not go wrong"
    candidates: *large_effort
