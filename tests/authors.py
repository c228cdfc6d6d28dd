"""The benchmark's compiled searches, without making their kinds known to every test's command."""

from unittest.mock import patch

from everyway import Puzzle

with patch.dict(Puzzle.kinds):
    from benchmarks import more_searches as more
    from benchmarks import searches

__all__ = ["more", "searches"]
