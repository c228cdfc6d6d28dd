"""Searches that are written in plain Python and compiled, against the same searches in C."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean

import pyarrow.parquet as pq

from benchmarks import more_searches as more
from benchmarks import searches
from benchmarks.measure import Bench, Line, agree, cpu
from everyway import CompiledPuzzle
from everyway.core.protocol.tree import ROOT
from everyway.runner.request import Request, Wanted


@dataclass(frozen=True)
class LangfordAlone(searches.Langford):
    def symmetries(self) -> list[object]:
        return []


SIX = [searches.Queens(14), searches.Costas(13), LangfordAlone(12), searches.Walks(19), searches.Partitions(15)]
SIX.append(searches.Pentominoes(6))
UNTUNED = [more.Latin(4), more.Knight(6), more.Golomb(66)]


def _against_c(bench: Bench, program: str, puzzles: list[CompiledPuzzle]) -> Iterator[Line]:
    """Whole tasks, with their checks and their files. The two sides take turns, and each gets its best of three."""
    ratios, compiling = [], []
    for puzzle in puzzles:
        search, ours, theirs = puzzle.search("count"), [], []
        compiling.append(cpu(partial(search.advance, 0, search.root()))[1])
        for _ in range(3):
            totals, _ = bench.stored(Request(puzzle, Wanted(count=True)))
            words = [bench.folder / program, puzzle.kind, *map(str, puzzle.options.values())]
            solutions, seconds = subprocess.check_output(words).split()
            agree(puzzle.name, totals.counts["solutions"], int(solutions))
            ours.append(totals.seconds)
            theirs.append(float(seconds))
        ratios.append(min(ours) / min(theirs))
        yield Line(
            f"Count {puzzle.name}", f"{ratios[-1]:.2f} times as long as C ({min(ours):.2f} s, {min(theirs):.2f} s)"
        )
    yield Line("… their geometric mean", f"{geometric_mean(ratios):.2f}")
    yield Line("… compiling", f"{min(compiling):.1f} to {max(compiling):.1f} s")


def six(bench: Bench) -> Iterator[Line]:
    yield from _against_c(bench, "searches", SIX)


def untuned(bench: Bench) -> Iterator[Line]:
    yield from _against_c(bench, "more_searches", UNTUNED)


def listing(bench: Bench) -> Iterator[Line]:
    (totals, parts), seconds = cpu(partial(bench.stored, Request(searches.Partitions(12))), 4)
    agree("the partitions of 12", totals.rows, 4_213_597)
    file = bench.fresh() / "alone.parquet"
    alone = sum(cpu(partial(pq.write_table, pq.read_table(part), file, compression="zstd"), 3)[1] for part in parts)
    yield Line(
        "List the partitions of 12", f"{seconds / alone:.2f} times pyarrow alone ({seconds:.2f} s, {alone:.2f} s)"
    )


def checking(bench: Bench) -> Iterator[Line]:
    """The same tasks, with a `check` that does nothing."""
    for puzzle, wanted in ((searches.Partitions(15), Wanted(count=True)), (searches.Partitions(12), Wanted())):
        careless = type("Careless", (type(puzzle),), {"check": lambda *_: True})(puzzle.size)
        next(puzzle.search("count").batches(ROOT))
        full, less = (
            min(bench.stored(Request(one, wanted))[0].seconds for _ in range(5)) for one in (puzzle, careless)
        )
        yield Line(
            f"`check`, in {'counting' if wanted.count else 'listing'} {puzzle.name}",
            f"{1 - less / full:.0%} of the time",
        )
