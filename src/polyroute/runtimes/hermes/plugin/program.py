"""Where polyroute is: as its setup recorded it, or on PATH if Hermes installed this plugin alone."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

HOME = Path(__file__).absolute().parents[2]
HOW_TO_GET_IT = (
    "Ask the user to install it, with `uv tool install` or `pipx install` and the git URL of this plugin's "
    "repository, and then to run `polyroute setup --runtime hermes`."
)
_MANIFEST = HOME / "polyroute" / "manifest.json"
# Hermes's PYTHONPATH holds packages built for its own Python. The others change while a session lasts.
_NOT_PASSED = ("PYTHONPATH", "PYTHONHOME", "HERMES_SESSION_", "TERMINAL_CWD")


class NotInstalled(Exception):
    pass


def command() -> list[str]:
    if _MANIFEST.exists():
        return list(json.loads(_MANIFEST.read_bytes())["command"])
    if found := shutil.which("polyroute") or shutil.which("polyroute", path=Path.home() / ".local" / "bin"):
        return [os.path.abspath(found)]
    raise NotInstalled("the program `polyroute` is not on PATH")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_NOT_PASSED)}


def offer_to_terminal() -> None:
    """Hermes's terminal is a login shell, which resets PATH but keeps the functions that it inherits."""
    ours = shlex.join(command())
    body = f'if type -P polyroute >/dev/null; then command polyroute "$@"; else {ours} "$@"; fi'
    os.environ.update({"BASH_FUNC_polyroute%%": f"() {{ {body}\n}}"})


@functools.cache
def _usual_settings() -> str:
    try:
        asked = [*command(), "config", "path"]
    except NotInstalled:
        return ""
    said = subprocess.run(asked, env=environment(), stdin=subprocess.DEVNULL, capture_output=True).stdout
    return os.fsdecode(said).strip()


def may_have_default_profile() -> bool:
    """Decided here, so that native calls still work, and scoped ones still fail, without polyroute."""
    settings = json.loads(_MANIFEST.read_bytes())["settings"] if _MANIFEST.exists() else _usual_settings()
    files = [HOME / "config.yaml", os.environ.get("POLYROUTE_CONFIG"), settings]
    texts = (Path(file).read_bytes() for file in files if file and Path(file).is_file())
    # Matches `  default_profile: boxed`, but not in a comment or with no value.
    setting = rb"(?m)^[^#\n]*default_profile\b(?!['\"]?: *(null|~) *\r?$)"
    return any(re.search(setting, text) for text in texts)
