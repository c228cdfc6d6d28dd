"""End the command on Ctrl-C, SIGTERM or SIGHUP: tidily if it can be done, and in any case soon.

A signal raises an exception wherever the main thread happens to be. Python drops one that is raised in a finaliser,
such as that of a Dask future, and one that is raised in a library may leave a lock held.
"""

import _thread
import os
import signal
import sys
import threading
import time

from everyway.core.text.words import say

STOP_SECONDS = 20
"""How long the command may take to tidy up, and then Python to exit. A killed driver loses no finished task."""


advice: list[str] = []
"""What to say after a stop. A command that stores something puts there how to resume it."""


class _Stopped(BaseException):
    """A signal. Typer would end on a KeyboardInterrupt without a word."""


class StopOnSignals:
    """Once a signal has come, the block ends with exit status 1, whatever became of the exception."""

    def __init__(self) -> None:
        self._signalled = self._dropped = self._left = False

    def __enter__(self) -> None:
        advice.clear()
        signal.signal(signal.SIGINT, self._handle)
        signal.signal(signal.SIGTERM, self._handle)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._handle)

    def __exit__(self, *_: object) -> None:
        self._left = True
        if self._signalled:
            sys.exit(1)

    def _handle(self, number: int, _: object) -> None:
        """This stays the handler while the command stops, since a restarted worker would inherit SIG_IGN."""
        if not self._signalled:
            self._signalled = True
            sys.unraisablehook = self._note_dropped
            _thread.start_new_thread(self._insist, ())  # `threading` takes locks that the interrupted code may hold.
            say(" ".join([f"\nStopped by {signal.Signals(number).name}.", *advice]))
            raise _Stopped
        if number == signal.SIGINT:  # A second Ctrl-C doesn't wait for the workers.
            os._exit(1)
        if self._dropped:
            self._dropped = False
            raise _Stopped

    def _note_dropped(self, dropped: "sys.UnraisableHookArgs") -> None:
        """Nothing is printed: the other exceptions come from finalising what the signal left half made."""
        if dropped.exc_type is _Stopped:
            self._dropped = True

    def _insist(self) -> None:
        """Have a dropped exception raised again, and end the process if the command or Python's exit hangs."""
        deadline = time.monotonic() + STOP_SECONDS
        while not self._left:
            if time.monotonic() > deadline:
                os._exit(1)
            if self._dropped:
                _thread.interrupt_main(signal.SIGTERM)
            time.sleep(0.05)
        threading.main_thread().join()  # A script that called the command may have a cluster of its own to close.
        time.sleep(STOP_SECONDS)
        os._exit(1)
