"""Carries out a routing decision, and proves by code what can be proven of each child's work."""
