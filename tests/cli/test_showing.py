import re

import pytest
from processes import rows_of

from everyway import Roulette, Snake, solve
from everyway.puzzles.snake.rules import position
from everyway.store import read

MOTHER = [11, 8, 9, 10, 7, 6, 5, 2, 3, 4, 1]


@pytest.mark.parametrize(
    "typed",
    [
        "11,8,9,10,7,6,5,2,3,4,1",
        "[11; 8; 9; 10; 7; 6; 5; 2; 3; 4; 1]",
        "e 8 9 t 7 6 5 2 3 4 1",
        "0 11 7 4 2 9 3 8 10 1 5 6",
        "0-e-7-4-2-9-3-8-t-1-5-6",
        "<0B742938A156>",
        "5 4 0 9 7 2 8 1 3 6 t e",
        "65 64 60 57 55 62 56 61 63 66 70 71",
        "F E C A G D Ab Db Eb Gb Bb B",
        "f, e, c, a, g, d, g#, c#, d#, f#, a#, b",
        "F4 E4 C4 A3 G3 D4 A-3 D-4 E-4 G-4 B-4 B4",
        "F-E-C-A-G-D-A\u266d-C\u266f-E flat-F sharp-Bb-Cb",
    ],
)
def test_the_mother_chord_however_it_is_typed(command, typed):
    result = command("check", *typed.split(), "--json")
    assert (result.status, result.json[0]["moves"], result.json[0]["orbit_size"]) == (0, MOTHER, 8)


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ("4,8", "move 2, to hole 8, leaves no peg"),
        ("4,2", "move 2, to hole 2, brings the disc's arrow"),
        ("1,2,4,7,8,10,3,6,11,5,5", "move 11, to hole 5, finds the hole filled by move 10"),
        ("1,2,4", "stops after 3 of 11"),
        ("1,2,14", "off the ring"),
        ("0 1 2 3 4 5 6 7 8 9 t e", "move 2, to hole 1, finds the hole filled"),
        ("C E G C", "note 4, which repeats note 1"),
    ],
)
def test_a_failing_move_is_named(command, typed, says):
    result = command("check", typed, "--ring", 12)
    assert result.status == 1
    assert says in result.out


def test_other_rings(command):
    assert "ring of 8" in command("check", "1,6,3,4,5,2,7").out
    assert command("check", "1,6,3,4,5,2,7", "--ring", 12).status == 1


@pytest.mark.parametrize("typed", ["A B E", "0 11 7 4 2 A 3 8 10 1 5 6", "C B 7 4 2 9 3 8 10 1 5 6"])
def test_a_letter_that_could_be_a_digit_or_a_note_is_asked_about(command, typed):
    result = command("check", typed)
    assert result.status == 2
    assert "--letters digits or --letters notes" in result.err
    assert command("check", typed, "--letters", "notes", "--ring", 12).status == (1 if typed == "A B E" else 0)


@pytest.mark.parametrize("sortable_bytes", [1 << 26, 1000, 200])
def test_rows_are_numbered_in_lexicographic_order(store, command, monkeypatch, sortable_bytes):
    monkeypatch.setattr(read, "_SORTABLE_BYTES", sortable_bytes)
    rows = rows_of(solve(Roulette(12)))
    for number in (0, 1, 1234, 3855, -2):
        assert (
            f"moves    {','.join(map(str, rows[number]))}\n"
            in command("show", store, "roulette-12", "--row", number).out
        )
    assert "rows 0 to 3,855" in command("show", store, "roulette-12", "--row", 3856).err


@pytest.mark.parametrize("from_end", [[], ["--from-end"]])
def test_following_the_instructions_folds_the_snake(store, command, from_end):
    folding = rows_of(solve(Snake.parse("king")))[77]
    text = command("show", store, "snake-king", "--row", 77, *from_end).out
    ways = {
        "up": (1, 0, 0),
        "down": (-1, 0, 0),
        "towards you": (0, 1, 0),
        "away from you": (0, -1, 0),
        "right": (0, 0, 1),
        "left": (0, 0, -1),
    }
    places = [tuple(int(n) - 1 for n in re.search(r"layer (\d), row (\d), column (\d)", text).groups())]
    for length, way in re.findall(r"step +\d+: go (\d) ([a-z ]+),", text):
        for _ in range(int(length)):
            places.append(tuple(at + step for at, step in zip(places[-1], ways[way], strict=True)))
    assert places == [position(cell, (4, 4, 4)) for cell in folding][:: -1 if from_end else 1]
    grid = [line.split() for line in text.split("layer 4\n")[1].splitlines()[:4]]
    assert all(
        grid[y][4 * x + z] == str(cube) for cube, (x, y, z) in enumerate(position(cell, (4, 4, 4)) for cell in folding)
    )
    assert text.split("\n\n", 1)[1] == command("show", *folding, *from_end).out.split("\n\n", 1)[1]


def test_a_survey_row_is_shown_folded(store, command):
    assert "layer 3" in command("show", store, "survey-3x3x3", "--row", 5000).out


def test_show_refuses_what_is_wrong(store, command, tmp_path):
    assert (
        command("show", "1,2,3,4,5,6,7,8,9,10,11").status
        == command("show", "0,1,2,3,4,5,6,7", "--box", "2x2x2").status
        == 1
    )
    assert command("show", store).status == command("show", "nowhere", "roulette-12").status == 2
    (tmp_path / "mine.html").write_text("mine")
    assert command("show", store, "roulette-12", "--html", "mine.html").status == 2
    assert (tmp_path / "mine.html").read_text() == "mine"


@pytest.mark.parametrize("row", [48, -49])
def test_a_row_that_is_not_there_does_not_wrap_round(store, command, row):
    refused = command("show", store, "snake-kev", "--row", row)
    assert (refused.status, "has rows 0 to 47" in refused.err) == (2, True)


def test_one_command_gives_a_toys_owner_the_page(command, tmp_path):
    assert "With --html fold.html" in command("snake", "kev").out
    for options in ([], ["--first"], ["--classes", "--json"]):
        done = command("snake", "kev", "--html", "kev.html", *options)
        assert (done.status, "Wrote kev.html" in done.err, "With --html" in done.out) == (0, True, False)
        assert "Fold a snake into a 3x3x3 box" in (tmp_path / "kev.html").read_text()
        (tmp_path / "kev.html").unlink()
    assert "no solution to show" in command("snake", "T" * 25, "--html", "kev.html").err
    assert command("snake", "kev", "--count", "--html", "kev.html").status == 2
    assert not (tmp_path / "kev.html").exists()
