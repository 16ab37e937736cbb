"""Codex: its home, and its children."""
