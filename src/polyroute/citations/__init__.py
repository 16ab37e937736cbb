"""Finds a document's sentences, and what each one cites."""
