#!/usr/bin/env python3
"""Print a stored survey's totals, histograms and extreme snakes as JSON, after solving a random sample alone.

python jobs/survey_summary.py results/latest survey-3x3x4 > summary.json
"""

import json

import pandas as pd
import typer

from everyway import ResultError, Snake, load, solve
from everyway.audit.recount import recount
from everyway.cli.ending import plain_errors
from everyway.cluster.reaching import Cluster
from everyway.puzzles.snake.showing.presenter import histogram
from everyway.store.layout import Store
from everyway.store.peers import Peers


def confirm(snakes: pd.DataFrame, box: str) -> None:
    for joints, classes, fewer in snakes[["joints", "classes", "up_to_reversal"]].itertuples(index=False):
        alone = solve(Snake(joints, box), classes=True)
        if (len(alone), alone.snake.class_of("up_to_reversal").nunique()) != (classes, fewer):
            raise ResultError(f"{joints} has {len(alone)} classes alone, and {classes} in the survey.")


def summarise(directory: str, name: str, sample: int = 1000, seed: int = 0) -> None:
    snakes = load(directory, name).sort_values("joints")
    with Cluster() as cluster:
        finding = recount((store := Store.at(directory)).dataset(name), cluster, Peers(store))
    if not finding.summary.ok:
        raise ResultError("; ".join(finding.summary.problems))
    unique = snakes[snakes.up_to_reversal == 1]
    extremes = {
        "most_foldings": snakes.nlargest(5, "up_to_reversal"),
        "most_foldings_of_a_palindrome": snakes[snakes.palindrome].nlargest(1, "up_to_reversal"),
        "most_straights": snakes.nlargest(5, "straights"),
        "fewest_straights": snakes.nsmallest(5, "straights"),
        "fewest_straights_with_one_folding": unique.nsmallest(5, "straights"),
    }
    chosen = snakes.sample(min(sample, len(snakes)), random_state=seed)
    confirm(pd.concat([chosen, *extremes.values()]), snakes.attrs["box"])
    fields = finding.summary.as_dict()
    kept = ("name", "puzzle", *finding.summary.labels, *finding.summary.figures, "rows")
    kept += ("digest", "nodes", "seconds", "depth", "tasks", "known", "standings")
    totals = {key: value for key, value in fields.items() if key in kept and not key.startswith("straights_")}
    summary = {
        "question": finding.puzzle and finding.puzzle.presenter.question(finding.puzzle),
        **totals,
        "solved_alone": {
            "random_snakes": len(chosen),
            "seed": seed,
            "extreme_snakes": sum(map(len, extremes.values())),
        },
        "extremes": {kind: rows.to_dict("records") for kind, rows in extremes.items()},
        "snakes_by_straights": histogram(finding.tally, "straights"),
        "snakes_by_foldings": histogram(finding.tally, "up_to_reversal"),
    }
    print(json.dumps(summary, indent=1))


if __name__ == "__main__":
    with plain_errors():
        typer.run(summarise)
