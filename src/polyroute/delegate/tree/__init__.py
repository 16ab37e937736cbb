"""The user's own files: what a run did to them, and changing them all or not at all."""
