"""The Hermes adapter. `inside/` and `plugin/` run in Hermes's interpreter and use only the stdlib."""
