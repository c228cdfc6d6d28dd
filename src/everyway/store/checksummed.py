"""Small JSON files that carry their own checksum: the manifest, and the records beside it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from everyway.store.folder import Damaged, Folder


def checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def write(folder: Folder, file: str, content: Mapping[str, Any], replace: bool = True) -> None:
    with folder.publishing(file, replace=replace) as upload:
        upload.write(json.dumps({**content, "checksum": checksum(content)}, indent=1).encode() + b"\n")


def read(folder: Folder, file: str) -> dict[str, Any]:
    text = folder.contents(file)
    try:
        content: dict[str, Any] = json.loads(text)
        intact = content.pop("checksum") == checksum(content)
    except (ValueError, KeyError, AttributeError, TypeError):
        intact = False
    if not intact:
        raise Damaged(f"{folder}/{file} is damaged: it doesn't match its checksum")
    return content


def files_in(folder: Folder, subfolder: str) -> list[str]:
    names = folder.entries(subfolder)
    return [f"{subfolder}/{name}" for name in sorted(names) if name.endswith(".json") and not name.startswith(".")]
