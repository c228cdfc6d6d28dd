"""The recipes, with stand-ins for Slurm and SSH. `slurm.py` runs them on a real Slurm, outside CI."""

import os
import re
import subprocess
import sys
import time

import psutil
import pytest
from processes import REPOSITORY, contents, free_port, installed
from strangers import assert_locked, listening

from everyway import Estimate
from everyway.cli import with_a_command

JOBS = REPOSITORY / "jobs"


def stand_ins(folder, **scripts):
    """The environment in which these shell scripts are found as programs."""
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.path.dirname(sys.executable)}:{os.defpath}"}


@pytest.fixture
def job(hand):
    (hand.folder / "job.toml").write_text(f"[[gated]]\ngate = '{hand.gate}'\ndepth = 1\ntasks = 8")
    return ["--job", "job.toml", "--out", hand.out, "--json", "--interface", "lo"]


@pytest.fixture
def member(tmp_path):
    """Runs one member of an array, with stand-ins for `squeue` and `everyway`. Returns what the second was given."""
    scripts = {
        "squeue": 'test -z "$SQUEUE_PARTITION" && eval "$BUSY" && echo "$END"',
        "sleep": "true",
        "everyway": 'echo "$@" "cache=$NUMBA_CACHE_DIR"',
    }
    path = stand_ins(tmp_path, **scripts)

    def call(number=1, first=1, last=4, words=(), **more):
        env = {**path, "HOME": "/home/me", "END": int(time.time()) + 3610, **more}
        env |= {"SLURM_ARRAY_JOB_ID": 7, "SLURM_ARRAY_TASK_ID": number}
        env |= {"SLURM_ARRAY_TASK_MIN": first, "SLURM_ARRAY_TASK_MAX": last}
        recipe = [installed("bash", "bash"), JOBS / "slurm_array.sbatch", *words]
        return subprocess.check_output(recipe, env={name: str(value) for name, value in env.items()}, text=True)

    return call


@pytest.mark.parametrize("first", [0, 1])
def test_the_members_do_each_shard_once(member, first):
    asked = [re.search(r"--shard (\S+)", member(number, first, first + 3))[1] for number in range(first, first + 4)]
    assert sorted(asked) == ["1/4", "2/4", "3/4", "4/4"]
    assert "--shard 3/64 " in member(3, first, 17, SHARDS=64)


def test_the_time_limit_is_the_jobs_if_it_has_one(member):
    assert re.search("--time-limit 3[56][0-9]{2}s", member(SQUEUE_PARTITION="another"))
    assert "--time-limit" not in member(END="NONE")


def test_a_member_works_though_squeue_fails(member, tmp_path):
    assert "--time-limit 3" in member(BUSY=f"! mkdir {tmp_path}/once 2>/dev/null")
    assert re.fullmatch("all --shard 1/4 --workers 1 cache=.*\n", member(BUSY="false"))


def test_an_array_keeps_compiled_code_where_no_other_user_could_put_some(member):
    assert "cache=/home/me/" in member()


def is_locked_and_right(recipe, hand, undisturbed, ports):
    (writer,) = hand.writers()
    family = {*recipe.family(), psutil.Process(writer), psutil.Process(writer).parent()}
    assert len(listening(family)) == ports
    assert_locked(listening(family))
    assert [process for process in family if "PRIVATE KEY" in f"{process.cmdline()} {process.environ()}"] == []
    keys = [file for file, content in contents(hand.folder).items() if b"PRIVATE KEY" in content]
    assert {file.stat().st_mode & 0o777 for file in keys} == {0o600}
    hand.open_gate()
    assert recipe.summary()["digest"] == undisturbed
    assert not any(file.exists() for file in keys)


def test_one_allocation(hand, job, undisturbed):
    env = stand_ins(hand.folder, srun='while [ "$1" != everyway ]; do shift; done; exec "$@"') | {"SLURM_JOB_ID": "7"}
    is_locked_and_right(hand.start(["bash", JOBS / "slurm.sbatch", *job], env=env), hand, undisturbed, 3)


def test_ssh(hand, job, undisturbed):
    env = stand_ins(hand.folder, ssh='while [ "$1" != -- ]; do shift; done; echo "$2" >>hosts; eval "$3"')
    env["TMPDIR"] = str(hand.folder)
    recipe = hand.start([sys.executable, JOBS / "ssh.py", "--hosts", "head,node1", *job], env=env)
    is_locked_and_right(recipe, hand, undisturbed, 3)
    assert (hand.folder / "hosts").read_text() == "node1\n"


def test_ssh_stops_if_no_host_has_workers(hand, job):
    env = stand_ins(hand.folder, ssh="exit 255")
    recipe = hand.start([sys.executable, JOBS / "ssh.py", "--hosts", "head,a,b", *job], env=env)
    assert "no host has workers" in recipe.failure(60)


