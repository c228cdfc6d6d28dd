"""A call that fails, and a scheduler that is lost at each step of handing out calls."""

import signal
from functools import partial

import pytest
from distributed import Client

from everyway import ResultError
from everyway.cluster import dispatch
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import Cluster


def test_a_reading_that_fails_is_not_taken_for_a_result(client):
    with pytest.raises(ResultError, match="checking failed: ValueError"):
        list(dispatch.results(Cluster(client=client), [partial(int, "x")], Needs(), "checking", 0))


def test_a_connection_that_closes_is_noticed_at_the_next_step(client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        window = dispatch._Window(Cluster(client=own), own, Needs())
        window.watch()
    with pytest.raises(ResultError, match="scheduler was lost"):
        window.watch()
    with pytest.raises(ResultError, match="scheduler was lost"):
        window.submit({0: int})


def test_a_call_that_dask_cancels_is_not_blamed_on_its_task(client, monkeypatch):
    """Dask cancels every call when it loses the scheduler, and a question to that would then wait in vain."""
    window = dispatch._Window(Cluster(client=client), client, Needs())
    window.only_on = frozenset(["a worker that never comes"])
    window.submit({0: int})
    monkeypatch.setattr(window, "_ask", lambda question, *_: pytest.fail(f"it asked for {question}"))
    (submitted,) = window.running.values()
    submitted.future.cancel()
    window.events.put(window.events.get(timeout=60))
    with pytest.raises(ResultError, match="scheduler was lost"):
        list(window.collect())
    window.close()


def test_a_scheduler_that_stops_answering_counts_as_lost(hand, monkeypatch):
    monkeypatch.setattr(dispatch, "SCHEDULER_SECONDS", 0.2)
    scheduler = hand.scheduler()
    with Client(hand.address, set_as_default=False) as own:
        window = dispatch._Window(Cluster(client=own), own, Needs())
        scheduler.signal_group(signal.SIGSTOP)
        with pytest.raises(ResultError, match="scheduler was lost"):
            window.watch()
        scheduler.signal_group(signal.SIGCONT)
