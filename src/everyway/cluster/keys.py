"""A run's key, and the file by which `--serve` hands it to `everyway worker`."""

import os
import socket
import ssl
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed import Security

from everyway.core.errors import InputError

ANSWER_SECONDS = 5


class _Security(Security):
    """Dask ends a link without TLS's farewell, which its messages don't need, since each states its length.

    OpenSSL would answer that with an alert. If the alert can't be sent, Python may raise that error on another link of
    the same thread, and so break a sound one.
    """

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _at_ease(Security.get_connection_args(self, role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _at_ease(Security.get_listen_args(self, role))


def _at_ease(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].options |= getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)  # OpenSSL 3 has it, and needs it.
    return arguments


class Key(msgspec.Struct, frozen=True):
    """Whoever has it may join the cluster, and so run code on all its machines."""

    certificate: str
    secret: str

    def __repr__(self) -> str:
        return "Key(…)"

    @classmethod
    def new(cls) -> Self:
        """Dask's own `Security.temporary` is valid only from now on, which a node whose clock lags would refuse."""
        secret, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "everyway")])
        valid = now - timedelta(days=30), now + timedelta(days=3650)
        builder = x509.CertificateBuilder(name, name, secret.public_key(), x509.random_serial_number(), *valid)
        pem = serialization.Encoding.PEM
        return cls(
            builder.sign(secret, hashes.SHA256()).public_bytes(pem).decode(),
            secret.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode(),
        )

    @property
    def security(self) -> Security:
        parts = {"cert": self.certificate, "key": self.secret}
        roles = {f"tls_{role}_{part}": parts[part] for role in ("client", "scheduler", "worker") for part in parts}
        return _Security(require_encryption=True, tls_ca_file=self.certificate, **roles)  # type: ignore[no-untyped-call]


class Invitation(msgspec.Struct, frozen=True, tag_field="written by", tag="everyway --serve"):
    """What the file of `--serve` holds."""

    address: str
    key: Key

    @classmethod
    def parse(cls, content: bytes, source: object) -> Self:
        try:
            invitation = msgspec.json.decode(content, type=cls)
            invitation.key.security.get_connection_args("worker")
        except (msgspec.DecodeError, ssl.SSLError) as error:
            raise InputError(f"{source} is not a file that `--serve` wrote; give another name.") from error
        return invitation

    @classmethod
    def read(cls, file: Path) -> Self | None:
        """None if there is no such file. Whoever could write it would choose the code that a worker runs."""
        with suppress(FileNotFoundError), file.open("rb") as source:
            invitation = cls.parse(source.read(1 << 16), file)
            if not _is_private(source.fileno()):
                raise InputError(f"{file} is another user's, or is open to others. It must be yours, with mode 600.")
            return invitation
        return None

    def is_answered(self) -> bool:
        """Whether a scheduler with this key listens at the address."""
        place, context = urlsplit(self.address), self.key.security.get_connection_args("worker")["ssl_context"]
        with (
            suppress(OSError),
            socket.create_connection((place.hostname, place.port or 0), ANSWER_SECONDS) as link,
            context.wrap_socket(link) as locked,
        ):
            return bool(locked.recv(1 << 16))  # Its greeting. To hang up before that would fail the scheduler's write.
        return False

    @contextmanager
    def posted(self, file: Path) -> Iterator[None]:
        """Keep it in a file that only this user can read. Nothing is replaced but the file of a run that has ended."""
        try:
            if (earlier := self.read(file)) and earlier.is_answered():
                raise InputError(f"another run is serving {file}; give --serve another name.")
            self._write(file)
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}.") from error
        try:
            yield
        finally:
            with suppress(OSError, InputError):
                if self.read(file) == self:
                    file.unlink()

    def _write(self, file: Path) -> None:
        handle, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
        try:
            with open(handle, "wb") as target:
                if not _is_private(handle):
                    raise InputError(f"the disk of {file} can't keep a file from other users; choose another place.")
                target.write(msgspec.json.encode(self))
            os.replace(draft, file)
        finally:
            Path(draft).unlink(missing_ok=True)


def _is_private(handle: int) -> bool:
    """Windows has no such modes. There a file is as private as its folder."""
    status = os.fstat(handle)
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
