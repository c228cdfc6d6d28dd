"""Where a part, or the record of an audit, comes from."""

import hashlib
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from llvmlite.binding import get_host_cpu_name

from everyway.core.protocol.evidence import Provenance

Build = str
"""The hash of everyway's source. For a puzzle from outside, `+` and the hash of its code follow."""


def build_of(versions: Mapping[str, str]) -> Build:
    """The build that a header's `versions` describe."""
    return "+".join(versions[key] for key in ("source", "puzzle") if key in versions)


@dataclass(frozen=True)
class Origin:
    build: Build
    processor: str
    """The kind of processor, as the compiler names it, such as `znver4`."""
    machine: str
    """A short hash of the machine's name, which tells machines apart without publishing it."""
    ended: str
    """When the work ended, in UTC, as in `2026-12-27T09:30:00+00:00`."""

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.ended)  # An unchecked footer may hold anything.

    @classmethod
    def here(cls, build: Build) -> Self:
        """The origin of work that this process ends now."""
        machine = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
        return cls(build, get_host_cpu_name(), machine, datetime.now(UTC).isoformat(timespec="seconds"))


def provenance(of_parts: Sequence[Origin | None]) -> Provenance:
    origins = [origin for origin in of_parts if origin]
    return Provenance(
        tasks=len(of_parts),
        unknown=len(of_parts) - len(origins),
        builds=sorted({origin.build for origin in origins}),
        processors=sorted({origin.processor for origin in origins}),
        machines=sorted({origin.machine for origin in origins}),
        first_ended=min((origin.ended for origin in origins), default=None),
        last_ended=max((origin.ended for origin in origins), default=None),
    )
