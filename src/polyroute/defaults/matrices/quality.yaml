name: quality
description: The largest models, with high effort on hard thinking.
updated: "2026-12-30"
roles:
  general:
    description: "Anything without a better role"
    candidates: &large
      - {provider: anthropic, model: "claude-opus-*"}
      - {provider: openai, model: "gpt-*-sol"}
      - {provider: openai, model: "gpt-[0-9].[0-9]"}
      - {provider: gemini, model: "gemini-*-argon"}
      - {provider: gemini, model: "gemini-*-pro*"}
      - {provider: github-copilot, model: "claude-opus-*"}
      - {provider: openrouter, model: "anthropic/claude-opus-*"}
      - {provider: nous, model: "anthropic/claude-opus-*"}
      - {provider: deepseek, model: "deepseek-*-pro"}
  fast:
    description: "Small, quick jobs: sorting, extracting, bulk work"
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
  coding:
    description: "Writing and debugging code"
    candidates: *large
  ui-coding:
    description: "Interfaces, layout and styling"
    candidates: *large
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
    candidates: *large_effort
  creative:
    description: "Ideas and taste"
    candidates: *large
  writing:
    description: "Long prose"
    candidates: *large
  research:
    description: "Gathering and weighing sources"
    candidates: *large
  vision:
    description: "Reading images"
    candidates: *large
  image-gen:
    description: "Making images"
    candidates: &image
      - {provider: gemini, model: "gemini-*-image*"}
      - {provider: openrouter, model: "google/gemini-*-image*"}
  critical-ops:
    description: "Operations that must not go wrong"
    candidates: *large_effort
