"""Starts the `everyway` command. It lies outside the package so that it runs before the slow imports."""

import gc
import os
import signal
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    for blas in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(blas, "1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Nothing has been done yet, so Ctrl-C needs no traceback.
    # Modules live for ever, and searching them for garbage would cost time at each end of the run.
    gc.disable()
    from everyway import cli

    gc.freeze()
    gc.enable()
    try:
        cli.main(arguments)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
