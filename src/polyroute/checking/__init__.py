"""The one way from a sentence to its verdict, for `brain` and `verify`: by code, then by the verifier."""
