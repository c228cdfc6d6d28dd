"""How a command or a script of jobs/ ends: with its whole output, or with one message and an exit status."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from everyway.core.errors import InputError, ResultError
from everyway.core.text.words import say


@contextmanager
def plain_errors() -> Iterator[None]:
    if isinstance(out := sys.stdout, io.TextIOWrapper):
        if out is sys.__stdout__ and isinstance(out.buffer, io.RawIOBase):
            # With PYTHONUNBUFFERED, a write may drop some of its bytes and raise nothing.
            sys.stdout = out = open(out.fileno(), "w", buffering=1, encoding=out.encoding, closefd=False)  # noqa: SIM115
        out.reconfigure(errors="backslashreplace")  # A pipe on Windows may lack some letters of a folder's name.
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (InputError, ResultError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        say(f"error: {error}" if error.filename else f"error: input or output failed: {error.strerror or error}.")
        try:
            sys.stdout.flush()
        except OSError:  # Python would try once more as it exits, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
