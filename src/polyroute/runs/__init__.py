"""A run: its folder, its live resources, its model calls and their ledger."""
