"""Lines of a text, whatever its line ends."""

import re

_END = re.compile(r"\r\n|\n|\r|\Z")


def start_of(text: str, position: int) -> int:
    return max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1


def end_of(text: str, position: int) -> tuple[int, int]:
    """Where the line's line end starts, and where the next line does."""
    found = _END.search(text, position)
    assert found
    return found.span()


def newline_at(text: str, position: int) -> str:
    """The line end in use at a place; a file edited on two systems has both kinds."""
    if own := text[slice(*end_of(text, position))]:
        return own
    start = start_of(text, position)
    return "\r\n" if text.endswith("\r\n", 0, start) else text[start - 1 : start] or "\n"


def indent_at(text: str, position: int) -> str:
    line = text[start_of(text, position) : position]
    return line[: len(line) - len(line.lstrip())]


def insert_below(text: str, position: int, lines: list[str]) -> str:
    end, newline = end_of(text, position)[0], newline_at(text, position)
    return text[:end] + "".join(newline + line for line in lines) + text[end:]


def append(text: str, lines: list[str]) -> str:
    if text and text[-1] not in "\r\n":
        return insert_below(text, len(text), lines)
    return text + "".join(line + newline_at(text, len(text)) for line in lines)


def replace(text: str, start: int, end: int, lines: list[str]) -> str:
    """Put `lines` for the whole lines from the one at `start` to the one at `end`."""
    first, (last_end, following) = start_of(text, start), end_of(text, end)
    if last_end == following and not lines:  # the file has no final newline, and keeps it that way
        return re.sub(r"(\r\n|\n|\r)\Z", "", text[:first])
    return text[:first] + "".join(line + newline_at(text, end) for line in lines) + text[following:]
