"""Fetches and reads sources, and finds quotes and passages in them. Needs no model and no runtime."""
