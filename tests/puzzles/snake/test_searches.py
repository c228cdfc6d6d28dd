import random
from collections import Counter, defaultdict
from math import prod

import numpy as np
import plain_pruning as pruning
import plain_rules
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from processes import rows_of
from toys import random_path

from everyway import Snake, load, run, solve
from everyway.core.protocol.tree import ROOT, descend
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.reading.notation import misfit
from everyway.puzzles.snake.search.chain import Chain, stops_of
from everyway.puzzles.snake.search.first import first_folding, why_none
from everyway.puzzles.snake.search.kernels import BY_CELLS, BY_LINKS, NO_PRUNING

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


def orders(joints, chance=None):
    """One from each place where the search can begin."""
    segments, chance = len(stops_of(joints)) - 1, chance or random.Random(joints)
    return ["".join(chance.sample("B" * back + "F" * (segments - back), segments)) for back in range(segments + 1)]


def rows_found(snake, **method):
    batches = [batch.columns for batch in snake.search("all", **method).batches(ROOT)]
    return sorted(tuple(row) for columns in batches if columns for row in np.transpose(columns[:-2]).tolist())


@given(fitting_snakes)
@example(("TTTTSTSTTTTTTTTTTTSTSTTTT", (3, 3, 3)))
@example(("??????????", (2, 3, 2)))
@example(("T?TSTT?", (3, 1, 3)))
@example(("", (1, 2, 1)))
def test_rows_are_those_of_the_plain_search_wherever_it_begins(plain, snake):
    joints, sides = snake
    expected = plain("snake", *sides, joints)
    for method in [{"backwards": False}, {"backwards": True}, *({"order": order} for order in orders(joints))]:
        assert rows_found(Snake(joints, sides), **method) == expected, method
    found = first_folding(joints, Box(*sides))
    assert tuple(found) in expected if expected else found is None
    assert not expected or why_none(joints, Box(*sides)) is None


@pytest.mark.parametrize("joints", ["TTTTSTSTTTTTTTTTTTSTSTTTT", "?TTTSTSTTTTT?TTTTTSTSTTT?"])
def test_reversal_is_counted_alike_wherever_it_begins(joints):
    def counts(**method):
        return sum(
            (Counter(batch.counts) for batch in Snake(joints).search("count", **method).batches(ROOT)), Counter()
        )

    rows = solve(Snake(joints))
    expected = Snake(joints).count_rows(rows, "all")["up_to_reversal"]
    assert expected < rows.is_canonical.sum()
    assert {counts(order=order)["up_to_reversal"] for order in orders(joints)} == {expected}


@pytest.mark.parametrize("sides", [(2, 3, 4), (3, 3, 3), (3, 4, 4), (1, 6, 6), (3, 5, 5), (4, 3, 6)])
def test_the_kernels_drop_just_the_boards_that_the_plain_rules_drop(sides):
    """At each depth, some boards of each verdict. The way to a known folding must be kept."""
    path, chance, seen = random_path(sides, 3), random.Random(0), set()
    joints = "".join("?" if cube % 7 == 3 else joint for cube, joint in enumerate(rules.joints_of(path, sides)))
    for order in chance.sample(orders(joints), 150 // len(path)):
        chains = [Chain(joints, Box(*sides), order, rule, symmetric=False) for rule in (NO_PRUNING, BY_CELLS, BY_LINKS)]
        cubes, prefixes = chains[0].laid, {(path[chains[0].laid[0]],)}
        for depth in range(1, len(cubes)):
            parents, verdicts = sorted(prefixes), defaultdict(list)
            boards = descend(chains[0], np.array(parents, np.uint8)).copy()
            tried, by_cells, by_links = (
                {(*parents[at], int(label)) for at, label in zip(*chain.advance(depth, boards)[:2], strict=True)}
                for chain in chains
            )
            for prefix in sorted(tried):
                verdicts[prefix not in by_cells, prefix not in by_links].append(prefix)
            for verdict, alike in verdicts.items():
                for prefix in chance.sample(alike, min(len(alike), 3)):
                    stops, ends = zip(*sorted(zip(cubes, prefix, strict=False)), strict=True)
                    laid = {cube: round(np.interp(cube, stops, ends)) for cube in range(stops[0], stops[-1] + 1)}
                    plainly = pruning.Board(laid, joints, sides)
                    assert (plainly.fails_by_cells(), plainly.fails_by_links()) == verdict
            known = tuple(path[cube] for cube in cubes[: depth + 1])
            assert known in by_links
            prefixes, seen = {known, *chance.sample(sorted(by_links), min(len(by_links), 100))}, seen | set(verdicts)
    assert seen == {(False, False), (False, True), (True, True)}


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
    assert rows_of(solve(Snake(joints, sides))) == list(plain_rules.foldings(joints, sides))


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
    "box", ["1x8x8", "1x5x13", "2x3x11", "1x8x9", "3x3x8", "1x2x64", "2x8x8", "3x43x1", "2x1x128", "1x16x16"]
)
def test_boxes_of_several_words_agree_with_the_plain_search(box, plain):
    sides = Box.parse(box)
    path = random_path(sides, 1, shuffles=40 if 1 in sides and prod(sides) < 80 else 0)
    joints = rules.joints_of(path, sides)
    rows = rows_of(solve(Snake(joints, sides)))
    assert tuple(path) in rows
    assert rows == plain("snake", *sides, joints)
    for order in orders(joints)[:: 1 + len(joints) // 20]:
        assert rows_found(Snake(joints, sides), order=order) == rows, order


@pytest.mark.parametrize(("sides", "free"), [((5, 5, 5), 0), ((6, 6, 6), 0), ((4, 4, 9), 142)])
def test_one_folding_of_a_large_snake(sides, free):
    joints = "?" * free or rules.joints_of(random_path(sides, 0, shuffles=0), sides)
    assert rules.is_folding(first_folding(joints, Box(*sides)), joints, sides)
