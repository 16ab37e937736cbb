"""OpenCode: its home, and its children."""
