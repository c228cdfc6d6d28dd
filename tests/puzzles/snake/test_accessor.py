from itertools import pairwise

import pandas as pd
import pytest
from processes import rows_of

from everyway import InputError, Snake, run, solve
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.symmetry import CONVENTIONS


@pytest.mark.parametrize(("name", "counts"), [("king", [192, 8, 4, 4]), ("cubra-purple", [576, 24, 12, 6])])
def test_the_four_conventions(name, counts, store):
    for frame in (solve(Snake.parse(name)), pd.read_parquet(store / f"snake-{name}" / "solutions")):
        assert [frame.snake.class_of(convention).nunique() for convention in CONVENTIONS] == counts
        assert set(rows_of(frame.snake.representative())) == set(rows_of(frame[frame.is_canonical]))


@pytest.mark.parametrize(
    ("joints", "box"), [("??????????", "2x2x3"), ("T????????S", "2x2x3"), ("???T??????", "3x4"), ("TTTTTT", "2x2x2")]
)
def test_reversal_with_free_joints(joints, box, client, tmp_path):
    snake = Snake(joints, box)
    frame, maps = solve(snake), snake.box.symmetries().tolist()
    rows = set(rows_of(frame))
    groups = {
        frozenset({tuple(image[cell] for cell in way) for image in maps for way in (row, row[::-1])} & rows)
        for row in rows
    }
    assert set(rows_of(frame.snake.representative("up to reversal"))) == {min(group) for group in groups}
    assert run(snake, tmp_path, count=True, client=client).figures["up_to_reversal"] == len(groups)


@pytest.mark.parametrize("sides", [(2, 2, 3), (3, 2, 2), (1, 3, 4)])
def test_places_and_directions(sides):
    frame = solve(Snake("?" * 10, sides)).iloc[5::97]
    frame.attrs.clear()
    tidy, directions = frame.snake.tidy(), frame.snake.directions()
    for index, cells in zip(frame.index, frame.iloc[:, :12].to_numpy().tolist(), strict=True):
        places = [rules.position(cell, sides) for cell in cells]
        assert tidy[tidy.folding == index].iloc[:, 1:].to_numpy().tolist() == [
            [cube, *place] for cube, place in enumerate(places)
        ]
        ways = [
            "-+"[b > a] + axis
            for here, there in pairwise(places)
            for axis, a, b in zip("xyz", here, there, strict=True)
            if a != b
        ]
        assert directions.loc[index].tolist() == ways


def test_kinds_of_cell():
    frame = solve(Snake.parse("king"))
    kinds = {0: "inner", 1: "face", 2: "edge", 3: "corner"}
    for end, column in (("first", "cell_0"), ("last", "cell_63")):
        expected = [
            kinds[sum(at in (0, 3) for at in rules.position(cell, (4, 4, 4)))] for cell in frame[column].tolist()
        ]
        assert frame.snake.ends()[end].tolist() == expected


def test_expanding_classes_gives_the_full_dataset():
    snake = Snake.parse("cubra-red")
    expanded = solve(snake, classes=True).snake.expand()
    pd.testing.assert_frame_equal(
        expanded.sort_values(snake.columns, ignore_index=True), solve(snake), check_dtype=False
    )


def test_bad_rows_are_flagged_and_the_first_is_named():
    frame = solve(Snake.parse("kev")).head(3).copy()
    frame.iloc[0, [3, 9]] = frame.iloc[0, [9, 3]].to_numpy()
    frame.iloc[2] = solve(Snake.parse("cubra-red")).iloc[0]
    assert frame.snake.is_solution().tolist() == [False, True, False]
    frame.attrs.clear()
    assert frame.snake.is_solution().tolist() == [False, True, True]
    with pytest.raises(InputError, match="row 0 is not a path through a 3x3x3 box"):
        frame.snake.directions()


def test_the_joints_of_each_folding():
    frame = solve(Snake("?" * 10, "2x2x3")).iloc[::50]
    assert frame.snake.joints().tolist() == [
        rules.joints_of(row, (2, 2, 3)) for row in frame.iloc[:, :12].to_numpy().tolist()
    ]
    assert frame.snake.joints().index.equals(frame.index)
