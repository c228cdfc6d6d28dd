"""The command that resumes a dataset, made from its manifest and the options that its last run kept."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from everyway.cli.options import Parameter, as_typed, flag, maker, naming_puzzle_files, parameters, puzzle_files
from everyway.cli.sequences import RANGE
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol import registry
from everyway.core.protocol.puzzle import Puzzle
from everyway.runner.request import Request, Wanted
from everyway.runner.stored_work import Obstacle, Work, accepted
from everyway.store.beginning import Beginning
from everyway.store.layout import Dataset, Store
from everyway.store.manifest import Header, Manifest
from everyway.store.markers import kept_options
from everyway.store.opened import Opened
from everyway.store.stored_puzzle import Foreign, puzzle_of


class WayOn(NamedTuple):
    """How to go on with a dataset that is stopped or damaged."""

    command: str | None = None
    obstacle: str | None = None
    """Why its stored work would be refused, if it would."""
    is_a_job: bool = False
    is_refused: bool = False
    """Whether the command would be, for this dataset or for another of its job, unless it is given `--again`."""

    @property
    def words(self) -> str | None:
        """The command, as it must be typed. Only a job takes both of those options."""
        if not (self.command and self.is_refused):
            return self.command
        return f"{self.command if self.is_a_job else self.command.removesuffix(' --resume')} --again"


def ways_to_resume(store: Store, names: Sequence[str]) -> dict[str, WayOn]:
    datasets = [Dataset(store.fs, f"{store.path}/{name}") for name in names]
    ways = {dataset.name: _way_on(store, dataset) for dataset in datasets}
    refused = {way.command for way in ways.values() if way.obstacle}
    return {name: way._replace(is_refused=way.command in refused) for name, way in ways.items()}


def _obstacle(dataset: Dataset) -> str | None:
    try:
        opened = Opened(dataset)
        if not isinstance(opened.puzzle, Foreign):
            wanted = Wanted(count=opened.header.mode == "count", classes=opened.header.mode == "classes")
            accepted(Request(opened.puzzle, wanted), dataset, opened.manifest)
    except Obstacle as obstacle:
        if (work := Work.of(dataset)).tasks:
            return f"{obstacle}; computing it afresh loses {work}. To keep that, {obstacle.remedy}."
    except (InputError, ResultError):  # Its manifest is damaged, and a rerun mends that.
        pass
    return None


def _way_on(store: Store, dataset: Dataset) -> WayOn:
    """It has no command if only a script can resume the dataset, or nothing says what that is."""
    try:
        kept, header, files = kept_options(dataset), Beginning.read(dataset).header, list[str]()
        while kept[:1] == ["--puzzle"] and kept[1:]:
            files, kept = [*files, *kept[:2]], kept[2:]
        if not header or any(word.startswith("--puzzle") for word in kept):
            return WayOn()
        is_whole = bool(kept) and not kept[0].startswith("-")
        if family := registry.family(header.puzzle["kind"]):
            words = [] if is_whole else _one_dataset(dataset, header, family)
        else:
            words = [] if is_whole and files else None
    except (InputError, ResultError):
        return WayOn()
    if not puzzle_files and not all(map(_is_the_users, files[1::2])):
        words = None
    if words is None:
        return WayOn()
    needs_a_word = "puzzle" in header.versions and "search" not in header.versions
    is_a_job = kept[:1] == ["all"] or any(re.fullmatch(RANGE, word) for word in kept)
    resume = ["--resume"] if "--resume" in kept or needs_a_word else []
    words += [word for word in kept if word != "--resume"]
    words = ["everyway", *(naming_puzzle_files() or files), *words, "--out", str(store), *resume]
    return WayOn(" ".join(map(_quoted, words)), _obstacle(dataset), is_a_job)


def _is_the_users(file: str) -> bool:
    """Whoever can write to a store must not be able to have a file of theirs named in a command."""
    return os.path.isfile(file) and (sys.platform == "win32" or os.stat(file).st_uid == os.getuid())


def _quoted(word: str) -> str:
    """A word quoted for this system's shell. Both of Windows's shells take double quotes, and `cmd` takes no others."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w./:\\-]+", word) else '"' + word.replace('"', '""') + '"'


def _one_dataset(dataset: Dataset, header: Header, family: type[Puzzle]) -> list[str] | None:
    if family.kind not in registry.kinds() or header.tree.get("subclass"):
        return None
    puzzle, options = puzzle_of(Manifest(header)), header.puzzle["options"]
    options = options | {name: getattr(puzzle, name) for name in header.way_options if hasattr(puzzle, name)}
    stored = {one.name: options.get(one.about.field or one.name) for one in parameters(maker(family))}
    return asking_for(family, stored, Wanted(dataset.name, header.mode == "count", header.mode == "classes"))


def asking_for(family: type[Puzzle], options: Mapping[str, Any], wanted: Wanted) -> list[str]:
    """The words of a puzzle's command."""
    words = [word for one in parameters(maker(family)) for word in _typed(one, options[one.name])]
    modes = [flag(mode) for mode in ("count", "classes") if getattr(wanted, mode)]
    return [family.kind, *words, *modes, *as_typed({"name": wanted.name})]


def _typed(one: Parameter, value: Any) -> list[str]:
    if value is None or (value == [] and one.default is None):
        return []
    if one.takes(bool):
        return [] if value == one.default else [flag(one.name if value else f"no_{one.name}")]
    if isinstance(value, range):
        return [flag(one.name), f"{value[0]}..{value[-1]}"]
    if isinstance(value, Path):
        return as_typed({one.name: value})
    text = value if isinstance(value, str) else json.dumps(msgspec.to_builtins(value), separators=(",", ":"))
    text = text.strip("[]") if isinstance(value, list) and one.takes(str) else text
    return [text] if one.about.positional else [flag(one.name), text]
