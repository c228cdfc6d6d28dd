from collections import Counter

import pytest

from everyway import InputError, Snake, Survey, load, run, solve
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search import surveying


@pytest.mark.parametrize("sides", [(2, 2, 2), (2, 2, 3), (2, 3, 3), (1, 4, 5), (1, 1, 4), (1, 1, 2)])
def test_small_surveys_agree_with_the_plain_search(sides, plain, monkeypatch):
    monkeypatch.setattr(surveying, "_PENDING_ROWS", 10)
    box = Box(*sides)
    paths = Counter(rules.joints_of(path, sides) for path in plain("snake", *sides, "?" * (box.cells - 2)))
    expected = {joints: count // len(box.symmetries()) for joints, count in paths.items() if joints <= joints[::-1]}
    assert solve(Survey(sides)).set_index("joints").classes.to_dict() == expected


def test_every_published_figure_of_3x3x3(client, tmp_path):
    summary = run(Survey("3x3x3"), tmp_path, depth=9, tasks=5, client=client)
    snakes = load(tmp_path, "survey-3x3x3")
    assert (summary.solutions, summary.classes, len(snakes), snakes.palindrome.sum()) == (
        4_960_608,
        103_346,
        11_487,
        77,
    )
    assert (snakes.up_to_reversal.sum(), (snakes.up_to_reversal == 1).sum(), snakes.up_to_reversal.max()) == (
        51_704,
        3_658,
        142,
    )
    assert (snakes.classes.sum(), (snakes.classes == 1).sum()) == (52_055, 3_639)
    assert snakes.straights.value_counts().sort_index().to_dict() == dict(
        enumerate([24, 235, 1037, 2563, 3444, 2674, 1159, 303, 46, 2], 2)
    )
    for snake in snakes[snakes.palindrome | (snakes.index % 500 == 0)].itertuples():
        alone = solve(Snake(snake.joints), classes=True)
        assert (len(alone), alone.snake.class_of("up_to_reversal").nunique()) == (snake.classes, snake.up_to_reversal)


def test_a_survey_that_cannot_be_done_is_refused_with_its_estimate():
    with pytest.raises(InputError, match=r"about [3-8]\.\de\+16 paths"):
        solve(Survey("4x4x4"))
