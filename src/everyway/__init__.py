"""Every solution of a puzzle, through Dask into Parquet. The names in `__all__` are the public interface."""

from everyway.api import run, solve
from everyway.errors import InputError, ResultError
from everyway.frames import datasets, load
from everyway.roulette.accessor import Games
from everyway.roulette.puzzle import Roulette
from everyway.runner.job import Summary
from everyway.search import Batch, Known, Puzzle, Search
from everyway.snake.accessor import Foldings
from everyway.snake.puzzle import Snake
from everyway.snake.survey import Survey
from everyway.tree import Step

__all__ = [
    "Batch",
    "Foldings",
    "Games",
    "InputError",
    "Known",
    "Puzzle",
    "ResultError",
    "Roulette",
    "Search",
    "Snake",
    "Step",
    "Summary",
    "Survey",
    "datasets",
    "load",
    "run",
    "solve",
]
