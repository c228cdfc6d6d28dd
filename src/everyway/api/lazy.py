"""The puzzles' accessors on a Dask DataFrame. Importing this registers them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.dataframe as dd
import pandas as pd
from dask.dataframe.extensions import register_dataframe_accessor

from everyway.core.protocol.accessors import ACCESSORS


def _on_part(part: pd.DataFrame, accessor: type, method: str, arguments: Any, options: Any) -> Any:
    result = getattr(accessor(part), method)(*arguments, **options)
    return result.astype(str) if method == "class_of" else result  # Each part would have categories of its own.


class _PartByPart:
    accessor: type

    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame

    def __getattr__(self, method: str) -> Callable[..., Any]:
        getattr(self.accessor, method)

        def call(*arguments: Any, **options: Any) -> Any:
            frame = self._frame
            if method == "expand":  # A class may lie in several parts.
                frame = type(self)(frame).representative().drop_duplicates()
            work = partial(_on_part, accessor=self.accessor, method=method, arguments=arguments, options=options)
            return frame.map_partitions(work, meta=work(frame._meta), clear_divisions=method in ("expand", "tidy"))

        return call


for _name, _accessor in ACCESSORS.items():
    register_dataframe_accessor(_name)(type(_accessor.__name__, (_PartByPart,), {"accessor": _accessor}))
