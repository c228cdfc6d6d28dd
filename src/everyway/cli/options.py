"""The options that commands share, and how they and a puzzle's own become a command's parameters."""

import dataclasses
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
import typer

from everyway.cluster.reaching import Cluster
from everyway.core.errors import InputError
from everyway.core.protocol.options import Option, read_text
from everyway.core.protocol.puzzle import Puzzle
from everyway.runner.request import Job, Request, seconds_in
from everyway.store.layout import DEFAULT_OUT, Store
from everyway.store.shards import Shard

Json = Annotated[bool, Option("Print one line of JSON for each result.")]
Directory = Annotated[str, typer.Argument(metavar="DIR", help="A folder or URL that holds datasets.")]
Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Only these datasets.")]
Interface = Annotated[str | None, Option("The network interface to listen on, such as ib0.", "NAME")]
REQUIRED = inspect.Parameter.empty

puzzle_files: list[Path] = []
"""The files of this command's `--puzzle`."""


def naming_puzzle_files() -> list[str]:
    return [word for file in puzzle_files for word in ("--puzzle", str(file))]


@dataclass(frozen=True)
class Where:
    workers: Annotated[int | None, Option("Start so many workers on this machine.  [default: one a core]")] = None
    scheduler: Annotated[str | None, Option("Use a running Dask scheduler.", "ADDRESS")] = None
    scheduler_file: Annotated[Path | None, Option("Use the scheduler that wrote this file.", "FILE")] = None
    serve: Annotated[Path | None, Option("Start a scheduler, and write this file for `everyway worker`.", "FILE")] = (
        None
    )
    interface: Interface = None
    port: Annotated[int | None, Option("The port that --serve listens on.  [default: any free one]", "N")] = None
    dashboard: Annotated[bool, Option("Show Dask's dashboard, which any user of this machine can see.")] = False

    def cluster(self, time_limit: str | None = None) -> Cluster:
        return Cluster(**self._chosen, time_limit=seconds_in(time_limit))

    @property
    def _chosen(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(Where)}


@dataclass(frozen=True)
class Running(Where):
    out: Annotated[str, Option("Where the datasets go. Every worker must see it.", "DIR|URL")] = DEFAULT_OUT
    shard: Annotated[str | None, Option("Do only the K-th of N even shards of the work.", "K/N")] = None
    time_limit: Annotated[str | None, Option("End within this time, such as 90m.", "TIME")] = None
    again: Annotated[bool, Option("Compute the dataset afresh. Of a job, only those that are refused or differ.")] = (
        False
    )
    resume: Annotated[bool, Option("Use the stored work of a puzzle of your own: it still means the same.")] = False
    dry_run: Annotated[bool, Option("Time a little of the work, print estimates, and store nothing.")] = False
    json: Json = False

    def cluster(self, time_limit: str | None = None) -> Cluster:
        return super().cluster(time_limit or self.time_limit)

    def job(self, requests: Sequence[Request], *typed: str, is_selective: bool = False) -> Job:
        """`typed` are the command's words, before these options, if the manifests don't tell them."""
        store, shard = Store.at(self.out), Shard.parse(self.shard)
        job = Job(requests, store, shard, self.again, self.resume, is_selective=is_selective)
        words = [*naming_puzzle_files(), *typed, *self.to_resume(), *(["--resume"] if job.needs_a_word else [])]
        return dataclasses.replace(job, typed=words)

    def to_resume(self) -> list[str]:
        """The options that the user would type again. Without `--shard`, the command does all that is left."""
        return as_typed({**self._chosen, "dashboard": None, "time_limit": self.time_limit})


class Parameter(NamedTuple):
    name: str
    kind: Any
    default: Any
    about: Any
    """An `Option`, or one of Typer's own."""

    def takes(self, *kinds: type) -> bool:
        """Whether it is of one of these types, or that or None."""
        return any(self.kind in (kind, kind | None) for kind in kinds)


@cache
def parameters(function: Callable[..., Any]) -> list[Parameter]:
    """The parameters of a function, or the fields of a dataclass."""
    hints, found = get_type_hints(function, include_extras=True), []
    for name, parameter in inspect.signature(function).parameters.items():
        hint = hints.get(name, Any)
        kind, about = get_args(hint)[:2] if get_origin(hint) is Annotated else (hint, Option())
        if parameter.kind != parameter.VAR_KEYWORD:
            found.append(Parameter(name, kind, parameter.default, about))
    return found


