import pytest

from everyway import Snake, solve
from everyway.core.protocol.hunt import PIECES, WHOLE, Catch, hunt, pieces_to
from everyway.puzzles.snake.rules import is_folding
from everyway.puzzles.snake.search import first

KING = Snake.parse("king")


@pytest.fixture
def narrow(monkeypatch):
    """Beams so narrow that `king` takes several rounds."""
    monkeypatch.setattr(first, "BEAM", 8)


def test_a_hunt_divides_just_the_shares_that_were_given_up_on():
    tried = []

    def attempt(share):
        tried.append(pieces_to(share))
        return Catch(None, thorough=tried[-1] not in ([], [2]))

    assert hunt(attempt) is None
    assert tried == [[], *([piece] for piece in range(PIECES)), *([2, piece] for piece in range(PIECES))]


@pytest.mark.parametrize("name", ["cubra-red", "cubra-purple"])
def test_the_thorough_beams_together_reach_every_class_once(name):
    """Which is why a hunt that ends with nothing proves that there is nothing."""
    snake, found = Snake.parse(name), []
    search = snake.search("classes")

    def attempt(share):
        leaves, thorough = first.beam(search, share, 20)
        found.extend(search.least_rows(leaves).tolist() if thorough else [])
        return Catch(None, thorough)

    assert not attempt(WHOLE).thorough
    hunt(attempt)
    assert sorted(found) == solve(snake, classes=True)[snake.columns].to_numpy().tolist()


def test_the_workers_find_the_folding_that_one_process_finds(narrow, compute, client):
    assert KING.tries()(WHOLE) == (None, False)

    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_run()
    found = compute("snake", "king", "--first", "--json").json[0]["folding"]
    assert tasks_run() >= before + PIECES
    assert is_folding(found, KING.joints, KING.box)
    assert [found] == solve(KING, limit=1)[KING.columns].to_numpy().tolist()


@pytest.mark.parametrize("puzzle", ["snake king", "roulette --ring 16 --fixed-by IQ"])
def test_running_out_of_time_is_not_having_no_solution(puzzle, narrow, command):
    done = command(*puzzle.split(), "--first", "--json", "--time-limit", "0.001s")
    assert (done.status, done.out) == (3, "")
    assert "there may be one" in done.err


@pytest.mark.parametrize("puzzle", ["snake kev", "roulette", "langford", "roulette --ring 7", "snake " + "T" * 25])
def test_an_answer_to_first_is_ok_for_every_puzzle(puzzle, command):
    (line,) = command(*puzzle.split(), "--first", "--json").json
    assert line["ok"]
    assert line["solutions"] == (0 if line["solution"] is None else None)


@pytest.mark.parametrize(("row", "says"), [(None, "the known count is 48"), (list(range(27)), "breaks the rules")])
def test_what_first_finds_is_held_to_the_rules_and_the_known_count(row, says, command, monkeypatch):
    monkeypatch.setattr(Snake, "tries", lambda _: lambda _: Catch(row, True))
    done = command("snake", "kev", "--first")
    assert (done.status, done.out, says in done.err) == (1, "", True)
