"""The command that resumes a dataset, made from its manifest and the options that its last run kept."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from everyway.cli.options import Parameter, flag, maker, parameters
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol import registry
from everyway.store.beginning import Stored
from everyway.store.layout import Dataset, Store
from everyway.store.markers import kept_options

puzzle_files: list[Path] = []
"""The files of this command's `--puzzle`.

They are never kept in a store, which must not choose the code that is run.
"""


def resume_command(store: Store, dataset: Dataset) -> str | None:
    """The command that resumes the dataset.

    It is None if only a script can do that, or nothing says what the dataset is.
    """
    try:
        kept = kept_options(dataset)
        words = [] if kept[:1] == ["all"] else _one_dataset(dataset)
    except (InputError, ResultError):
        return None
    if words is None or any(word.startswith("--puzzle") for word in kept):
        return None
    files = [word for file in puzzle_files for word in ("--puzzle", str(file))]
    return " ".join(map(_quoted, ["everyway", *files, *words, *kept, "--out", str(store)]))


def _quoted(word: str) -> str:
    """A word quoted for this system's shell. Both of Windows's shells take double quotes, and `cmd` takes no others."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w./:\\-]+", word) else '"' + word.replace('"', '""') + '"'


def _one_dataset(dataset: Dataset) -> list[str] | None:
    header = Stored.read(dataset).header
    family = header and registry.family(header.puzzle["kind"])
    if not header or not family or family.kind not in registry.kinds() or header.tree.get("subclass"):
        return None
    words = [family.kind]
    for one in parameters(maker(family)):
        words += _typed(one, header.puzzle["options"].get(one.about.field or one.name))
    return [*words, *([] if header.mode == "all" else [flag(header.mode)]), "--name", dataset.name]


def _typed(one: Parameter, value: Any) -> list[str]:
    if value is None or (value == [] and one.default is None):
        return []
    if one.takes(bool):
        return [] if value == one.default else [flag(one.name if value else f"no_{one.name}")]
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    text = text.strip("[]") if isinstance(value, list) and one.takes(str) else text
    return [text] if one.about.positional else [flag(one.name), text]
