"""Only tests/checking/test_check.py imports from here. Delete this once it names `brain.sources`."""

from polyroute.brain.sources import GivenSources

__all__ = ["GivenSources"]
