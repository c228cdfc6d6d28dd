"""Starts the `everyway` command. It lies outside the package so that it runs before the slow imports.

Importing Dask, Numba and pandas takes longer than the whole default job. So on Linux, while this process imports
them, a fork server does the same on another core, once for all the local workers that may follow.
"""

import gc
import multiprocessing.forkserver
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

_COMPUTING = ("all", "roulette", "snake", "survey")


def _start_fork_server() -> None:
    multiprocessing.forkserver.set_forkserver_preload(["everyway.runner.preload"])
    # The server and its workers inherit this: Ctrl-C reaches them all, and only the driver should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):  # It can't make its socket; workers then import for themselves.
        multiprocessing.forkserver.ensure_running()
        os.environ.setdefault("DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD", "forkserver")


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux" and arguments and arguments[0] in _COMPUTING:
        _start_fork_server()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Nothing has been done yet, so there is nothing to say.
    # Modules live for ever, and searching them for garbage would cost a second at each end of the run.
    gc.disable()
    import psutil

    from everyway import cli

    gc.freeze()
    gc.enable()
    try:
        cli.main(arguments)
    finally:
        gc.freeze()
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                child.terminate()


if __name__ == "__main__":
    main()
