import io

import pandas as pd
import pytest
from music21 import serial
from processes import rows_of

from everyway import InputError, Roulette, solve
from everyway.puzzles.roulette import rules


@pytest.fixture(scope="module")
def games():
    return solve(Roulette(12))


def tuples(frame):
    return list(map(tuple, frame.to_numpy().tolist()))


@pytest.mark.parametrize(
    ("subgroup", "classes"),
    [("", 3856), ("I", 1928), ("I,M", 964), ("ir", 1008), ("IRQ", 519), ("I M R", 504), ("IMRQ", 267)],
)
def test_the_published_table_of_subgroups(games, subgroup, classes):
    labels = games.roulette.class_of(subgroup)
    assert games.groupby(labels, observed=True).ngroups == classes
    assert labels.tolist() == [",".join(map(str, row)) for row in tuples(games.roulette.representative(subgroup))]


@pytest.mark.parametrize(("ring", "classes"), [(6, 2), (8, 4), (10, 42), (14, 7492)])
def test_classes_up_to_units_and_retrograde(ring, classes):
    assert solve(Roulette(ring)).roulette.class_of("IMR").nunique() == classes


def test_fixed_rows(games):
    fixed = games.roulette.fixed_by()
    assert fixed.R.sum() == 176
    assert fixed.R.equals((games.roulette.retrograde() == games.roulette.moves()).all(axis=1))
    assert ((fixed.sum(axis=1) + 1) * games.orbit_size == 16).all()
    assert games[games.is_canonical].orbit_size.value_counts().to_dict() == {16: 215, 8: 52}


@pytest.mark.parametrize("ring", [4, 10, 12])
def test_symmetries_follow_the_specification(ring):
    frame = solve(Roulette(ring)).sample(frac=1, random_state=0)
    rows, unit = tuples(frame.roulette.moves()), rules.units(ring)[1]
    assert tuples(frame.roulette.invert()) == [rules.multiply(row, -1, ring) for row in rows]
    assert tuples(frame.roulette.multiply(unit)) == [rules.multiply(row, unit, ring) for row in rows]
    assert tuples(frame.roulette.retrograde()) == [rules.retrograde(row, ring) for row in rows]
    assert tuples(frame.roulette.swap()) == [rules.swap(row, ring) for row in rows]
    assert tuples(frame.roulette.representative()) == [min(rules.orbit(row, ring)) for row in rows]
    assert frame.roulette.swap().index.equals(frame.index)
    assert frame.roulette.fixed_by().shape[1] == 4 * len(rules.units(ring)) - 1


def test_pitches_and_back(games):
    assert games.roulette.pitches(start=7).roulette.moves().equals(games.roulette.moves())
    assert (0, 11, 7, 4, 2, 9, 3, 8, 10, 1, 5, 6) in tuples(games.roulette.pitches())
    assert " ".join(games.roulette.notes().iloc[0]) == "C C# Eb G D F B Bb Ab E A F#"


def test_music21_agrees(games):
    assert all(serial.TwelveToneRow(list(row)).isAllInterval() for row in tuples(games.roulette.pitches())[::16])
    assert not serial.TwelveToneRow(list(range(12))).isAllInterval()


@pytest.mark.parametrize("ring", [2, 7, 8, 12])
def test_expanding_classes_gives_the_full_dataset(ring):
    full, expanded = solve(Roulette(ring)), solve(Roulette(ring), classes=True).roulette.expand()
    pd.testing.assert_frame_equal(expanded.sort_values(list(expanded), ignore_index=True), full, check_dtype=False)
    assert rows_of(full.roulette.expand()) == rows_of(full)


def test_mistakes_are_named(games):
    with pytest.raises(InputError, match="row 0 is not a solution on a ring of 6"):
        games.iloc[:, :5].roulette.pitches()
    with pytest.raises(InputError, match="not a unit"):
        games.roulette.multiply(2)
    with pytest.raises(InputError, match="not a subgroup"):
        games.roulette.class_of("IX")
    assert games.iloc[:0].roulette.class_of().empty


def test_results_are_safe_for_arithmetic(games):
    pitches = games.roulette.pitches()
    assert ((pitches.pitch_2 - pitches.pitch_1) % 12 == games.move_2).all()
    for method in ("moves", "invert", "multiply", "retrograde", "swap", "representative", "expand"):
        frame = getattr(games.roulette, method)()
        assert (frame.move_1 - frame.move_2).min() < 0


def test_bad_rows_are_flagged_and_the_first_is_named(games):
    rows = games.head(6).roulette.pitches().astype(object).set_axis(list("abcdef"))
    rows.loc["b"], rows.loc["c", "pitch_3"], rows.loc["d", "pitch_0"] = range(12), None, "?"
    rows.loc["e"] += 60
    assert rows.roulette.is_solution().to_dict() == dict(zip("abcdef", [1, 0, 0, 0, 1, 1], strict=True))
    with pytest.raises(InputError, match=r"row b is not a solution.*0, 1, 2, 3"):
        rows.roulette.class_of()
    with pytest.raises(InputError, match="row c is not"):
        rows.roulette.moves()
    moves = games.head(3).roulette.moves()
    moves.iloc[1, 0] += 256
    assert moves.roulette.is_solution().tolist() == [True, False, True]


def test_notes_from_any_start_read_back_from_a_csv(games):
    notes = games.roulette.notes(start="F")
    assert set(notes.note_0) == {"F"}
    assert pd.read_csv(io.StringIO(notes.to_csv())).roulette.moves().equals(games.roulette.moves())
    assert games.roulette.pitches("b\u266d").equals(games.roulette.pitches(10))
