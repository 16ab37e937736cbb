"""Checks a document that someone else wrote against the sources that it cites."""
