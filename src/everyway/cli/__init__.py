"""The `everyway` command: arguments and printing only."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from everyway.cli import inspecting, running, showing
from everyway.errors import InputError, ResultError
from everyway.runner.identity import IDENTITY
from everyway.runner.progress import say

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("all")(running.everything)
app.command()(running.roulette)
app.command(context_settings={"ignore_unknown_options": True})(running.snake)
for _command in (running.survey, inspecting.report, inspecting.verify, inspecting.status, showing.show, showing.check):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"everyway {IDENTITY['everyway']} (source {IDENTITY['source']})")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Every solution of Robinson Roulette and the snake cube, through Dask into Parquet.

    Exit status: 0 complete and right; 1 failed, incomplete or at odds with a known count; 2 bad input.
    """


class _Stopped(BaseException):
    """A signal. Typer would end on a KeyboardInterrupt without a word."""


def _stop(number: int, _: object) -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))  # A second Ctrl-C doesn't wait for the workers.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    say(f"\nStopped by {signal.Signals(number).name}. Finished parts are kept: run the same command again to resume.")
    raise _Stopped


def main(arguments: Sequence[str] | None = None) -> None:
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _stop)
    try:
        app(arguments, prog_name="everyway")
    except (InputError, ResultError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except _Stopped:
        sys.exit(1)
