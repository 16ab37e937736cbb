"""Every call that the worker makes into Hermes. It runs on Hermes's Python, without polyroute's packages."""
