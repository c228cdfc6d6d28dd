"""Which code this process runs. Dask's own version check covers neither everyway, Numba nor pyarrow."""

import platform
from importlib.metadata import version

import numba
import numpy
import pyarrow

from everyway.core.own_code.modules import source_hash

# Taken at import, so that it describes the code in memory even if the files are upgraded later.
IDENTITY = {
    "everyway": version("everyway"),
    "source": str(source_hash("everyway")),
    "numba": numba.__version__,
    "pyarrow": pyarrow.__version__,
    "numpy": numpy.__version__,
    "distributed": version("distributed"),
    "python": platform.python_version(),
}
MUST_AGREE = ("source", "numba", "pyarrow")
