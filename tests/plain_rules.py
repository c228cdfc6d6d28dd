"""Every solution, by trying each next step against the rules in plain Python. Both come in lexicographic order."""

from math import prod

from everyway.puzzles.roulette.rules import first_fault, is_solution
from everyway.puzzles.snake.rules import is_start


def games(ring, start=()):
    if is_solution(start, ring):
        yield start
    for hole in range(1, ring):
        if first_fault((*start, hole), ring) is None:
            yield from games(ring, (*start, hole))


def foldings(joints, sides, start=()):
    if len(start) == prod(sides):
        yield start
    for cell in range(prod(sides)):
        if cell not in start and is_start((*start[-2:], cell), joints[max(0, len(start) - 2) :], sides):
            yield from foldings(joints, sides, (*start, cell))
