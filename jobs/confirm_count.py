#!/usr/bin/env python3
"""Hold the stored count of a large ring against three checks, and print them as JSON (docs/reproducing.md).

python jobs/confirm_count.py results/records roulette-26-count
"""

import json
import sys
from statistics import mean, stdev

import numpy as np
import typer

from everyway import InputError, ResultError, Roulette, Search
from everyway.audit.verify import verify
from everyway.core.protocol.tree import Rows
from everyway.runner.cluster import Cluster
from everyway.runner.plan import split
from everyway.store.layout import Store
from everyway.store.manifest import Plan
from everyway.store.stored_puzzle import puzzle_of, search_of

MOST_ERRORS = 4
"""An estimate that is more standard errors than this from the count disagrees with it."""


def estimate(ring: int, players: int, chance: np.random.Generator) -> float:
    """Play every legal move of some games at once, and go on with a random few of the results.

    It is unbiased, and knows only the rules: no halves, no symmetry, none of everyway's code.
    """
    holes, stops, angle, weight = np.ones(1, np.int64), np.ones(1, np.int64), np.zeros(1, np.int64), 1.0
    moves = np.arange(1, ring)
    for left in reversed(range(ring - 1)):
        after = (angle[:, None] + moves) % ring
        legal = (holes[:, None] >> moves & 1 == 0) & (stops[:, None] >> after & 1 == 0)
        # The holes add up to half a turn, so a game can stop there only with its last move.
        game, move = np.nonzero(legal & (after != ring // 2) if left else legal)
        if len(game) > players:
            kept = chance.choice(len(game), players, replace=False)
            game, move, weight = game[kept], move[kept], weight * len(game) / players
        angle = after[game, move]
        holes, stops = holes[game] | 1 << moves[move], stops[game] | 1 << angle
    return weight * len(angle)


def games(search: Search, prefix: Rows) -> int:
    return sum(batch.counts.get("solutions", 0) for batch in search.batches(prefix[None]))


def confirm(
    directory: str, name: str, estimates: int = 100, players: int = 200_000, sets: int = 100, seed: int = 0
) -> None:
    dataset, chance = Store.at(directory).dataset(name), np.random.default_rng(seed)
    with Cluster() as cluster:
        summary, _ = verify(dataset, cluster)  # This fails unless Burnside's sum divides, for every subgroup.
    if not summary.ok or summary.solutions is None:
        raise ResultError("; ".join(summary.problems))
    plan = Plan.read(dataset)
    puzzle = puzzle_of(plan.header)
    search = search_of(puzzle, plan.header)
    second = search.second_opinion()
    if not isinstance(puzzle, Roulette) or second is None or summary.classes is None:
        raise InputError(f"{name} is not the count of a whole ring, with its classes.")
    if min(estimates - 9, players, sets) < 1:
        raise InputError("give 10 estimates or more, and at least one player and one set.")

    guesses = [estimate(puzzle.ring, players, chance) for _ in range(estimates)]
    guess, error = mean(guesses), stdev(guesses) / estimates**0.5
    if abs(guess - summary.solutions) > MOST_ERRORS * error:
        raise ResultError(f"the count is {summary.solutions}, but sampling gives {guess:.6g} ± {error:.2g}.")

    leaves, agreed = split(search, search.height), []
    for prefix in chance.choice(leaves, min(sets, len(leaves)), replace=False):
        if (fast := games(search, prefix)) != (plain := games(second, prefix)):
            raise ResultError(f"the angles {prefix.tolist()} have {fast} games, and {plain} by the second method.")
        agreed.append({"angles": " ".join(map(str, prefix)), "games": fast})
    found = {"name": name, "solutions": summary.solutions, "classes": summary.classes, "seed": seed}
    sampled = {"estimates": estimates, "players": players, "mean": round(guess), "standard_error": round(error)}
    print(json.dumps({**found, "sampling": sampled, "sets": len(leaves), "sets_by_both_methods": agreed}, indent=1))


if __name__ == "__main__":
    try:
        typer.run(confirm)
    except (InputError, ResultError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
