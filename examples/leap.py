"""A function with a bug, for the README's example of checked work."""


def is_leap(year: int) -> bool:
    return year % 4 == 0
