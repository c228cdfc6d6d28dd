"""A signal ends the command, wherever in the code it arrives."""

import signal
import sys
import textwrap

import pytest

SCRIPT = """
import gc, signal, subprocess, threading, time
from everyway import cli
from everyway.cli import running, stopping

def stop(*_):
    signal.raise_signal(signal.SIGTERM)

def wait():
    for _ in range(6000):
        time.sleep(0.01)

class Finalised:
    __del__ = stop

class HalfMade:
    def __init__(self):
        stop()
        self.key = 1

    def __del__(self):
        print(self.key)

def run(*_):
    try:
{work}
    finally:
{tidying}
        print("tidied")

running._run, stopping.STOP_SECONDS = run, {seconds}
try:
    cli.main(["roulette"])
finally:
{afterwards}
"""


@pytest.fixture
def stopped(hand):
    """Runs a command that does this work, and returns what it prints once it has said that it was stopped."""

    def call(work, tidying="pass", afterwards="pass", seconds=60):
        (hand.folder / "script.py").write_text(
            SCRIPT.format(
                work=textwrap.indent(work, " " * 8),
                tidying=textwrap.indent(tidying, " " * 8),
                afterwards=textwrap.indent(afterwards, " " * 4),
                seconds=seconds,
            )
        )
        process = hand.start([sys.executable, "script.py"])
        assert process.failure(30).count("Stopped by SIGTERM") == 1
        return process.out.split()

    return call


@pytest.mark.parametrize(
    "work",
    [
        "Finalised()\nwait()",
        "gc.callbacks.append(lambda *_: stop(gc.callbacks.pop()))\ngc.collect()\nwait()",
        "HalfMade()",
        "try:\n    stop()\nexcept BaseException:\n    raise ImportError('as a compiled module would')",
    ],
    ids=["in a finaliser", "in the garbage collector", "in a constructor", "turned into another error"],
)
def test_the_command_tidies_up_and_prints_no_traceback(stopped, work):
    """The tidying is slow and has a failing finaliser, so a stop that was raised too often would interrupt it."""
    assert stopped(work, tidying="HalfMade.__new__(HalfMade)\ntime.sleep(0.2)") == ["tidied"]


def test_a_stop_that_a_library_swallows_still_ends_the_command(stopped):
    assert stopped("try:\n    stop()\nexcept BaseException:\n    wait()", seconds=0.3) == []


def test_an_exit_that_hangs_is_cut_short(stopped):
    assert stopped("stop()", afterwards="threading.Thread(target=wait).start()", seconds=1) == ["tidied"]


def test_a_script_that_called_the_command_has_all_the_time_it_needs(stopped):
    """Those in jobs/ still have a cluster to close."""
    assert stopped("stop()", afterwards="time.sleep(1.5)\nprint('closed')", seconds=1) == ["tidied", "closed"]


@pytest.mark.parametrize(("second", "printed"), [("SIGTERM", ["tidied"]), ("SIGINT", [])])
def test_only_a_second_ctrl_c_interrupts_the_tidying(stopped, second, printed):
    assert stopped("stop()", tidying=f"signal.raise_signal(signal.{second})") == printed


def test_a_worker_that_starts_while_the_driver_stops_can_still_be_ended(stopped):
    """A signal to the whole job kills the workers, and Dask starts others."""
    restart = "worker = subprocess.Popen(['sleep', '20'])\nworker.terminate()\nprint(worker.wait())"
    assert stopped("stop()", tidying=restart) == [str(-signal.SIGTERM), "tidied"]
