"""Decides the lane, the model and the tools of a task. Starts nothing and calls no model."""
