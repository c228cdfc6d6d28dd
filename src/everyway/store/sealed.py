"""Parquet files that carry their own description and checksum.

A checksum kept in a second file could be left beside another attempt's data when a task runs twice. So the
footer holds both a JSON description and a *seal*: the SHA-256 of the whole file, taken with the seal's digits as zeros.
"""

import hashlib
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from everyway.store.folder import Damaged, Folder, StorageError, Upload

_DESCRIPTION, _SEAL = b"everyway", b"everyway.seal"
_MARK = b"everyway-sha256:"
_BLANK = _MARK + b"0" * 64
GROUP_BYTES = 20 << 20
"""Rows are written in groups of about this much memory."""


class Seal(NamedTuple):
    """What tells one file from any other."""

    digits: str
    size: int


class _Sink(io.RawIOBase):
    """Hashes what passes through, and passes it on in large pieces. The end is held back until it can be sealed."""

    def __init__(self, upload: Upload) -> None:
        self.upload, self.hash, self.size = upload, hashlib.sha256(), 0
        self.held, self.ending = bytearray(), False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.hash.update(data)
        self.size += len(data)
        self.held += data
        if len(self.held) > 1 << 18 and not self.ending:
            self.upload.write(bytes(self.held))
            self.held.clear()
        return len(data)


def write(
    upload: Upload,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    description: Callable[[], Any],
    **options: Any,
) -> Seal:
    """Write the batches with the schema's types, then the description that is known only once they are done.

    The `options` are those of pyarrow's writer.
    """
    sink = _Sink(upload)
    writer = pq.ParquetWriter(sink, schema, compression="zstd", write_page_checksum=True, store_schema=False, **options)
    try:
        for group in _groups(batches):
            writer.write_table(group.cast(schema), row_group_size=len(group))
        writer.add_key_value_metadata({_DESCRIPTION: json.dumps(description()), _SEAL: _BLANK})
    except BaseException:
        sink.ending = True  # A footer would make the rows so far look like a whole file.
        with suppress(Exception):
            writer.close()
        raise
    sink.ending = True
    writer.close()
    before, _, after = bytes(sink.held).rpartition(_BLANK)
    upload.write(before + _MARK + sink.hash.hexdigest().encode() + after)
    return Seal(sink.hash.hexdigest(), sink.size)


def _groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        size += batch.get_total_buffer_size()
        if size >= GROUP_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


@contextmanager
def reading(folder: Folder, file: str, check: bool = True) -> Iterator[tuple[pq.ParquetFile, Any, Seal]]:
    """The file's reader, description and seal. With `check`, raises `Damaged` unless every byte is as written."""
    with folder.reading(file) as source:
        with folder.failing_as(f"read {file} in"):
            seal = _seal(source, check)
        try:
            parquet = pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=not check) if seal else None
            description = parquet and json.loads(parquet.metadata.metadata[_DESCRIPTION])
        except (OSError, ValueError, KeyError, TypeError) as error:  # only an unchecked footer gets this far
            if getattr(error, "errno", None):
                raise StorageError(f"cannot read {file} in {folder}: {error}") from error
            parquet = None
        if parquet is None or seal is None:
            raise Damaged(f"{folder}/{file} is damaged: it doesn't match its checksum")
        yield parquet, description, seal


def _seal(source: IO[bytes], check: bool) -> Seal | None:
    """The file's seal, or None if the file is damaged. With `check`, it is held against every byte."""
    size = source.seek(0, io.SEEK_END)
    source.seek(max(0, size - 8))
    tail = source.read()
    body = size - 8 - int.from_bytes(tail[:4], "little")
    if tail[4:] != b"PAR1" or body < 0 or size - body > 1 << 28:
        return None
    source.seek(body)
    footer = source.read()
    seals = list(re.finditer(_MARK + b"([0-9a-f]{64})", footer))
    if not seals:
        return None
    seal = Seal(seals[-1][1].decode(), size)
    if not check:
        return seal
    checksum = hashlib.sha256()
    source.seek(0)
    for start in range(0, body, 1 << 22):
        checksum.update(source.read(min(1 << 22, body - start)))
    checksum.update(footer[: seals[-1].start()] + _BLANK + footer[seals[-1].end() :])
    return seal if checksum.hexdigest() == seal.digits else None
