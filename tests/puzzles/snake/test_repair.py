import pytest
from rapidfuzz.distance import OSA

from everyway import Snake, Survey, solve
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import CATALOGUE
from everyway.puzzles.snake.search.first import why_none

BLUE, RED, KING = (CATALOGUE[name].joints for name in ("cubra-blue", "cubra-red", "king"))


@pytest.fixture(scope="module")
def foldable():
    """Every snake that folds into 3x3x3, from either end."""
    joints = solve(Survey("3x3x3")).joints
    return {*joints, *joints.str[::-1]}


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        (BLUE[:8] + "S" + BLUE[9:], "cube 9 turns"),
        (BLUE[:3] + "S" + BLUE[4:], "cube 4 turns"),
        (BLUE[:17] + "TS" + BLUE[19:], "cube 18 runs straight and cube 19 turns"),
        (BLUE[:11] + BLUE[12:], "a cube that runs straight is missing, and is cube 12"),
        (BLUE[:12] + BLUE[11:], "your cube 12 is one too many"),
    ],
)
def test_the_repairs_are_the_surveys_snakes_that_are_one_slip_away(typed, says, foldable, command, tmp_path):
    (found,) = command("snake", typed, "--repair", "--json").json
    assert sorted(found["repairs"]) == sorted(one for one in foldable if OSA.distance(one, typed) == 1)
    assert (found["repairs"][0], found["folds"]) == (BLUE, typed in foldable)
    assert f'  {BLUE}  {says}; this is "cubra-blue"\n' in command("snake", typed, "--repair").out
    assert not list(tmp_path.iterdir())


def test_a_snake_in_another_notation_is_repaired_on_the_workers(compute):
    assert BLUE in compute("snake", "3 3 3 3 2 2 2 3 3 2 2 3 2 3 2 3", "--repair", "--json").json[0]["repairs"]


def test_a_verdict_of_no_suggests_it(command):
    assert "--repair" in command("snake", "T" * 25).out
    assert "--repair" in command("snake", KING[:-1]).err
    assert command("snake", "kev", "--repair", "--count").status == 2
    assert command("snake", "kev", "--repair", "--each").status == 2


def test_a_slip_that_folds_is_still_told_of_the_catalogued_snake(command):
    slip = next(one for at in range(1, 25) if len(solve(Snake(one := RED[:at] + "T" + RED[at + 1 :]))) and one != RED)
    for extra in ([], ["--first"]):
        assert 'The closest known snake is "cubra-red"' in command("snake", slip, *extra).out
    assert "closest" not in command("snake", RED).out


def test_no_quick_reason_rules_out_a_snake_that_folds(foldable):
    """The counting argument is tight: these snakes have just the two straight edge cubes that it asks for."""
    tight = sorted(joints for joints in foldable if joints[::2].count("S") == 2)
    assert {why_none(joints, Box(3, 3, 3)) for joints in tight[:: len(tight) // 5]} == {None}
