name: economy
description: Small models wherever they will do.
updated: "2026-12-30"
roles:
  general:
    description: "Anything without a better role"
    candidates: &small
      - {provider: anthropic, model: "claude-haiku-*"}
      - {provider: openai, model: "gpt-*-luna"}
      - {provider: openai, model: "gpt-*-mini"}
      - {provider: gemini, model: "gemini-*-flash"}
      - {provider: github-copilot, model: "claude-haiku-*"}
      - {provider: openrouter, model: "anthropic/claude-haiku-*"}
      - {provider: nous, model: "anthropic/claude-haiku-*"}
      - {provider: deepseek, model: "deepseek*-flash"}
  fast:
    description: "Small, quick jobs: sorting, extracting, bulk work"
    candidates: *small
  coding:
    description: "Writing and debugging code"
    candidates: *small
  ui-coding:
    description: "Interfaces, layout and styling"
    candidates: *small
  security-audit:
    description: "Looking for vulnerabilities"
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
  reasoning:
    description: "Design and analysis in many steps"
    candidates: *medium
  critique:
    description: "Finding faults in finished work"
    candidates: *medium
  creative:
    description: "Ideas and taste"
    candidates: *small
  writing:
    description: "Long prose"
    candidates: *medium
  research:
    description: "Gathering and weighing sources"
    candidates: *small
  vision:
    description: "Reading images"
    candidates: *small
  image-gen:
    description: "Making images"
    candidates: &image
      - {provider: gemini, model: "gemini-*-image*"}
      - {provider: openrouter, model: "google/gemini-*-image*"}
  critical-ops:
    description: "Operations that must not go wrong"
    candidates: *medium
