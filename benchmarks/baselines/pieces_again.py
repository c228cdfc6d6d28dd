"""Counts some random pieces of a file again with roulette_piece.c, and fails if one comes out otherwise.

    python pieces_again.py ring-28-pieces.parquet ./piece HOW_MANY [SEED]

It needs only pandas and pyarrow. Without a seed, the pieces are chosen afresh.
"""

import subprocess
import sys

import pandas as pd

file, program, how_many, *seed = sys.argv[1:]
chosen = pd.read_parquet(file).sample(int(how_many), random_state=int(seed[0]) if seed else None)
for row in chosen.sort_index().itertuples():
    words = [str(number) for number in (4 * len(row.evens), row.first_sum, *row.evens, *row.odds)]
    cycles = int(subprocess.check_output([program, *words]))
    print(f"row {row.Index}: {' '.join(words)} gives {cycles}", flush=True)
    if cycles != row.cycles:
        sys.exit(f"error: the file has {row.cycles}.")
print(f"All {len(chosen)} agree with the file.")
