import re
import sys
import urllib.request

import fsspec
import pytest
import s3fs
from processes import free_port, wait_for

from everyway import ResultError, load


def answers(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=1).status == 200
    except OSError:
        return False


@pytest.fixture
def s3(hand, monkeypatch):
    """A server on loopback with one bucket: its process, a client's environment, and fsspec's options."""
    port = free_port()
    server = hand.start([sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port])
    wait_for(lambda: answers(f"http://127.0.0.1:{port}"))
    options = {
        "endpoint_url": f"http://127.0.0.1:{port}",
        "key": "test",
        "secret": "test",
        "client_kwargs": {"region_name": "us-west-2"},
    }
    fsspec.filesystem("s3", **options).mkdir("bucket")
    environment = {
        "AWS_ENDPOINT_URL": options["endpoint_url"],
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-west-2",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",
    }
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    s3fs.S3FileSystem.clear_instance_cache()  # One of an earlier test would still have that test's endpoint.
    return server, environment, options


def test_every_command_works_on_an_object_store(s3, command):
    _, _, options = s3
    url, name, fs = "s3://bucket/results", "ring [12]", fsspec.filesystem("s3", **options)

    job = ("roulette", "--name", name, "--json")
    assert not command(*job, "--out", "s3://bucket/half", "--shard", "1/2").json[0]["complete"]
    assert not command(*job, "--out", "half", "--shard", "2/2").json[0]["complete"]
    digest = command("merge", url, "s3://bucket/half", "half", "--json").json[0]["digest"]
    assert len(load(url, name, storage_options=options)) == 3856
    for verb in ("report", "status", "verify"):
        assert command(verb, url, "--json").json[0]["digest"] == digest
    assert b"3,856" in fs.cat_file("bucket/results/REPORT.md")

    fs.pipe_file(f"bucket/results/{name}/solutions/part-000002.parquet", b"broken")
    with pytest.raises(ResultError, match="part-000002"):
        load(url, name, storage_options=options)
    mended = command(*job, "--out", url).json[0]
    assert (mended["digest"], mended["tasks_reused"]) == (digest, 3)

    mistyped = command("roulette", "--out", "s3://buckit/results")
    assert mistyped.status == 2
    assert "cannot write to s3://buckit" in mistyped.err
    assert not fs.exists("buckit")


def test_a_store_that_goes_away_is_a_clear_error(hand, s3):
    server, environment, _ = s3
    hand.out = "s3://bucket/results"
    driver = hand.driver(env=environment)
    hand.writers()
    server.signal_group()
    hand.open_gate()
    assert "Finished parts are kept" in driver.failure(200)


def test_a_shards_requests_grow_with_its_own_share(s3, command):
    server, _, _ = s3

    def requests(shard):
        before = len(server.err)
        job = ["roulette", "--start", 1, "--tasks", 40, "--shard", shard, "--out", "s3://bucket/out", "--json"]
        (line,) = command(*job).json
        log = server.err[before:]
        return line["complete"], log.count(" HTTP/"), len(set(re.findall(r"GET /bucket/\S*(part-\d+)", log)))

    first = requests("1/20")
    requests("1/2")
    requests("2/3")
    lacking = command("status", "s3://bucket/out", "--json").json[0]["missing_shards"]
    complete, later, parts_read = requests(lacking[-1])
    assert (first[0], complete, parts_read <= 2) == (False, False, True)
    assert later <= first[1]
    assert requests("1/1")[0]


def test_a_file_that_is_replaced_while_it_is_read_is_read_again(s3, monkeypatch, store, command):
    _, _, options = s3
    fs, expired = fsspec.filesystem("s3", **options), set()
    fs.put(str(store / "roulette-12"), "bucket/out/roulette-12", recursive=True)

    def expire_once(file, start, end, fetch=s3fs.S3File._fetch_range):
        if file.path not in expired:
            expired.add(file.path)
            raise s3fs.utils.FileExpired(file.path, "an earlier tag")
        return fetch(file, start, end)

    monkeypatch.setattr(s3fs.S3File, "_fetch_range", expire_once)
    for verb in ("status", "report"):
        expired.clear()
        assert (command(verb, "s3://bucket/out").status, len(expired) >= 5) == (0, True)
