"""What a puzzle is to the runner, the store and the audit (docs/new-puzzle.md)."""

from __future__ import annotations

import dataclasses
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.own_code.packing import copies
from everyway.core.own_code.source import note_sources, outside_code, seen_code
from everyway.core.protocol.evidence import STANDINGS, Known
from everyway.core.protocol.hunt import Try
from everyway.core.protocol.presenter import Presenter, Shown
from everyway.core.protocol.search import Batch, Mode, Search, Tally
from everyway.core.protocol.tree import ROOT, Rows

_MAY_BE_FIELDS = ("name", "kind", "length", "whole_classes")
"""Members of the protocol that are plain values. A field with a default is one way to give them."""


class Puzzle(ABC):
    """A frozen dataclass whose fields, as JSON, say which puzzle it is.

    They are its options on the command line and in job files too, unless it has a classmethod `from_options`.
    """

    kinds: ClassVar[dict[str, type[Puzzle]]] = {}
    kind: ClassVar[str]
    """The word for this family in a manifest, a job file and the command."""
    table: ClassVar[str] = "solutions"
    """What the rows are, which also names their folder. Any other word declares that they are no solutions."""
    way_options: ClassVar[Mapping[str, str]] = {}
    """The options that only choose how the answer is found, each with what it is worth if two of its values agree."""
    presenter: ClassVar[Presenter] = Presenter()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _refuse_taken_names(cls)
        note_sources(cls)
        if "kind" in vars(cls):
            Puzzle.kinds[cls.kind] = cls

    @property
    def name(self) -> str:
        """The dataset's default name."""
        return "-".join(map(str, [self.kind, *self.options.values()]))

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that spell a solution, which are those that the digest covers."""

    @abstractmethod
    def search(self, mode: Mode, **settings: Any) -> Search:
        """The search for every solution, one of each class, or just the count."""

    @abstractmethod
    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows obey the rules. It judges the search, so it must share no code with it."""

    def ways(self, mode: Mode) -> Sequence[Puzzle]:
        """This puzzle with its `way_options` settled in each way that a run may choose, best first.

        A new dataset takes the first, and a stored one keeps the one that began it.
        """
        return [self]

    def first_batches(self, mode: Mode, limit: int) -> Iterator[Batch]:
        """The search's batches, for a caller who stops after `limit` rows. Override it if those can be had sooner."""
        return self.search(mode).batches(ROOT)

    def tries(self) -> Try | None:
        """A way for `--first` to share out its search among workers. Without one it takes `first_batches`."""
        return None

    def images(self, rows: Rows) -> Iterator[Rows]:
        """The rows under each symmetry, the identity included."""
        yield rows

    @property
    def _has_symmetries(self) -> bool:
        return type(self).images is not Puzzle.images

    @property
    def _exact_code(self) -> str | None:
        """A hash of all that decides the stored results, if that can be known."""
        return None

    @classmethod
    def _from_stored(cls, options: Mapping[str, Any], mode: Mode) -> Puzzle:
        return cls(**options)

    def _as_it_is_now(self) -> Self:
        """The puzzle for one run. If it freezes what it reads, it has now done so."""
        return self

    def known(self) -> dict[str, Known]:
        """Values from elsewhere of `solutions`, `classes` or any other figure."""
        return {}

    @property
    def whole_classes(self) -> bool:
        """Whether every image of a solution is in the result too."""
        return True

    @property
    def key(self) -> list[str]:
        """The columns in which no two rows may agree."""
        return self.columns

    @property
    def schema(self) -> pa.Schema:
        solution = [(column, pa.uint8()) for column in self.columns]
        return pa.schema([*solution, ("is_canonical", pa.bool_()), ("orbit_size", pa.uint8())])

    @property
    def subtotal_field(self) -> pa.Field:
        """The count that each task of `--count` stores in its row. If it isn't `solutions`, `figures` derives those."""
        return pa.field("solutions", pa.int64())

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make this puzzle again."""
        return dataclasses.asdict(self)  # type: ignore[call-overload, no-any-return]

    @property
    def labels(self) -> dict[str, Any]:
        """What a summary says of the puzzle, besides its counts."""
        return {}

    def export_forms(self) -> dict[str, Callable[[pd.DataFrame], pd.DataFrame]]:
        """The forms of `export --as`, the default first. Each turns a frame of the `columns` into other columns."""
        return {}

    @classmethod
    def extra_flags(cls) -> dict[str, Callable[..., Shown]]:
        """Flags of the puzzle's command that do something else than store a dataset, each with its function."""
        return {}

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        """What some stored rows add to the figures. A task's receipt and a recount both come from here."""
        if self.table != "solutions":
            return Tally()
        solutions = frame["orbit_size"].to_numpy().sum(dtype=np.int64) if mode == "classes" else len(frame)
        tally = Tally(solutions=int(solutions))
        if self.whole_classes:
            tally["classes"] = int(np.count_nonzero(frame["is_canonical"]))
        return tally

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        """The numbers to report, from the tally of a whole dataset."""
        return {key: value for key, value in tally.items() if isinstance(key, str)}

    def worked_out(self, figures: Mapping[str, int]) -> dict[str, list[str]]:
        """The figures that follow from others, each with those others."""
        return {}

    def common_to_all_ways(self, figures: Mapping[str, int]) -> list[str]:
        """The figures that come from the same code whatever the `way_options`, so that no way confirms another's."""
        return []

    def faults(self, figures: Mapping[str, int]) -> list[str]:
        """Why the figures of a whole dataset can't all be right."""
        return []


