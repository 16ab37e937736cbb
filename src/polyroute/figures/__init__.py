"""Reads figures by value, and compares a claim's with its evidence's."""
