"""The dotted leaders of a table of contents: `10.7 Files . . . . . . 155`."""

import re

_LEADER = re.compile(r"((?:\. ?){2,})(\w+)$")


def after_leader(line: str, dots: int = 4) -> str:
    """What follows the leader at a line's end, or nothing. In prose, three dots are an ellipsis."""
    end = line[-40:]
    if end.count(".") < dots:  # as for nearly every line, and quicker than the pattern
        return ""
    found = _LEADER.search(end)
    return found[2] if found and found[1].count(".") >= dots else ""
