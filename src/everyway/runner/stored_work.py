"""Whether what a store holds may be gone on with as the answer to a request."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from everyway.core.errors import InputError, ResultError
from everyway.core.protocol.puzzle import Puzzle, needs_a_word
from everyway.core.text.words import counted, duration
from everyway.runner.builds import mixture, running_build
from everyway.runner.plan import describe
from everyway.runner.request import Request
from everyway.store.beginning import ELSEWHERE, Beginning, Orphaned, sealed_parts
from everyway.store.layout import Dataset
from everyway.store.manifest import Header, Manifest
from everyway.store.opened import Opened
from everyway.store.origin import build_of
from everyway.store.stored_puzzle import other_code

CHEAP_SECONDS = 10
"""A user's puzzle may have changed in ways that nothing shows, so less work than this is simply done again."""


class Obstacle(InputError):
    """Why a stored dataset can't be gone on with, though it could be computed afresh."""

    def __init__(self, why: str, remedy: str = "", is_damage: bool = False) -> None:
        super().__init__(why)
        self.remedy, self.is_damage = remedy, is_damage
        """What would keep the stored work, in words that can follow "to keep that"."""


class Work(NamedTuple):
    """What a dataset holds, and would lose by being computed afresh."""

    tasks: int = 0
    seconds: float | None = 0
    is_of_a_users_puzzle: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> "Work":
        try:
            beginning = Beginning.read(dataset)
        except Orphaned:
            return cls(len(sealed_parts(dataset)), None)
        if beginning.header is None:
            return cls()
        if not (receipts := beginning.manifest and beginning.manifest.receipts):
            parts = Opened(dataset, Manifest(beginning.header)).look_into().parts
            receipts = [part.receipt for part in parts.values()]
        return cls(len(receipts), sum(one.seconds for one in receipts), "puzzle" in beginning.header.versions)

    @property
    def is_cheap(self) -> bool:
        is_little = self.seconds is not None and self.seconds < CHEAP_SECONDS
        return not self.tasks or (self.is_of_a_users_puzzle and is_little)

    def __str__(self) -> str:
        took = "" if self.seconds is None else f" ({duration(self.seconds)} of one core)"
        return counted(self.tasks, "finished task") + took


def way_of(request: Request, stored: Header | None) -> Puzzle:
    """The request's puzzle in the stored way, if it allows that, and otherwise in the best."""
    ways = request.puzzle.ways(request.mode)
    return next((way for way in ways if stored and describe(way) == stored.puzzle), ways[0])


def accepted(request: Request, dataset: Dataset, manifest: Manifest) -> Opened:
    """The stored dataset, if nothing shows that it answers another request, and this build may add what it lacks."""
    header, split, puzzle = manifest.header, request.split, way_of(request, manifest.header)
    if other := other_ways(request, dataset, header, puzzle):
        raise Obstacle(f"{dataset} was made with another value of {other[0]!r}", _THE_SAME)
    if split.depth not in (None, header.depth):
        raise Obstacle(f"{dataset} was planned with --depth {header.depth}, not {split.depth}", _THE_SAME)
    if split.tasks is not None and max(1, min(split.tasks, header.prefixes)) != header.tasks:
        raise Obstacle(f"{dataset} was planned with --tasks {header.tasks}, not {split.tasks}", _THE_SAME)
    if why := other_code(puzzle, header):
        raise _by_other_code(dataset, why)
    opened = Opened(dataset, manifest, puzzle)
    if needs_a_word(puzzle):
        hold_to_its_tree(opened)
    if manifest.receipts is None and build_of(header.versions) != running_build(header):
        footers = Opened(dataset, manifest, puzzle).look_into()
        if why := mixture([footers], computing=len(footers.done) < header.tasks):
            raise Obstacle(why, "finish it with the build that began it")
    return opened


def hold_to_its_tree(opened: Opened) -> None:
    try:
        opened.search  # noqa: B018
    except ResultError as error:
        raise _by_other_code(opened.dataset, str(error)) from error


def other_ways(request: Request, dataset: Dataset, header: Header, puzzle: Puzzle) -> Sequence[str]:
    """The options by which the dataset answers the request in another way. One that doesn't answer it is refused."""
    asked, stored = describe(puzzle), header.puzzle
    ours, theirs = asked["options"], stored["options"]
    other = {name for name in {*ours, *theirs} if ours.get(name, ...) != theirs.get(name, ...)}
    if asked["kind"] != stored["kind"] or other - puzzle.way_options.keys():
        options = ", ".join(f"{name} {value}" for name, value in theirs.items() if value)
        raise _conflict(dataset, f"holds another puzzle ({stored['kind']}: {shorten(options, 300)})")
    if header.mode != request.mode:
        made = "without --count or --classes" if header.mode == "all" else f"with --{header.mode}"
        raise _conflict(dataset, f"was made {made}")
    return sorted(other)


_THE_SAME = "ask for the same"


def _by_other_code(dataset: Dataset, why: str) -> Obstacle:
    return Obstacle(f"{dataset} was made by other code: {why}", "use the code that began it")


def _conflict(dataset: Dataset, what: str) -> InputError:
    return InputError(f"{dataset} {what}. Ask for the same, or {ELSEWHERE}.")
