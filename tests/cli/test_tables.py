"""Inputs as public solvers, papers and spreadsheets give them."""

import json
import random
from itertools import accumulate, islice, product
from pathlib import Path

import plain_rules
import pytest
from toys import random_path

from everyway import InputError, Roulette, Snake, load
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.many import Snakes

CASES = [
    case
    for file in ("more-inputs.json", "pasted-inputs.json")
    for case in json.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
]
GAMES = ["1,2,4,7,3,6,11,10,8,5,9", "11,10,8,5,9,6,1,2,4,7,3", "1,2,4,7,8,10,3,6,11,5,9"]
ROW = [0, 1, 4, 2, 9, 5, 11, 3, 8, 10, 7, 6]


@pytest.fixture
def each(command, tmp_path):
    def call(text, *options, verb="check"):
        (tmp_path / "input.txt").write_text(text)
        return command(verb, "--each", "input.txt", "--json", *options)

    return call


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["form"])
def test_a_case_of_each_kind(case, command, tmp_path):
    (tmp_path / "input.txt").write_text(case.get("file", ""))
    done = command(*case["arguments"], "--json")
    if "or_refused_without" in case and done.status == 2:
        assert case["or_refused_without"] not in done.err.lower()
    elif "offers" in case:
        assert [other["moves"] for other in done.json[0]["other_readings"]] == [case["offers"]]
        assert ",".join(map(str, case["offers"])) in command(*case["arguments"]).out
        assert command(*case["arguments"], "--notation", "moves", "--json").json[0]["moves"] == case["offers"]
    else:
        assert (done.status, len(done.json)) == (0, case.get("lines", 1)), done.err
        assert all(done.json[0][key] == case[key] for key in ("moves", "joints", "solutions") if key in case)
        assert "begins" not in case or done.json[0]["moves"][:2] == case["begins"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"{at},{game}" for at, game in enumerate(GAMES, 1)),
        "\n".join(f"{at}: {game}" for at, game in enumerate(GAMES)),
        "\n".join(f"Solution {at}. {game}" for at, game in enumerate(GAMES, 1)),
        "My games\n,,\n\n"
        + "\n".join(["n," + ",".join(f"move_{n}" for n in range(1, 12)), *(f"7,{g}" for g in GAMES)]),
        json.dumps([json.loads(f"[{game}]") for game in GAMES]),
        json.dumps(GAMES, indent=1),
    ],
)
def test_numbers_titles_and_json_change_nothing(text, each):
    done = each(text)
    assert (done.status, [",".join(map(str, line["moves"])) for line in done.json]) == (0, GAMES)


def test_a_first_column_that_counts_up_may_be_data(each):
    transposed = "\n".join(" ".join(str((pitch + by) % 12) for pitch in ROW) for by in range(12))
    assert [line["read_as"] for line in each(transposed).json] == ["pitches"] * 12


def test_a_header_that_cannot_be_found_is_the_one_error(each):
    for verb in ("check", "snake"):
        done = each("My toys\ntitle,pattern\nBlue,STSTSTSTTTTSTSTTTSTTSTTTS\nRed,STTTTTTTTTSTTTTTTTSTSTTTT", verb=verb)
        assert (done.status, done.out, done.err.count("error:")) == (2, "", 1)
        assert "line 2 looks like a header" in done.err
    assert "holds 2 arrays" in each(json.dumps({"good": GAMES, "bad": GAMES})).err


def test_a_file_of_moves_after_the_identity_is_told_of_notation(each):
    done = each("0,1,10,11,9,7,3,4,6,5,8,2\n12,1,10,11,9,7,3,4,6,5,8,2")
    assert (done.status, "moves after the identity, 2 more lines would be right" in done.err) == (1, True)
    refused = each("1,2,3\n1,2,3", "--notation", "runes")
    assert (refused.status, refused.err.count("error:"), "choose from moves" in refused.err) == (2, 1, True)


def test_a_name_column_is_kept(each, tmp_path):
    table = [["name", *(f"pitch {n}" for n in range(12))], ["Mallalieu", *map(str, ROW)]]
    assert each("\n".join(map(";".join, table))).json[0]["name"] == "Mallalieu"
    text = "Name,Joints\nBlue,cubra-blue\n,kev"
    (line,) = each(text, verb="snake").json
    assert load(line["path"]).sort_values("line").name.tolist() == ["Blue", ""]


def test_names_that_are_added_to_a_file_of_snakes_are_not_dropped(each):
    named = "Name,Joints\nBlue,cubra-blue\n,kev"
    each("Joints\ncubra-blue\nkev", verb="snake")
    refused = each(named, verb="snake")
    assert (refused.status, "--again" in refused.err) == (2, True)
    (line,) = each(named, "--again", verb="snake").json
    assert load(line["path"]).sort_values("line").name.tolist() == ["Blue", ""]


def test_a_large_easy_snake_is_not_refused_among_many(each):
    zigzag = "TT".join(["S" * 14] * 16)
    assert each(zigzag, "--box", "16x16", verb="snake").json[0]["foldable"] == 1


@pytest.mark.parametrize(
    ("typed", "notation", "read_as"),
    [
        ("1 3 10 7 8 6 4 5 2 9 11", "intervals", "intervals"),
        ("a b e", "notes", "note names"),
        ("1 4 2", "pitches", "pitches"),
        ("0 1 3 2 6 7 5 4", "layers", "layers"),
        ("0 1 3 2", " Cells", "each cube's cell"),
    ],
)
def test_notation_settles_the_reading(typed, notation, read_as, command):
    ring = ["--ring", 12] if notation in ("notes", "pitches") else []  # Those two are only the start of a row.
    checked = command("check", typed, "--notation", notation, *ring, "--json")
    assert [line["read_as"] for line in checked.json] == [read_as], checked.err


