"""Which code this process runs. Dask's own version check covers neither everyway, Numba nor pyarrow."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

import numba
import numpy
import pyarrow


def _source_hash() -> str:
    package, checksum = Path(__file__).parent.parent, hashlib.sha256()
    for file in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        checksum.update(f"{file}\0{(package / file).read_text(encoding='utf-8')}\0".encode())
    return checksum.hexdigest()[:16]


# Taken at import, so that it describes the code in memory even if the files are upgraded later.
IDENTITY = {
    "everyway": version("everyway"),
    "source": _source_hash(),
    "numba": numba.__version__,
    "pyarrow": pyarrow.__version__,
    "numpy": numpy.__version__,
    "distributed": version("distributed"),
    "python": platform.python_version(),
}
MUST_AGREE = ("source", "numba", "pyarrow")
