from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import rows_of
from toys import random_path

from everyway import Snake, load, run, solve
from everyway.core.tree import ROOT, descend
from everyway.puzzles.snake import pruning, rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.chain import Chain
from everyway.puzzles.snake.first import first_folding, why_none
from everyway.puzzles.snake.notation import misfit

BOXES = [
    (2, 2, 2),
    (2, 2, 3),
    (3, 2, 2),
    (2, 3, 3),
    (3, 3, 3),
    (2, 3, 4),
    (1, 4, 4),
    (5, 1, 5),
    (3, 4, 1),
    (1, 1, 5),
    (1, 2, 6),
]


@st.composite
def snakes(draw):
    """Foldable ones, and ones with a few joints changed or left free."""
    sides = draw(st.sampled_from(BOXES))
    joints = list(rules.joints_of(random_path(sides, draw(st.integers(0, 999))), sides))
    for at, joint in draw(st.lists(st.tuples(st.integers(0, len(joints) - 1), st.sampled_from("ST?")), max_size=4)):
        joints[at] = joint
    return "".join(joints), sides


fitting_snakes = snakes().filter(lambda snake: misfit(snake[0], Box(*snake[1])) is None)


@given(fitting_snakes)
def test_rows_are_those_of_the_plain_search_from_either_end(plain, snake):
    joints, sides = snake
    expected = plain("snake", *sides, joints)
    for backwards in (False, True):
        batches = [batch.columns for batch in Snake(joints, sides).search("all", backwards=backwards).batches(ROOT)]
        assert (
            sorted(tuple(row) for columns in batches if columns for row in np.transpose(columns[:-2]).tolist())
            == expected
        )
    found = first_folding(joints, Box(*sides))
    assert tuple(found.tolist()) in expected if expected else found is None
    assert not expected or why_none(joints, Box(*sides)) is None


@pytest.mark.parametrize("sides", [(2, 3, 4), (3, 3, 5), (1, 5, 5), (2, 3, 11)])
def test_the_kernels_drop_just_the_boards_that_the_plain_rule_drops(sides):
    """Every child of every board on the way to a folding, which must itself be kept."""
    path = random_path(sides, 3)
    joints = "".join("?" if cube % 7 == 3 else joint for cube, joint in enumerate(rules.joints_of(path, sides)))
    chains = [Chain(joints, Box(*sides), symmetric=False, prune=prune) for prune in (False, True)]
    stops, dropped = chains[0].stops, 0
    for depth in range(1, len(stops)):
        prefix, laid = np.array([[path[cube] for cube in stops[:depth]]], np.uint8), path[: stops[depth - 1] + 1]
        tried, kept = (chain.advance(depth, descend(chain, prefix).copy()).labels.tolist() for chain in chains)
        assert path[stops[depth]] in kept
        for end in tried:
            segment = np.linspace(laid[-1], end, stops[depth] - stops[depth - 1] + 1, dtype=int).tolist()
            assert pruning.is_hopeless(laid + segment[1:], joints, sides) == (end not in kept)
        dropped += len(tried) - len(kept)
    assert dropped


@settings(max_examples=15)
@given(fitting_snakes, st.integers(0, 30), st.integers(1, 5))
def test_any_split_gives_the_same_rows(client, tmp_path_factory, plain, snake, depth, tasks):
    out, (joints, sides) = tmp_path_factory.mktemp("snake"), snake
    summary = run(Snake(joints, sides), out, depth=depth, tasks=tasks, client=client)
    assert rows_of(load(out, summary.name)) == plain("snake", *sides, joints)


@given(fitting_snakes)
def test_flags_mark_the_least_row_of_each_class(snake):
    frame, maps = solve(Snake(*snake)), Box(*snake[1]).symmetries().tolist()
    for *cells, is_canonical, orbit_size in frame.head(300).itertuples(index=False):
        members = {tuple(image[cell] for cell in cells) for image in maps}
        assert (is_canonical, orbit_size) == (tuple(cells) == min(members), len(members))
    assert rows_of(solve(Snake(*snake), classes=True)) == rows_of(frame[frame.is_canonical])


@pytest.mark.parametrize(
    ("joints", "sides"), [("TTTTTT", (2, 2, 2)), ("T?TSTT?", (1, 3, 3)), ("??????????", (2, 2, 3)), ("", (1, 1, 2))]
)
def test_the_specification_agrees(joints, sides):
    assert rows_of(solve(Snake(joints, sides))) == list(rules.foldings(joints, sides))


@pytest.mark.parametrize(
    ("sides", "maps", "rotations"),
    [
        ((3, 3, 3), 48, 24),
        ((2, 2, 3), 16, 8),
        ((2, 3, 4), 8, 4),
        ((1, 5, 5), 8, 8),
        ((3, 1, 4), 4, 4),
        ((1, 1, 5), 2, 2),
    ],
)
def test_each_box_has_its_own_group(sides, maps, rotations):
    box, path = Box(*sides), random_path(sides, 0)
    assert (len(box.symmetries()), len(box.symmetries(mirrors=False))) == (maps, rotations)
    assert all(
        rules.is_folding(image[path].tolist(), rules.joints_of(path, sides), sides) for image in box.symmetries()
    )


@pytest.mark.parametrize(
    ("box", "solutions", "classes"),
    [("2x2x2", 144, 3), ("2x2x3", 1168, 73), ("2x3x3", 33760, 2110), ("1x5x5", 8648, 1081), ("3x3x3", 4960608, 103346)],
)
def test_free_joints_give_the_hamiltonian_paths(box, solutions, classes, client, tmp_path):
    summary = run(Snake("?" * (Box.parse(box).cells - 2), box), tmp_path, count=True, client=client)
    assert (summary.solutions, summary.classes, summary.verdict) == (solutions, classes, "matches")


@pytest.mark.parametrize("name", ["cubra-blue", "cubra-green", "cubra-orange", "cubra-red", "cubra-purple", "kev"])
def test_the_small_catalogued_snakes(name, plain):
    snake = Snake.parse(name)
    assert rows_of(solve(snake)) == plain("snake", 3, 3, 3, snake.joints)


def test_no_corner_start_is_assumed():
    king = solve(Snake.parse("king"), classes=True)
    assert king.snake.ends()["first"].tolist().count("corner") == 1
    assert king.iloc[0, :12].tolist() == [0, 1, 2, 6, 5, 4, 20, 16, 17, 18, 19, 3]
    ends = solve(Snake.parse("king-39")).snake.ends()
    assert len(ends) == 192
    assert not (ends == "corner").any(axis=None)


@pytest.mark.parametrize(
    "sides", [(1, 8, 9), (1, 5, 13), (2, 3, 11), (1, 2, 64), (2, 1, 128), (3, 3, 8), (2, 8, 8), (1, 16, 16), (1, 8, 8)]
)
def test_boxes_of_several_words_agree_with_the_plain_search(sides, plain):
    path = random_path(sides, 1, shuffles=40 if 1 in sides and prod(sides) < 80 else 0)
    joints = rules.joints_of(path, sides)
    rows = rows_of(solve(Snake(joints, sides)))
    assert tuple(path) in rows
    assert rows == plain("snake", *sides, joints)


@pytest.mark.parametrize(("sides", "free"), [((5, 5, 5), 0), ((6, 6, 6), 0), ((6, 6, 6), 214)])
def test_one_folding_of_a_large_snake(sides, free):
    joints = "?" * free or rules.joints_of(random_path(sides, 0, shuffles=0), sides)
    assert rules.is_folding(first_folding(joints, Box(*sides)).tolist(), joints, sides)
