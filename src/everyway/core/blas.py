"""NumPy's matrix products on one thread. A worker has one core, and its BLAS would start a thread for every core."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limits, _holders = threading.Lock(), ExitStack(), set[object]()
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting may be the whole process's, and the user's own. So the last thread to leave puts it back."""
    holder = object()
    with _lock:
        limit = _controller().limit(limits=1, user_api="blas")  # Each thread sets it, as OpenMP keeps one for each.
        if not _holders:
            _limits.callback(limit.restore_original_limits)
        _holders.add(holder)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(holder)
            if not _holders:
                _limits.close()
