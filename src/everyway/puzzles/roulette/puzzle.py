"""Robinson Roulette as the runner and the report see it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from itertools import islice
from numbers import Integral
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.classes import SAMPLED
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.options import Option
from everyway.core.protocol.presenter import Presenter
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Mode, Search, Tally
from everyway.core.protocol.tree import ROOT, Rows
from everyway.core.text.words import say
from everyway.puzzles.roulette import known, rules, symmetry
from everyway.puzzles.roulette.accessor import Games
from everyway.puzzles.roulette.pattern import Pattern
from everyway.puzzles.roulette.reading.notation import check_ring
from everyway.puzzles.roulette.reading.start import read_start
from everyway.puzzles.roulette.search import burnside
from everyway.puzzles.roulette.search.cosets import Cosets
from everyway.puzzles.roulette.search.counting import Counting
from everyway.puzzles.roulette.search.fixed import FixedSearch
from everyway.puzzles.roulette.search.listing import Listing
from everyway.puzzles.roulette.search.method import Method
from everyway.puzzles.roulette.search.moves import StartSearch
from everyway.puzzles.roulette.search.sampling import MOST_ROWS, Sampling
from everyway.puzzles.roulette.search.signs import Signs
from everyway.puzzles.roulette.showing.presenter import Letters, RoulettePresenter

METHODS: dict[str, type[Method]] = {"cosets": Cosets, "halves": Counting, "signs": Signs}
"""The ways to count, in the order in which a run would choose them."""
UNNAMED = "halves"
"""The method of a stored count whose options name none."""
_START = Option("Only games that begin so, such as 1,2,4 or '0 1 ? ? 9'; moves, pitches or notes.", "PATTERN")


@dataclass(frozen=True)
class Roulette(Puzzle):
    """The games on a ring: all, those that fit `start`, or those that the symmetry `fixed_by` keeps.

    `start` is some moves, with None for any one; or text, as for `--start`. `sample` keeps so many, chosen by `seed`.
    `cut` is the move at which a count cuts each game in two. Any gives the same count; the middle is fastest.
    `method` is how a count is made: by `cosets`, `halves` or `signs`. Without it, a run takes the first that it can.
    """

    ring: int = 12
    start: Sequence[int | None] | str = ()
    cut: int | None = None
    _: KW_ONLY
    fixed_by: str | None = None
    sample: int | None = None
    seed: int | None = None
    method: str | None = None

    kind: ClassVar[str] = "roulette"
    way_options: ClassVar[Mapping[str, str]] = {"cut": "earlier run", "method": "second method"}
    presenter: ClassVar[Presenter] = RoulettePresenter()

    @classmethod
    def from_options(
        cls,
        ring: Annotated[int, Option("Positions on the ring, from 2 to 32.")] = 12,
        start: Annotated[str | None, _START] = None,
        letters: Letters = None,
        cut: Annotated[int | None, Option("Count by cutting each game at this move.  [default: the middle]")] = None,
        fixed_by: Annotated[
            str | None, Option("Only the games that a symmetry fixes, such as R or IQ.", "NAME")
        ] = None,
        sample: Annotated[int | None, Option("Store so many solutions, chosen uniformly at random.", "N")] = None,
        seed: Annotated[int | None, Option("For --sample.  [default: 0]", "S")] = None,
        method: Annotated[
            str | None, Option("How --count counts.  [default: cosets if it can, else halves]", "|".join(METHODS))
        ] = None,
    ) -> "Roulette":
        """Every solution of Robinson Roulette, or all-interval row."""
        pattern = Pattern() if start in (None, "[]") else read_start(str(start), check_ring(ring), letters, strict=True)
        if start and re.findall(r"\w+|[-?]", start) != str(pattern).split():
            say(f"Read as the {'pitches' if pattern.pitches else 'moves'} {pattern}.")
        entries = str(pattern) if pattern.pitches else pattern.moves
        return cls(ring, entries, cut, fixed_by=fixed_by, sample=sample, seed=seed, method=method)

    def __post_init__(self) -> None:
        settle = partial(object.__setattr__, self)
        settle("ring", check_ring(self.ring))
        settle("start", str(self.pattern) if self.pattern.has_gaps else self.pattern.moves)
        if self.fixed_by is not None:
            settle("fixed_by", symmetry.spell(symmetry.named(self.fixed_by, self.ring), self.ring))
        if self.method is not None:
            settle("method", self._checked_method())
        if len(given := self._narrowed_by) > 1 and given != ["--start", "--sample"]:
            raise InputError(f"{given[0]} doesn't go with {given[-1]}; leave one out.")
        if self.cut is not None and not 1 <= self.cut < self.ring:
            raise InputError(f"--cut must be a move from 1 to {self.ring - 1}, not {self.cut}.")
        if self.cut == self.ring // 2:  # That is the plain count by halves.
            settle("cut", None)
            settle("method", UNNAMED)
        if self.fixed_by or self.pattern.has_gaps:  # These are played move by move, which is no method.
            settle("method", None)
        if self.sample is None and self.seed is not None:
            raise InputError("--seed chooses a sample; add --sample N, or leave it out.")
        if self.sample is not None:
            settle("sample", _whole("sample", self.sample, 1, MOST_ROWS))
            settle("seed", _whole("seed", self.seed or 0, 0, 2**63 - 1))

    @cached_property
    def pattern(self) -> Pattern:
        if isinstance(self.start, str):
            return read_start(self.start, self.ring) if self.start else Pattern()
        moves = Pattern(tuple(None if hole is None else int(hole) for hole in self.start)).checked(self.ring)
        return read_start(str(moves), self.ring) if moves.has_gaps else moves

    @property
    def _narrowed_by(self) -> list[str]:
        """The options given that only the method of halves can follow."""
        names = [name for name in ("start", "sample", "fixed_by", "cut") if getattr(self, name) not in (None, ())]
        return [f"--{name.replace('_', '-')}" for name in names]

    @property
    def _methods(self) -> list[str]:
        """Those that can count this ring."""
        return [name for name, method in METHODS.items() if not method.refusal(self.ring)]

    @property
    def _method(self) -> type[Method]:
        """What speaks for the figures. A dataset that no method has counted has the usual ones."""
        return METHODS[self.method] if self.method else Method

    def _checked_method(self) -> str:
        if (name := str(self.method).strip().lower()) not in METHODS:
            raise InputError(f"--method is cosets, halves or signs, not {self.method!r}.")
        if not METHODS[name].can_be_narrowed and (given := self._narrowed_by):
            raise InputError(
                f"--method {name} counts only whole rings, so it doesn't go with {given[0]}; leave one out."
            )
        if why := METHODS[name].refusal(self.ring):
            raise InputError(
                f"--method {name} {why}, and this is ring {self.ring}. Count it by {' or '.join(self._methods)}."
            )
        return name

    def ways(self, mode: Mode) -> list["Roulette"]:
        """Here the method of a request is settled."""
        if self.method or mode != "count":
            return [self]
        return [
            replace(self, method=name)
            for name in self._methods
            if METHODS[name].can_be_narrowed or not self._narrowed_by
        ]

    @classmethod
    def _from_stored(cls, options: Mapping[str, Any], mode: Mode) -> "Roulette":
        """And here that of a dataset."""
        puzzle = cls(**options)
        return replace(puzzle, method=UNNAMED) if mode == "count" and not puzzle.method else puzzle

    @property
    def subtotal_field(self) -> pa.Field:
        return self._method.subtotal(self.ring)

    @property
    def options(self) -> dict[str, Any]:
        """The newer options are left out where they are unused, so that stored datasets are still the same puzzle."""
        unused = [name for name in ("fixed_by", "sample", "seed", "method") if getattr(self, name) in (None, UNNAMED)]
        return {name: value for name, value in super().options.items() if name not in unused}

    @property
    def name(self) -> str:
        start = str(self.pattern).replace("?", "x").replace(" ", "-") or None
        suffixes = {
            "start": start,
            "cut": self.cut,
            "fixed-by": self.fixed_by,
            "sample": self.sample,
            "seed": self.seed,
        }
        words = [f"{word}-{value}" for word, value in suffixes.items() if value is not None]
        return "-".join([f"roulette-{self.ring}", *filter(None, [self.method]), *words])

    @property
    def columns(self) -> list[str]:
        return [f"move_{number}" for number in range(1, self.ring)]

    @property
    def labels(self) -> dict[str, Any]:
        return {"sample": self.sample, "seed": self.seed} if self.sample else {}

    @property
    def whole_classes(self) -> bool:
        return not (self.start or self.sample)

    def search(self, mode: Mode, **settings: Any) -> Search:
        ring, pattern, revision = self.ring, self.pattern, settings.get("revision", 2)
        if self.sample and mode != "all":
            raise InputError("a sample is rows chosen among all solutions; leave out --count and --classes.")
        if self.start and mode == "classes":
            raise InputError("the games with one start don't form whole classes; leave out --classes or --start.")
        if (self.cut or self.method) and mode != "count":
            raise InputError("--method and --cut only choose how games are counted; add --count, or leave them out.")
        if self.sample:
            counter = Roulette(ring, self.start, method=UNNAMED).search("count")
            return Sampling(
                StartSearch(ring, pattern, mode), counter, self.sample, self.seed or 0, settings.get("opening")
            )
        if self.fixed_by:
            return FixedSearch(ring, symmetry.named(self.fixed_by, ring), mode)
        if not self.start:
            return self.ways(mode)[0]._method.of(ring, self.cut, settings) if mode == "count" else Listing(ring, mode)
        if mode == "count" and revision > 1 and not pattern.has_gaps and (left := ring - 1 - len(pattern.moves)):
            return Counting(ring, (left + 1) // 2, pattern.opening)
        return StartSearch(ring, pattern, mode)

    def first_batches(self, mode: Mode, limit: int) -> Iterator[Batch]:
        """Move by move, since a join has nothing to show before both halves are listed."""
        if not isinstance(search := self.search(mode), Listing):
            yield from search.batches(ROOT)
            return
        for batch in StartSearch(self.ring, Pattern(), mode).batches(ROOT):
            yield Batch({}, [column[batch.columns[-2] | (mode == "all")] for column in batch.columns])

    def known(self) -> dict[str, Known]:
        if self.fixed_by:
            return known.fixed_by(self.ring, self.fixed_by)
        return known.of_ring(self.ring, self.method) if self.whole_classes else {}

    def export_forms(self) -> dict[str, Callable[[pd.DataFrame], pd.DataFrame]]:
        def cents(games: pd.DataFrame) -> pd.DataFrame:
            pitches = Games(games).pitches().rename(columns=lambda name: name.replace("pitch", "cents"))
            return (pitches.astype(np.float64) * 1200 / self.ring).round(3)

        return {
            "moves": lambda games: games,
            "pitches": lambda games: Games(games).pitches(),
            "cents": cents,
            **({"notes": lambda games: Games(games).notes()} if self.ring == 12 else {}),
        }

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        return Tally({SAMPLED: len(frame)}) if self.sample else super().count_rows(frame, mode)

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        return self._method.figures(self.ring, super().figures(tally))

    def worked_out(self, figures: Mapping[str, int]) -> dict[str, list[str]]:
        return burnside.ingredients(self.ring, figures)

    def common_to_all_ways(self, figures: Mapping[str, int]) -> list[str]:
        fixed = [figure for figure in figures if figure.startswith("fixed_by_")]
        return [*fixed, *self.worked_out(figures)]

    def faults(self, figures: Mapping[str, int]) -> list[str]:
        if self.sample and figures[SAMPLED] != self.sample:
            return [f"it has {figures[SAMPLED]:,} rows, not {self.sample:,}"]
        return self._method.faults(self.ring, figures)

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        rows = frame[self.columns].to_numpy()
        holes, stops = rules.holes_and_stops(rows, self.ring)
        legal = holes & stops & self.pattern.fits(rows, self.ring)
        if self.fixed_by:
            at = symmetry.group(self.ring).index(symmetry.named(self.fixed_by, self.ring))
            legal &= (next(islice(self.images(rows), at, None)) == rows).all(axis=1)
        return legal

    def images(self, rows: Rows) -> Iterator[Rows]:
        half = (rows == self.ring // 2).argmax(axis=1)[:, None]
        cycle = np.pad(rows, ((0, 0), (0, 1)), constant_values=self.ring // 2)
        swapped = np.take_along_axis(cycle, (half + np.arange(1, self.ring)) % self.ring, axis=1)
        for form in (rows, rows[:, ::-1], swapped, swapped[:, ::-1]):
            wide = form.T.astype(np.uint16, order="C")
            for unit in rules.units(self.ring):
                product = wide * unit
                yield (product - product // self.ring * self.ring).astype(np.uint8).T


def _whole(option: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"--{option} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
