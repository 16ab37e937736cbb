"""Skill folders: their frontmatter, and where they are."""
