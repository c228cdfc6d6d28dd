"""Imported by the fork server, so that each local worker starts with everything loaded."""

import gc

import distributed  # noqa: F401
from numba.core.registry import cpu_target

cpu_target.target_context.refresh()
gc.freeze()
