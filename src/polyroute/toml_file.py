"""TOML, with errors that name the file and line."""

import re
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.yaml_file import MAX_DEPTH


def parse(text: str, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else text.count("\n") + 1
        raise PolyrouteError(f"{name}:{line}: not valid TOML: {error}", hint="Mend the TOML there.") from None
    except RecursionError:
        raise PolyrouteError(f"{name}: past the limit of {MAX_DEPTH} levels", hint="Flatten it.") from None
