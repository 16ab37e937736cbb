name: inherit
description: Every role runs on the model that you already use.
updated: "2026-12-25"
roles:
  general: {description: "Anything without a better role"}
  fast: {description: "Small, quick jobs: sorting, extracting, bulk work"}
  coding: {description: "Writing and debugging code"}
  ui-coding: {description: "Interfaces, layout and styling"}
  security-audit: {description: "Looking for vulnerabilities"}
  reasoning: {description: "Design and analysis in many steps"}
  critique: {description: "Finding faults in finished work"}
  creative: {description: "Ideas and taste"}
  writing: {description: "Long prose"}
  research: {description: "Gathering and weighing sources"}
  vision: {description: "Reading images"}
  image-gen: {description: "Making images"}
  critical-ops: {description: "Operations that must not go wrong"}
