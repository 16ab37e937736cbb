"""A password in a URL is used to fetch it, and is kept out of all that is stored or shown."""

import re

# https://bob:secret@example.org:8443 gives the scheme, the login and the host. A password may hold an @;
# and, where what follows the colon is no port, a / ? or #.
_WITH_LOGIN = re.compile(
    r"(?i)\b((?:https?|s?ftps?)://)"
    r"([^\s/?#<>\"]{1,500}|[\w.%+-]{1,100}:(?!\d*[/?#]|\d+[^\w@])[^\s<>\"@]{1,200})"
    r"@([\w.-]+(?::\d+)?|\[[\da-f:.]+\](?::\d+)?)"
)


def taken_out(text: str, logins: dict[str, str]) -> str:
    """The text without its URLs' logins, which are added to `logins` under `scheme://host[:port]`."""

    def take(found: re.Match[str]) -> str:
        logins[(found[1] + found[3]).lower()] = found[2]
        return found[1] + found[3]

    return _WITH_LOGIN.sub(take, text) if "@" in text else text