def _refuse_taken_names(family: type[Puzzle]) -> None:
    """Refuse a field that has the name of a member of the protocol. everyway would mistake the one for the other."""
    ours = [base for base in family.__mro__[1:] if base.__module__.startswith("everyway.core.")]
    for name, annotation in inspect.get_annotations(family).items():
        is_taken = any(name in vars(base) for base in ours) and "ClassVar" not in str(annotation)
        if is_taken and name != "steps" and not (name in _MAY_BE_FIELDS and name in vars(family)):
            raise InputError(
                f"{family.__name__} has a field {name!r}, but every puzzle has a member of that name, which everyway "
                "relies on. Give the field another name."
            )


def known_values(puzzle: Puzzle) -> dict[str, Known]:
    """What `known` gives, where a bare number counts as a value without a source."""
    given: Any = puzzle.known()
    known: dict[str, Known] = {}
    for figure, one in (given if isinstance(given, Mapping) else {} if given is None else {"solutions": given}).items():
        if isinstance(one, Integral):
            known[figure] = Known(int(one), "the puzzle's `known`, which names no source", "no source")
        elif isinstance(one, tuple) and len(one) in (2, 3) and Known(*one).standing in STANDINGS:
            known[figure] = Known(*one)
        elif one is not None:
            raise InputError(f"`known` gives {one!r} for {figure}; give a whole number, or Known(value, source).")
    return known


def copies_for_a_run(puzzles: Sequence[Puzzle]) -> list[Puzzle]:
    """The driver works on copies of the user's puzzles too, so that it has just the code that the workers get."""
    theirs = [puzzle._as_it_is_now() for puzzle in puzzles if outside_code(puzzle)]
    made = iter(copies(theirs) if theirs else [])
    return [next(made) if outside_code(puzzle) else puzzle for puzzle in puzzles]


def code_of(puzzle: Puzzle) -> dict[str, str]:
    """What a manifest says of a user's code: the hash of its exact `search`, or else what can be seen of its files."""
    if exact := puzzle._exact_code:
        return {"class": type(puzzle).__qualname__, "search": exact, "puzzle": exact}
    return seen_code(puzzle)


def needs_a_word(puzzle: Puzzle) -> bool:
    """Whether only its author can know that it still means what it did."""
    return bool(outside_code(puzzle)) and not puzzle._exact_code