@pytest.mark.parametrize(
    ("start", "says"),
    [
        ("C Db ? C#", "the note C# twice, in places 2 and 4"),
        ("Eb F ? Gb Ab", "the interval from Gb to Ab is 2 upwards, like that from Eb to F"),
        ("C Gb", "Gb is half an octave from C"),
        ("C ? ? ? ? ? ? ? ? ? ? Eb", "it ends on Eb, but every game ends half an octave from its first pitch, C"),
        ("0 430.5 700", "430.5 is no whole number"),
    ],
)
def test_an_error_in_a_start_is_in_the_notes_that_were_typed(start, says):
    with pytest.raises(InputError, match=says):
        Roulette.from_options(start=start)


def test_check_spells_notes_as_they_were_typed(command):
    assert "notes      F E C A G D Ab Db Eb Gb Bb B\n" in command("check", "F E C A G D Ab Db Eb Gb Bb B").out
    assert "Db is note 3, which repeats note 2" in command("check", "C C# Db", "--ring", 12).out


def test_a_pitch_is_read_alike_with_and_without_gaps():
    assert Roulette(24, "0 ? 700") == Roulette(24, "0 ? 14")
    assert Roulette(12, "60 ? 67") == Roulette(12, "C ? G") == Roulette(12, "6000 ? 6700")


def test_a_flat_box_is_shown_as_it_was_given(command):
    assert command("check", "R3 U1 L3 U1 R3 U1 L3", "--box", "4x4", "--json").json[0]["box"] == "1x4x4"


def test_a_row_that_begins_with_a_hash_is_not_dropped_in_silence(command, tmp_path):
    (tmp_path / "rows.csv").write_text("move_1,move_2,move_3\n1,2,3\n#VALUE!,2,1\n# a remark\n#3,2,1")
    checked = command("check", "--each", "rows.csv")
    assert (checked.status, "error: line 3" in checked.err, "rows: lines 5." in checked.err) == (2, True, True)


def test_a_quoted_cell_may_hold_what_looks_like_a_comment_and_must_be_closed(each):
    table = (
        f'name,{",".join(f"move_{at}" for at in range(1, 12))}\n"one\n\n# two",{GAMES[0]}\n# no row\nthree,{GAMES[2]}\n'
    )
    assert [(line["line"], line["name"]) for line in each(table).json] == [(2, "one\n\n# two"), (6, "three")]
    refused = each(table.replace("three", '"three'))
    assert (refused.status, "a quotation mark on line 6 is never closed" in refused.err) == (2, True)


def test_an_empty_cell_is_named_and_its_row_gets_no_verdict(each):
    header, short = ",".join(f"move_{at}" for at in range(1, 12)), GAMES[0].rpartition(",")[0]
    checked = each(f"{header}\n{short},\n{GAMES[0]}\n{short}\n")
    assert [line["is_solution"] for line in checked.json] == [None, True, None]
    assert (checked.status, checked.err.count("this row has nothing under move_11")) == (2, 2)


def test_a_snake_with_an_empty_cell_is_not_taken_for_a_shorter_one():
    header, steps = ",".join(f"step_{at}" for at in range(1, 9)), "R,U,L,F,R,D,L"
    with pytest.raises(InputError, match="no line holds a snake"):
        Snakes.parse(f"{header}\n{steps},\n", Box(2, 2, 2), None)
    assert len(Snakes.parse(f"{header[:-7]}\n{steps}\n", Box(2, 2, 2), None).joints) == 1


def test_a_missing_column_of_coordinates_is_named(each):
    refused = each("x_0,y_0,z_0,x_1,y_1\n0,0,0,0,0\n")
    assert (refused.status, "line 1 lacks a column" in refused.err) == (2, True)


@pytest.mark.parametrize("ring", [6, 8, 12])
def test_the_short_cut_of_many_inputs_gives_what_the_whole_reading_does(ring):
    presenter, chance, skimmed = Roulette.presenter, random.Random(ring), 0
    games = list(islice(plain_rules.games(ring), 60))
    for moves in games:
        pitches = [(pitch + ring // 2) % ring for pitch in accumulate(moves, initial=0)]
        lists = moves, pitches, [0, *moves], [pitch + 1 for pitch in pitches], chance.sample(moves, len(moves))
        for text, notation in product((", ".join(map(str, one)) for one in lists), (None, "moves", "pitches", "cents")):
            if quick := presenter.skim(text, notation):
                whole, skimmed = presenter.read(text, notation=notation), skimmed + 1
                assert (quick.title, quick.fields, None) == (whole.title, whole.fields, whole.fault), text
    assert skimmed >= 4 * len(games)


@pytest.mark.parametrize("sides", [(3, 3, 3), (2, 3, 4), (4, 3, 2), (1, 4, 5), (4, 4, 4)])
def test_the_short_cut_for_foldings_gives_what_the_whole_reading_does(sides):
    for cells in (list(random_path(sides, seed)) for seed in range(5)):
        text = ",".join(map(str, cells))
        quick, whole = Snake.presenter.skim(text, "cells"), Snake.presenter.read(text, notation="cells")
        assert (quick.title, quick.fields, None) == (whole.title, whole.fields, whole.fault)
        for wrong in ([cells[1], cells[0], *cells[2:]], [*cells[:-1], cells[-3]]):
            assert Snake.presenter.skim(",".join(map(str, wrong)), "cells") is None
