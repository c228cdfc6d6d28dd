"""The `everyway` command: arguments and printing only."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from everyway.cli import inspecting, running, showing
from everyway.cli.ending import plain_errors
from everyway.cli.options import command, maker, parameters, puzzle_files
from everyway.cli.stopping import StopOnSignals
from everyway.cluster.identity import IDENTITY
from everyway.core.errors import InputError
from everyway.core.protocol import registry
from everyway.core.protocol.puzzle import Puzzle


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"everyway {IDENTITY['everyway']} (source {IDENTITY['source']})")
        raise typer.Exit


def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    puzzle: Annotated[str | None, typer.Option(metavar="FILE.py", help="Also know the puzzles of this file.")] = None,
) -> None:
    """Every solution of Robinson Roulette and the snake cube, through Dask into Parquet.

    Exit status: 0 complete and right, or a shard done; 1 failed, incomplete or known to be wrong;
    2 bad input; 3 out of time.
    """


def _app(word: str) -> typer.Typer:
    """Make the commands. Only the puzzle that `word` names is asked for its options, so a broken one harms no other."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_about)
    # Something typed with dashes looks like an unknown option.
    dashes = {"ignore_unknown_options": True}
    app.command("all")(command(running.everything))
    for kind in registry.kinds():
        if kind == word and (family := registry.family(kind)):
            takes_words = any(one.about.positional for one in parameters(maker(family)))
            app.command(kind, context_settings=dashes if takes_words else {})(running.puzzle_command(family))
        else:
            about = maker(Puzzle.kinds[kind]).__doc__ if kind in Puzzle.kinds else "An installed puzzle."
            app.command(kind, help=about)(lambda: None)
    app.command("worker")(command(running.worker))
    for function in (inspecting.report, inspecting.verify, inspecting.status, inspecting.merge, inspecting.export):
        app.command(function.__name__)(command(function))
    for reading in (showing.show, showing.check):
        app.command(reading.__name__, context_settings=dashes)(command(reading, options=showing.hints()))
    return app


def _load_puzzles(arguments: list[str]) -> list[str]:
    """Act on `--puzzle FILE.py` before the commands are made, and return the other arguments.

    It stands before the command. It may also follow `all` or `report`, since the scripts in jobs/ begin with those.
    """
    others: list[str] = []
    puzzle_files.clear()
    while arguments and (not others or others[0] in ("all", "report")):
        flag, _, file = (word := arguments.pop(0)).partition("=")
        if flag != "--puzzle":
            others.append(word)
        elif file or arguments:
            puzzle_files.append(Path(file or arguments.pop(0)).expanduser().absolute())
            registry.load_file(puzzle_files[-1])
        else:
            raise InputError("--puzzle needs a file, such as langford.py.")
    if any(word.partition("=")[0] == "--puzzle" for word in arguments) and not _has_an_option_puzzle(others[0]):
        raise InputError(f"--puzzle goes before the command, as in: everyway --puzzle FILE.py {others[0]} …")
    return others + arguments


def _has_an_option_puzzle(kind: str) -> bool:
    family = registry.family(kind)
    return family is not None and any(one.name == "puzzle" for one in parameters(maker(family)))


def main(arguments: Sequence[str] | None = None) -> None:
    with StopOnSignals(), plain_errors():
        arguments = _load_puzzles(list(sys.argv[1:] if arguments is None else arguments))
        _app(arguments[0] if arguments else "")(arguments, prog_name="everyway")


def with_a_command(arguments: Sequence[str]) -> list[str]:
    """A recipe's arguments, which are those of `all` unless they name another command."""
    words = list(arguments)
    while words and words[0].partition("=")[0] == "--puzzle":
        del words[: 1 if "=" in words[0] else 2]
    return list(arguments) if words and not words[0].startswith("-") else ["all", *arguments]
