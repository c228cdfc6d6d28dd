"""Each Slurm recipe on a real Slurm of three nodes, undisturbed, with a node lost or cut off, and with a requeue.

    apt-get install slurmctld slurmd slurm-client iproute2 && pip install -e '.[test,slurm]'
    pytest tests/platforms/slurm.py

It needs root and some minutes, so it is not part of the usual tests. Each node is a network namespace, on a bridge that
reaches nothing else.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from processes import REPOSITORY, parts, wait_for

from everyway import datasets

ADDRESSES = {"head": "10.77.0.1", "node1": "10.77.0.2", "node2": "10.77.0.3", "node3": "10.77.0.4"}
SETTINGS = """
ClusterName=everyway
SlurmctldHost=head
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SlurmdTimeout={patience}
KillWait=10
SchedulerParameters=sched_interval=1,batch_sched_delay=0
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/head.pid
SlurmdPidFile={folder}/%n.pid
NodeName=node[1-3] CPUs=1 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES
PartitionName=another Nodes=ALL
"""
JOB = "[[gated]]\ngate = '{gate}'\ndepth = 2\ntasks = 12\n[[roulette]]\n[[snake]]\nsnake = 'king'\n"
"""The first dataset's tasks wait at a gate, so that a fault always comes in mid-run."""
RECIPES = {
    "array": "sbatch --array=0-2 --time=0 {jobs}/slurm_array.sbatch",
    "allocation": "sbatch --ntasks=3 {jobs}/slurm.sbatch",
    "jobqueue": "python {jobs}/slurm_jobqueue.py --jobs 3",
}


def shell(line):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


class Slurm:
    def __init__(self, folder, patience):
        """Slurm gives up on a node that has been silent for `patience` seconds."""
        self.folder, self.prefix = folder, f"everyway-{os.getpid()}-"
        (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, patience=patience))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # Unused, but slurmd would look for one.
        hosts = {"localhost": "127.0.0.1", **ADDRESSES}
        (folder / "hosts").write_text("".join(f"{address} {host}\n" for host, address in hosts.items()))

    def build(self):
        switch = self.prefix + "switch"
        shell(f"ip netns add {switch} && ip -n {switch} link add name hub up type bridge")
        for host, address in ADDRESSES.items():
            ip = f"ip -n {self.prefix}{host}"
            shell(f"ip netns add {self.prefix}{host} && {ip} link set lo up")
            shell(f"ip -n {switch} link add name {host} up master hub type veth peer eth0 netns {self.prefix}{host}")
            shell(f"{ip} address add {address}/24 dev eth0 && {ip} link set eth0 up")
            self.start(host, "slurmctld -D -c" if host == "head" else "slurmd -D")
        wait_for(lambda: self.ask("sinfo -h -p all -t idle -o %D") == ["3"], 30)

    def start(self, host, line, output=None):
        """On a host of its own name, which knows the others by theirs."""
        env = {"SLURM_CONF": self.folder / "slurm.conf", "HOME": self.folder.parent}
        env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        script = f"hostname {host} && mount --bind {self.folder}/hosts /etc/hosts && {line}"
        inside = ["ip", "netns", "exec", self.prefix + host, "unshare", "--uts", "sh", "-c", script]
        with (self.folder / f"{host}.log").open("a") as log:
            return subprocess.Popen(inside, stdout=output or log, stderr=log, cwd=self.folder, env=os.environ | env)

    def ask(self, line):
        time.sleep(0.5)  # The tests ask again and again.
        return self.start("head", line, subprocess.PIPE).communicate()[0].decode().split()

    def lose(self, host):
        """As by a power cut: no other host is told."""
        shell(f"ip -n {self.prefix}switch link set {host} down; ip netns pids {self.prefix}{host} | xargs -r kill -9")

    def cut_off(self, host, seconds):
        """For longer than Dask waits for a silent link."""
        shell(f"ip -n {self.prefix}switch link set {host} down")
        time.sleep(seconds)
        shell(f"ip -n {self.prefix}switch link set {host} up")

    def release_requeued_jobs(self):
        """Slurm would hold them back for two minutes."""
        for job in self.ask("squeue -h -t pending -o %i"):
            self.ask(f"scontrol update JobId={job} StartTime=now")

    def remove(self):
        for name in (self.prefix + host for host in (*ADDRESSES, "switch")):
            shell(f"ip netns pids {name} | xargs -r kill -9; ip netns delete {name} || true")


@pytest.fixture
def slurm(tmp_path, fault):
    cluster = Slurm(tmp_path, 300 if fault == "link down" else 10)
    try:
        cluster.build()
        yield cluster
    finally:
        cluster.remove()


@pytest.mark.parametrize("fault", ["none", "lost node", "link down", "requeue"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_the_digests_are_the_undisturbed_ones(recipe, fault, slurm, undisturbed, tmp_path):
    gate, out = tmp_path / "gate", tmp_path / "out"
    gate.mkdir()
    (tmp_path / "job.toml").write_text(JOB.format(gate=gate))
    line = RECIPES[recipe].format(jobs=REPOSITORY / "jobs")
    submitted = slurm.start("head", f"SQUEUE_PARTITION=another {line} --job job.toml --out out")
    for ticket in range(3):
        (gate / f"ticket-{ticket}").touch()
    wait_for(lambda: len(parts(out / "slow")) == len(list(gate.glob("waiting-*"))) == 3)

    if fault == "lost node":
        slurm.lose("node3")
    if fault == "link down":
        slurm.cut_off("node3", 45)
    if (fault, recipe) == ("link down", "allocation"):
        (log,) = tmp_path.glob("slurm-*.out")
        wait_for(lambda: "there are now 3" in log.read_text().partition("1 worker left")[2])
    if fault == "requeue":
        (job,) = slurm.ask("squeue -h -w node3 -o %i")
        slurm.ask(f"scontrol requeue {job}")
        wait_for(lambda: slurm.ask("squeue -h -t pending"))
    (gate / "open").touch()
    wait_for(lambda: slurm.release_requeued_jobs() or (out / "REPORT.md").exists(), 200)

    assert submitted.wait(60) == 0
    wait_for(lambda: not slurm.ask("squeue -h -t running,pending"))
    if (fault, recipe) == ("link down", "allocation"):
        assert next(tmp_path.glob("workers-*.log")).read_text().count("The run is over.") == 3
    reference = datasets(REPOSITORY / "results" / "reference").set_index("name").digest
    expected = {"slow": undisturbed, **reference[["roulette-12", "snake-king"]]}
    assert datasets(out).set_index("name").digest.to_dict() == expected
