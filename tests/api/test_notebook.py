"""A solution is shown where a query found it."""

import nbformat
import pytest
from nbclient import NotebookClient
from processes import REPOSITORY

from everyway import InputError, load


@pytest.mark.parametrize(("name", "accessor"), [("roulette-12", "roulette"), ("snake-cubra-red", "snake")])
def test_a_row_is_shown_as_the_command_shows_it(store, command, tmp_path, name, accessor):
    frame = load(store, name)
    frame = frame.sort_values(list(frame)[:-2])
    show = getattr(frame, accessor).show
    printed = command("show", store, name, "--row", 7).out
    assert printed == f"{name}, number 7. {show(7)!r}\n"
    assert repr(show()) == repr(show(-len(frame))) != repr(show(7))
    for row in (len(frame), -len(frame) - 1, "first", 0.5):
        with pytest.raises(InputError, match="there is none at position"):
            show(row)

    show(7).save("page.html")
    assert "<!doctype html>" in (tmp_path / "page.html").read_text()
    show().save("page.html")
    (tmp_path / "mine.html").write_text("<p>mine")
    with pytest.raises(InputError, match="was not written by everyway"):
        show().save("mine.html")


def test_the_tour_runs():
    tour = nbformat.read(REPOSITORY / "docs" / "tour.ipynb", as_version=4)
    NotebookClient(tour, timeout=120, resources={"metadata": {"path": REPOSITORY / "docs"}}).execute()
    shown = [output.data for cell in tour.cells for output in cell.get("outputs", []) if "data" in output]
    text = "\n".join(one["text/plain"] for one in shown)
    assert "{'I': 1928, 'IM': 964, 'IR': 1008, 'IRQ': 519, 'IMR': 504, 'IMRQ': 267}" in text
    assert "768 rows, in 194 classes" in text
    assert sum("image/png" in one for one in shown) == 1
    assert sum(one.get("text/html", "").startswith("<iframe") for one in shown) == 2
