"""Every solution of a puzzle, through Dask into Parquet. The names in `__all__` are the public interface."""

from everyway.api.frames import datasets, load
from everyway.api.solving import run, solve
from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.compiled import CompiledPuzzle
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.hunt import Catch
from everyway.core.protocol.options import Option
from everyway.core.protocol.page import Page
from everyway.core.protocol.plain import PlainPuzzle
from everyway.core.protocol.presenter import Exhibit, Presenter, Shown
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Search
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import Step
from everyway.puzzles.roulette.accessor import Games
from everyway.puzzles.roulette.puzzle import Roulette
from everyway.puzzles.snake.accessor import Foldings
from everyway.puzzles.snake.puzzle import Snake
from everyway.puzzles.snake.survey import Survey
from everyway.runner.estimate import Estimate

__all__ = [
    "Batch",
    "Catch",
    "CompiledPuzzle",
    "Estimate",
    "Exhibit",
    "Foldings",
    "Games",
    "InputError",
    "Known",
    "Option",
    "Page",
    "PlainPuzzle",
    "Presenter",
    "Puzzle",
    "ResultError",
    "Roulette",
    "Search",
    "Shown",
    "Snake",
    "Step",
    "Summary",
    "Survey",
    "datasets",
    "load",
    "run",
    "solve",
]
