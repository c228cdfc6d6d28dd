import plain_rules
import pytest
from processes import rows_of

from everyway import Roulette, solve
from everyway.puzzles.roulette import rules
from everyway.puzzles.roulette.showing import words


class Board:
    """Real pegs in a disc that really turns, with no arithmetic on angles."""

    def __init__(self, size):
        self.ring = ["arrow"] + ["hole"] * (size - 1)
        self.disc = ["peg"] * size
        self.disc[size // 2] = "arrow"

    def move(self, hole):
        if self.disc[0] != "peg" or self.ring[hole] != "hole":
            return False
        for _ in range(hole):
            self.disc.insert(0, self.disc.pop())
        self.ring[hole], self.disc[hole] = self.disc[hole], "hole"
        return True

    def play(self, moves):
        return all(map(self.move, moves)) and self.disc[0] == "arrow" and "hole" not in self.ring

    def drawn(self):
        signs = {"peg": "*", "hole": "."}
        return tuple(
            "".join(signs.get(place, arrow) for place in part) for part, arrow in ((self.ring, "v"), (self.disc, "^"))
        )


def test_every_solution_wins_on_a_literal_board():
    games = rows_of(solve(Roulette(12)))
    assert len(set(games)) == 3856
    assert all(Board(12).play(game) for game in games)
    assert games[0] == (1, 2, 4, 7, 3, 6, 11, 10, 8, 5, 9)
    assert games[-1] == (11, 10, 8, 5, 9, 6, 1, 2, 4, 7, 3)
    assert not Board(12).play(range(1, 12))


def test_the_boards_shown_are_those_of_the_literal_board():
    board, game = Board(12), (11, 10, 8, 5, 9, 6, 1, 2, 4, 7, 3)
    for played, hole in enumerate(game, 1):
        board.move(hole)
        assert words.board(game[:played], 12) == board.drawn()
    assert words.board(game[:3], 12) == ("v.......*.**", "*****..*.**^")


def test_after_a_move_to_4_the_next_cannot_be_2_or_8():
    assert [hole for hole in range(1, 12) if rules.first_fault((4, hole), 12)] == [2, 4, 8]


@pytest.mark.parametrize("ring", range(2, 11))
def test_the_specification_agrees_with_the_plain_c_search(ring, plain):
    assert list(plain_rules.games(ring)) == plain("roulette", ring)
