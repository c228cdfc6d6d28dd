"""What the recipe for a job array asks everyway for. `slurm.py` runs the recipes on a real Slurm, outside CI."""

import os
import re
import subprocess
import time

import dask
import pytest
from processes import REPOSITORY, installed


@pytest.fixture
def member(tmp_path):
    """Runs one member of an array, with stand-ins for `squeue` and `everyway`. Returns what the second was given."""
    for name, script in (
        ("squeue", 'test -z "$SQUEUE_PARTITION" && echo "$END"'),
        ("everyway", 'echo "$@" "cache=$NUMBA_CACHE_DIR"'),
    ):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def call(number=1, first=1, last=4, **more):
        env = {"PATH": f"{tmp_path}:{os.defpath}", "HOME": "/home/me", "END": int(time.time()) + 3610, **more}
        env |= {"SLURM_ARRAY_JOB_ID": 7, "SLURM_ARRAY_TASK_ID": number}
        env |= {"SLURM_ARRAY_TASK_MIN": first, "SLURM_ARRAY_TASK_MAX": last}
        recipe = [installed("bash", "bash"), REPOSITORY / "jobs" / "slurm_array.sbatch"]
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


def test_no_recipe_keeps_compiled_code_where_another_user_could_put_some(member):
    assert "cache=/home/me/" in member()
    for file in [*(REPOSITORY / "jobs").glob("slurm*"), REPOSITORY / "docs" / "cluster.md"]:
        settings = re.findall("NUMBA_CACHE_DIR=.*", file.read_text())
        assert [("$HOME/" in setting) for setting in settings] == [True], file


@pytest.mark.parametrize("file", ["jobs/slurm.sbatch", "jobs/slurm_jobqueue.py", "docs/cluster.md"])
def test_workers_that_a_recipe_starts_have_no_profiler_which_could_freeze_them(file):
    exported = dict(re.findall(r"export (DASK_\w+)=(\w+)", (REPOSITORY / file).read_text()))
    assert dask.config.get("distributed.worker.profile.enabled", config=dask.config.collect_env(exported)) is False
