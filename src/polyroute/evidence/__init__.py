"""Fetches pages and checks claims against them. Needs no model and no runtime."""