def test_jobqueue_adds_to_the_settings_of_the_site(hand, job, undisturbed):
    sbatch = 'cp "$1" script; bash script >log 2>&1 </dev/null & echo $! >pid; echo "Submitted batch job $!"'
    env = stand_ins(hand.folder, sbatch=sbatch, squeue="cat pid", scancel='kill "$1"') | {
        "DASK_JOBQUEUE__SLURM__JOB_SCRIPT_PROLOGUE": "['export SITE=ours']",
        "DASK_JOBQUEUE__SLURM__WORKER_EXTRA_ARGS": "['--resources', 'site=1']",
        "DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS": f"{{'port': {(port := free_port())}}}",
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "True",
        "TMPDIR": str(hand.folder),
    }
    recipe = hand.start([sys.executable, JOBS / "slurm_jobqueue.py", "--jobs", 1, *job], env=env)
    worker = psutil.Process(*hand.writers())
    assert (worker.environ()["SITE"], worker.environ()["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"]) == (
        "ours",
        "False",
    )
    assert {"site=1", f"tls://127.0.0.1:{port}"} <= set(worker.parent().cmdline())
    assert not (hand.folder / "dask-scratch-space").exists()
    is_locked_and_right(recipe, hand, undisturbed, 3)


@pytest.mark.parametrize(
    ("sbatch", "message"),
    [
        ("echo Submitted batch job 41", "See the logs in {}, such as that of 41"),
        ("echo no such queue >&2; exit 1", "no such queue"),
    ],
)
def test_jobqueue_stops_if_its_jobs_never_connect(hand, job, sbatch, message):
    env = stand_ins(hand.folder, sbatch=sbatch, squeue="true", scancel="true")
    recipe = hand.start([sys.executable, JOBS / "slurm_jobqueue.py", "--jobs", 1, *job], env=env)
    assert message.format(hand.folder) in recipe.failure(60)


@pytest.mark.parametrize(
    ("words", "gives"),
    [
        ("--puzzle my.py --job job.toml", "all --shard 1/4 --workers 1 --puzzle my.py --job job.toml"),
        ("--puzzle my.py queens --size 9", "--puzzle my.py queens --shard 1/4 --workers 1 --size 9"),
        ("--puzzle=my.py verify out --record", "--puzzle=my.py verify --workers 1 out --record"),
        ("all --job job.toml", "all --shard 1/4 --workers 1 --job job.toml"),
    ],
)
def test_a_recipe_runs_any_command(member, words, gives):
    assert member(words=words.split(), END="NONE").startswith(f"{gives} cache=")
    assert with_a_command(words.split()) == re.sub("( --shard 1/4)? --workers 1", "", gives).split()


def test_one_allocation_verifies_and_stops_if_srun_fails(hand, store):
    env = stand_ins(hand.folder, srun="echo 'srun: error: inside another job' >&2; exit 9") | {"SLURM_JOB_ID": "7"}
    audit = ["verify", store, "roulette-12", "--recompute", 1, "--interface", "lo"]
    failed = hand.start(["bash", JOBS / "slurm.sbatch", *audit], env=env).failure(60)
    assert ("srun ended with status 9" in failed, "inside another job" in failed) == (True, True), failed


def test_jobqueue_stops_if_the_replacements_of_its_jobs_never_connect(hand, job):
    first = 'cp "$1" script; bash script >log 2>&1 </dev/null & echo $! >pid; echo "Submitted batch job $!"'
    sbatch = f"if [ -e pid ]; then echo Submitted batch job 41; else {first}; fi"
    env = stand_ins(hand.folder, sbatch=sbatch, squeue="test -e expired || cat pid", scancel="true")
    env |= {"DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "0.1s", "TMPDIR": str(hand.folder)}
    recipe = hand.start([sys.executable, JOBS / "slurm_jobqueue.py", "--jobs", 1, *job], env=env)
    worker = psutil.Process(*hand.writers())
    assert worker.environ()["DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE"] == "False"
    (hand.folder / "expired").touch()
    for process in (worker.parent(), worker):
        process.kill()
    assert "such as that of 41" in recipe.failure(60)


def test_the_default_memory_and_the_manuals_table_suit_the_shipped_rings(command):
    jobs = [
        line
        for ring in (28, 30, 32)
        for line in command("all", "--job", JOBS / f"ring-{ring}.toml", "--dry-run", "--json").json
    ]
    assert len(jobs) == 4
    for recipe, asked in (
        ("slurm.sbatch", "cpu=4G"),
        ("slurm_array.sbatch", "cpu=4G"),
        ("slurm_jobqueue.py", '"4GiB"'),
    ):
        assert asked in (JOBS / recipe).read_text()
    manual = (REPOSITORY / "docs" / "performance.md").read_text()
    for line in jobs:
        assert 2 << 30 < line["worker_bytes"] < 4 << 30, line
        _, ring, method, _ = line["name"].split("-")
        cells = Estimate(**{name: line.get(name, {}) for name in Estimate.__annotations__}).cells()
        assert f"| {ring} | {method} | {cells['core-hours'].split()[0]} | {cells['each worker']} |" in manual, cells
