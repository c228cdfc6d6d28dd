"""Write every piece of a count by cosets to one Parquet file, so that each can be checked alone (docs/reproducing.md).

    python jobs/ring_pieces.py 28 results/records/roulette-28-count results/records/ring-28-pieces.parquet

It takes as long as the count did. Its work is a dataset under --out, so run it again to resume it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import typer
from numpy.typing import NDArray

from everyway import Batch, InputError, Puzzle, ResultError, Roulette, Search, load, run
from everyway.cli.ending import plain_errors
from everyway.core.protocol.search import Mode, Output, Tally
from everyway.core.protocol.tree import Rows, walk
from everyway.puzzles.roulette.search.coset_pieces import Cells, Tile, shifts, tiles
from everyway.puzzles.roulette.search.cosets import Cosets, count_tile
from everyway.store.layout import Store
from everyway.store.opened import Opened

Piece = tuple[int, Cells, Cells]
"""Its first sum, its even moves and its odd moves."""


def pieces_of(tile: Tile) -> Iterator[tuple[Piece, int]]:
    """The pieces that a tile works out, in its own order, each with the size of its orbit."""
    for row, column in np.argwhere(tile.weights).tolist():
        odds = tile.odds[column]
        yield (tile.sums[0], tile.evens[row], odds), int(tile.weights[row, column]) // len(shifts(tile.k)[odds])


def tiles_under(search: Cosets, prefixes: Rows) -> list[Tile]:
    levels = (level for level, _ in walk(search, prefixes, search.height) if level)
    return [tiles(search.k)[number] for level in levels for number in level.boards[0].tolist()]


class EachPiece(Cosets):
    def output(self, leaves: float) -> Output:
        rows = sum(tile.size for tile in tiles(self.k))
        return Output(None, rows, 20 * rows)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for tile in tiles_under(self, prefixes):
            rows = []
            for ((first_sum, evens, odds), orbit), batch in zip(pieces_of(tile), count_tile(tile), strict=True):
                rows.append((first_sum, *evens, *odds, orbit, self.k * batch.counts["solutions"] // orbit))
                yield Batch({name: batch.counts[name] for name in ("nodes", "solutions")})
            yield Batch({}, list(np.array(rows, np.int64).T.copy()))


@dataclass(frozen=True)
class Pieces(Puzzle):
    ring: int
    kind = "roulette-pieces"
    table = "pieces"

    @property
    def key(self) -> list[str]:
        return ["first_sum", *(f"{parity}_{at}" for parity in ("even", "odd") for at in range(self.ring // 4))]

    @property
    def columns(self) -> list[str]:
        return [*self.key, "orbit", "cycles"]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(column, pa.int64()) for column in self.columns])

    def search(self, mode: Mode, **settings: Any) -> Search:
        return EachPiece(self.ring)

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        return ((frame["cycles"] >= 0) & (frame["orbit"] * frame["cycles"] % (self.ring // 4) == 0)).to_numpy()

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        return Tally(solutions=int((frame["orbit"] * frame["cycles"]).sum()) // (self.ring // 4), pieces=len(frame))


def hold_to_subtotals(found: dict[Piece, tuple[int, int]], subtotals: pd.DataFrame, ring: int) -> None:
    search = Cosets(ring)
    for task, prefixes, solutions in subtotals[["task", "prefixes", "solutions"]].itertuples(index=False):
        its_tiles = tiles_under(search, np.array(list(prefixes), np.uint8))
        cycles = sum(found[piece][0] * found[piece][1] for tile in its_tiles for piece, _ in pieces_of(tile))
        if cycles != search.k * solutions:
            raise ResultError(f"task {task} has {solutions:,} solutions, but its pieces come to {cycles:,}/{search.k}.")


def main(
    ring: int,
    count: Annotated[Path, typer.Argument(help="The ring's count by cosets. The pieces must give its subtotals.")],
    file: Annotated[Path, typer.Argument(help="The new Parquet file.")],
    out: Annotated[str, typer.Option(help="Where the work is kept.")] = "results/latest",
    workers: Annotated[int | None, typer.Option(help="So many workers.  [default: one a core]")] = None,
) -> None:
    """Write every piece of a count by cosets to one Parquet file."""
    with plain_errors():
        if (whole := Roulette(ring, method="cosets")).ring > 28:
            raise InputError("the rings go up to 28, since the sums of a larger one don't fit 64 bits.")
        if file.exists():
            raise InputError(f"{file} exists already, and is never replaced.")
        subtotals, k = load(count.parent, count.name), ring // 4
        if Opened(Store.at(count).only(None)).puzzle != whole:
            raise InputError(f"{count} is no count of ring {ring} by cosets.")
        rows = load(out, run(Pieces(ring), out, workers=workers, resume=True).name).to_numpy().tolist()
        found = {(row[0], tuple(row[1 : k + 1]), tuple(row[k + 1 : -2])): (row[-2], row[-1]) for row in sorted(rows)}
        hold_to_subtotals(found, subtotals, ring)
        moves = pa.list_(pa.int32())
        types = {"first_sum": pa.int32(), "evens": moves, "odds": moves, "orbit": pa.int64(), "cycles": pa.int64()}
        columns = list(zip(*((*piece, *values) for piece, values in found.items()), strict=True))
        pq.write_table(pa.table(columns, schema=pa.schema(types)), file, compression="zstd", write_page_checksum=True)
        print(f"Wrote {len(found):,} pieces to {file}. They give each of the {len(subtotals):,} subtotals of {count}.")


if __name__ == "__main__":
    typer.run(main)
