"""Hashes of source code, to tell whether two processes, or two runs, have the same."""

import hashlib
import sys
from pathlib import Path
from typing import ClassVar


def source_hash(module: str) -> str | None:
    """A hash of the whole package that an imported module is in. It is None if there are no files, as in a notebook."""
    top = sys.modules.get(module.partition(".")[0])
    files = [file for folder in getattr(top, "__path__", []) for file in Path(folder).rglob("*.py")]
    files = files or [Path(getattr(top, "__file__", None) or "")]
    texts = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files if file.is_file())
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16] if texts else None


class Hashed:
    """A class from outside everyway notes its source as it is defined, since the files may be edited later."""

    _source: ClassVar[str | None]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith("everyway."):
            cls._source = source_hash(cls.__module__)


def outside_code(*things: Hashed) -> dict[type, str | None]:
    """The classes behind these objects that are not everyway's own, each with its source's hash."""
    return {cls: vars(cls)["_source"] for thing in things for cls in type(thing).__mro__ if "_source" in vars(cls)}
