"""Whatever everyway starts is open to the run's key alone."""

import re
import ssl
import stat
import sys
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from processes import EVERYWAY, contents, wait_for
from strangers import answers, assert_locked, listening, presenting, speaks_http

from everyway.cluster.keys import Invitation, Key
from everyway.cluster.reaching import Cluster


def test_a_cluster_without_a_key_answers_these_strangers(hand):
    ports = listening(hand.scheduler().family())
    assert answers(ports, ("tcp", None)) == ["Scheduler"]
    assert sum(map(speaks_http, ports)) == 1


@pytest.mark.parametrize(("options", "processes", "ports"), [([], 1, 2), (["--workers", 1], 3, 3)])
def test_no_port_of_a_local_run_answers_a_stranger(hand, undisturbed, options, processes, ports):
    driver = hand.driver(*options, env={})
    hand.writers()
    assert (len(driver.family()), len(listening(driver.family()))) == (processes, ports)
    assert_locked(listening(driver.family()))
    hand.open_gate()
    assert driver.summary()["digest"] == undisturbed


def test_a_served_run_answers_its_key_alone_which_is_in_one_private_file(hand, undisturbed):
    """The worker gets no `--interface`, and must listen only on the address that leads to the driver."""
    driver, worker = hand.serve(), hand.start([*EVERYWAY, "worker", hand.invitation, "--workers", 1])
    hand.writers()
    family, key = driver.family() + worker.family(), Invitation.read(hand.invitation).key
    ports = listening(family)
    assert_locked(ports)
    assert answers(ports, ("tls", presenting(key))) == ["Nanny", "SchedulerWithoutHttp", "WorkerWithoutHttp"]
    assert len(ports) == 3

    secret = key.secret.splitlines()[1]
    assert stat.S_IMODE(hand.invitation.stat().st_mode) == 0o600
    assert [process for process in family if secret in f"{process.cmdline()} {process.environ()}"] == []
    assert secret not in repr(Invitation.read(hand.invitation))
    assert [file for file, content in contents(hand.folder).items() if secret.encode() in content] == [hand.invitation]
    hand.open_gate()
    assert (driver.summary()["digest"], worker.wait()) == (undisturbed, 0)
    assert [file for file, content in contents(hand.folder).items() if secret.encode() in content] == []


def test_each_run_has_its_own_key_which_a_node_with_a_slow_clock_accepts():
    first, second = Key.new(), Key.new()
    assert first.secret != second.secret
    valid = x509.load_pem_x509_certificate(first.certificate.encode()).not_valid_before_utc
    assert valid < datetime.now(UTC) - timedelta(days=1)


def test_dask_imports_from_no_folder_that_another_user_could_have_made():
    before = set(sys.path)
    with Cluster(workers=1) as local:
        paths = {*local.client_for(9).submit(lambda: sys.path).result(), *sys.path} - before
        scratch = {Path(path.split("dask-scratch-space")[0]) for path in paths if "dask-scratch-space" in path}
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in scratch] == [0o700]
    assert not any(map(Path.exists, scratch))


def test_the_dashboard_is_on_loopback_and_serves_nothing_else(hand):
    driver = hand.serve("--dashboard")
    link = wait_for(lambda: re.search(r"(http://127.0.0.1:\d+)/status", driver.err))
    assert [port.ip for port in listening(driver.family()) if speaks_http(port)] == ["127.0.0.1"]
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"Dask" in browser.open(link[0]).read()
    for page in ("json/identity.json", "info/main/logs.html", "api/v1/get_workers"):
        with pytest.raises(urllib.error.HTTPError, match="404"):
            browser.open(f"{link[1]}/{page}")


@pytest.mark.skipif(not hasattr(ssl, "OP_IGNORE_UNEXPECTED_EOF"), reason="needs OpenSSL 3")
def test_a_link_that_just_ends_is_no_error_of_tls():
    """With Python 3.14 and OpenSSL 3.6, that error is raised on the next link, and no local cluster works."""
    security = Key.new().security
    for arguments in (security.get_connection_args("client"), security.get_listen_args("scheduler")):
        assert arguments["ssl_context"].options & ssl.OP_IGNORE_UNEXPECTED_EOF