def maker(family: type[Puzzle]) -> Callable[..., Puzzle]:
    """What makes a puzzle from typed options. A subclass may have other fields, so it inherits none."""
    return family.from_options if "from_options" in vars(family) else family  # type: ignore[attr-defined]


def command(function: Callable[..., None], **groups: Sequence[Parameter]) -> Callable[..., None]:
    """Make a function into a command for Typer.

    A parameter that is a dataclass, or one of `groups`, gives several options.

    A group reaches the function as a dict. Where two options have one name, the first takes it.
    """
    spread: dict[str, list[Parameter]] = {}
    shown: dict[str, Parameter] = {}
    outer = parameters(function)
    for one in outer:
        members = groups.get(one.name, parameters(one.kind) if dataclasses.is_dataclass(one.kind) else [one])  # type: ignore[arg-type]
        spread[one.name] = [member for member in members if shown.setdefault(member.name, member) is member]

    def call(**typed: Any) -> None:
        arguments: dict[str, Any] = {}
        for one in outer:
            values = {member.name: _value(member, typed) for member in spread[one.name]}
            if one.name in groups:
                arguments[one.name] = values
            else:
                arguments[one.name] = one.kind(**values) if dataclasses.is_dataclass(one.kind) else values[one.name]  # type: ignore[operator]
        function(**arguments)

    call.__doc__ = function.__doc__
    call.__annotations__ = {name: _for_typer(one) for name, one in shown.items()}
    call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=one.default, annotation=_for_typer(one))
            for name, one in shown.items()
        ]
    )
    return call


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_typed(options: Mapping[str, Any]) -> list[str]:
    """The options that have a value, as words of a command.

    Paths are made absolute, so that they hold in any folder.
    """
    values = {
        flag(name): value.expanduser().absolute() if isinstance(value, Path) and str(value) != "-" else value
        for name, value in options.items()
        if value is not None
    }
    return [str(word) for pair in values.items() for word in pair]


def _for_typer(one: Parameter) -> Any:
    if not isinstance(one.about, Option):
        return Annotated[one.kind, one.about]
    if one.about.positional:
        return Annotated[list[str] | None, typer.Argument(metavar=one.about.metavar, help=one.about.help)]
    kind = one.kind if one.takes(int, float, bool, str, Path) else str | None
    flags = f"{flag(one.name)}/{flag('no_' + one.name)}" if one.default is True else flag(one.name)
    return Annotated[kind, typer.Option(flags, metavar=one.about.metavar, help=one.about.help)]


def _value(one: Parameter, typed: Mapping[str, Any]) -> Any:
    value = typed[one.name]
    if not isinstance(one.about, Option):
        return value
    if one.about.positional:
        return _words(value or [], typed.get("file") is None)
    if one.takes(int, float, bool, str, Path) or value is None:
        return value
    try:
        return msgspec.json.decode(value, type=one.kind, strict=False)
    except msgspec.DecodeError as error:
        raise InputError(f"{flag(one.name)} is written as JSON, such as [1, 2]: {error}.") from error


def _words(words: list[str], needed: bool) -> str | None:
    # Unknown options arrive here, because signed numbers, and marks typed as dashes and dots, look like them.
    if unknown := [word for word in words if word.startswith("--") and word[2:3].isalpha() and len(set(word)) > 3]:
        raise InputError(f"there is no option {unknown[0]}; see --help.")
    if words == ["-"] or (needed and not words and not sys.stdin.isatty()):
        return read_text(Path("-"))
    if len(words) == 1 and _is_file_name(words[0]):
        return read_text(Path(words[0]))
    return " ".join(words) if words else None


def _is_file_name(word: str) -> bool:
    """A bare word such as `king` is never one, even if there is a file of that name."""
    has_a_suffix = word.lower().endswith((".txt", ".csv", ".tsv", ".json"))
    return has_a_suffix or (os.path.isfile(word) and any(sign in word for sign in "./\\"))
