"""Reads the figures of a text, compares them by value, and works out formulas. It knows no source."""
