"""Carries out a routing decision."""
