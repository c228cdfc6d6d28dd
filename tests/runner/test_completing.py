"""The last step of a run."""

import json
import shutil

import pytest
from processes import REPOSITORY

from everyway import ResultError, Roulette, run
from everyway.runner import completing


def test_a_plan_that_was_replaced_meanwhile_is_not_completed(tmp_path, monkeypatch):
    def replace_the_plan(copies):
        shutil.copy(REPOSITORY / "results" / "reference" / "snake-kev" / "plan.bin", tmp_path / "roulette-8")

    monkeypatch.setattr(completing, "mixture", replace_the_plan)
    with pytest.raises(ResultError, match=r"another run replaced .*plan\.bin"):
        run(Roulette(8), tmp_path)
    assert json.loads((tmp_path / "roulette-8" / "manifest.json").read_text())["complete"] is False
