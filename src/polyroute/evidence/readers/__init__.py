"""Turns a source's bytes into its text."""
