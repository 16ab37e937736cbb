"""Routed delegation and checked research briefs. The public Python surface is `polyroute.api`."""

__version__ = "0.3.0"
