"""Try the ports of processes that a test has started, as another user of the machine could."""

import asyncio
import socket
import ssl
from contextlib import suppress

from distributed.comm import connect

from everyway.cluster.keys import Key


def listening(processes):
    return sorted(link.laddr for process in processes for link in process.net_connections() if link.status == "LISTEN")


def presenting(key):
    """TLS that believes any server, so that only the server can refuse."""
    context = key.security.get_connection_args("client")["ssl_context"] if key else ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


async def _identity(address, context):
    with suppress(OSError):
        link = await asyncio.wait_for(connect(address, timeout=1, ssl_context=context), 5)
        try:
            await link.write({"op": "identity"})
            return (await link.read())["type"]
        finally:
            link.abort()
    return None


def answers(ports, *ways):
    """What each port says it is, to a Dask client of each way: a scheme, and perhaps a TLS context."""

    async def ask():
        calls = [_identity(f"{scheme}://{host}:{port}", context) for host, port in ports for scheme, context in ways]
        return await asyncio.gather(*calls)

    return sorted(filter(None, asyncio.run(ask())))


def speaks_http(port):
    with suppress(OSError), socket.create_connection(port, 5) as link:
        link.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        return link.recv(5) == b"HTTP/"
    return False


def assert_locked(ports):
    assert {host for host, _ in ports} == {"127.0.0.1"}
    assert answers(ports, ("tcp", None), ("tls", presenting(None)), ("tls", presenting(Key.new()))) == []
    assert not any(map(speaks_http, ports))
