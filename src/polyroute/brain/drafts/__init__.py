"""From checked claims to the statements that may stand: writing, checking, judging and repair."""
