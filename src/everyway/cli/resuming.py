"""The command that resumes a dataset, made from its manifest and the options that its last run kept."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from everyway.cli.options import Parameter, flag, maker, parameters
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol import registry
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.source import outside_code
from everyway.runner.request import Request, Wanted
from everyway.runner.reuse import Obstacle, Work, accepted
from everyway.store.beginning import Beginning
from everyway.store.layout import Dataset, Store
from everyway.store.manifest import Header
from everyway.store.markers import kept_options
from everyway.store.opened import Opened
from everyway.store.stored_puzzle import Foreign

puzzle_files: list[Path] = []
"""The files of this command's `--puzzle`.

They are never kept in a store, which must not choose the code that is run.
"""


class WayOn(NamedTuple):
    """How to go on with a dataset that is stopped or damaged."""

    command: str | None = None
    obstacle: str | None = None
    """Why its stored work would be refused, if it would."""
    is_refused: bool = False
    """Whether the command would be, for this dataset or for another of its job, unless it is given `--again`."""


def ways_to_resume(store: Store, names: Sequence[str]) -> dict[str, WayOn]:
    datasets = [Dataset(store.fs, f"{store.path}/{name}") for name in names]
    commands = {dataset: _command(store, dataset) for dataset in datasets}
    ways = {dataset.name: WayOn(command, command and _obstacle(dataset)) for dataset, command in commands.items()}
    refused = {way.command for way in ways.values() if way.obstacle}
    return {name: way._replace(is_refused=way.command in refused) for name, way in ways.items()}


def _obstacle(dataset: Dataset) -> str | None:
    try:
        opened = Opened(dataset)
        if not isinstance(opened.puzzle, Foreign):
            wanted = Wanted(count=opened.header.mode == "count", classes=opened.header.mode == "classes")
            accepted(Request(opened.puzzle, wanted), dataset, opened.manifest)
    except Obstacle as obstacle:
        work = Work.of(dataset)
        is_redone_anyway = work.is_cheap and outside_code(opened.puzzle) and "--time-limit" not in kept_options(dataset)
        if work.tasks and not is_redone_anyway:
            return f"{obstacle}; computing it afresh loses {work}. To keep that, {obstacle.remedy}."
    except (InputError, ResultError):  # Its manifest is damaged, and a rerun mends that.
        pass
    return None


def _command(store: Store, dataset: Dataset) -> str | None:
    """The command that resumes the dataset.

    It is None if only a script can do that, or nothing says what the dataset is.
    """
    try:
        kept = kept_options(dataset)
        header = Beginning.read(dataset).header
        if not header or not (family := registry.family(header.puzzle["kind"])):
            return None
        words = [] if kept[:1] == ["all"] else _one_dataset(dataset, header, family)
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


def _one_dataset(dataset: Dataset, header: Header, family: type[Puzzle]) -> list[str] | None:
    if family.kind not in registry.kinds() or header.tree.get("subclass"):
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
