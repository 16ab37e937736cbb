"""SQL over a source's tables."""
