"""The model roles that `brain` and `verify` share."""
