"""The record, in each home, of what setup put there."""

import hashlib
import json
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct, field

from polyroute.errors import PolyrouteError
from polyroute.formats.files import read_bytes

FORMAT_VERSION = 1
FOLDER = "polyroute"


class Splice(Struct, frozen=True):
    """Undoes one edit of the config: `old` goes back for the `length` characters at `start`."""

    start: int
    length: int
    old: str


class ConfigRecord(Struct, frozen=True):
    created: bool = False
    placeholders: dict[str, str] = field(default_factory=dict)
    """For each dotted key whose collection we made, what stood there before."""
    undo: dict[str, list[Splice]] = field(default_factory=dict)
    """By the hash of each text that setup wrote. They hold only text that setup replaced."""


class Manifest(Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    version: str = ""
    command: list[str] = field(default_factory=list)
    """Starts polyroute. The skill's scripts and the plugin read it."""
    settings: str = ""
    files: dict[str, list[str]] = field(default_factory=dict)
    """The hash of each file as setup wrote it; while setup is at work, the old and the new one."""
    folders: list[str] = field(default_factory=list)
    config: ConfigRecord = field(default_factory=ConfigRecord)

    def encode(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self), indent=2, sort_keys=True).encode() + b"\n"


def path_in(home: Path) -> Path:
    return home / FOLDER / "manifest.json"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def load(home: Path) -> Manifest | None:
    path = path_in(home)
    if not path.exists():
        return None
    try:
        data = json.loads(read_bytes(path))
        if data["format_version"] > FORMAT_VERSION:
            raise PolyrouteError(f"{path}: written by a newer polyroute", hint="Upgrade polyroute.")
        manifest = msgspec.convert(data, Manifest)
        for name in manifest.files:
            parts = PurePosixPath(name.replace("\\", "/")).parts
            if ".." in parts or parts[:1] not in (("skills",), ("plugins",)):
                raise ValueError(f"it lists {name}")
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise PolyrouteError(f"{path}: damaged ({error})", hint="Delete it, then run setup again.") from None
    return manifest
