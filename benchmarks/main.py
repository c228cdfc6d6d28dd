"""Run the benchmark's parts, and print their tables as Markdown."""

import platform
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import compiled, cosets, foresight, pruning, rings, scale, snakes, speed, uneven
from benchmarks.measure import Bench, Line
from everyway.cluster.identity import IDENTITY
from everyway.core.compiled.instructions import HAS_AVX2, HAS_AVX512


def benchmark(
    parts: Annotated[list[str] | None, typer.Argument(help="Only these parts (docs/performance.md).")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only speed, and five generated snakes.")] = False,
) -> None:
    """Run everyway beside plain C searches, check that the answers agree, and print the ratios."""
    generated = partial(snakes.generated, how_many=5 if quick else 20)
    sections: dict[str, list[Callable[[Bench], Iterator[Line]]]] = {
        "speed": [
            speed.counting,
            speed.listing,
            speed.classifying,
            speed.checking,
            speed.king,
            speed.survey,
            speed.queens,
            speed.default_job,
        ],
        "compiled": [compiled.six, compiled.untuned, compiled.listing, compiled.checking],
        "uneven": [uneven.uneven, uneven.even],
        "snakes": [generated] if quick else [generated, snakes.node_cost, snakes.large, snakes.first],
        "rings": [rings.signs_against_c, rings.halves_and_signs, rings.fixed_games, rings.without_listing],
        "signs": [rings.largest_signs],
        "cosets": [cosets.ring_28, cosets.ring_24, cosets.ring_32],
        "scale": [scale.speed_up, scale.memory, scale.many_snakes, scale.many_prefixes],
        "nodes": [pruning.roulette, pruning.snake],
        "estimates": [foresight.ranges],
    }
    chosen = parts or (["speed", "snakes"] if quick else list(sections))
    if not set(chosen) <= set(sections):
        raise typer.BadParameter(f"the parts are {', '.join(sections)}")
    print(f"{platform.machine()}, AVX2 {HAS_AVX2}, AVX-512 {HAS_AVX512};", ", ".join(map(" ".join, IDENTITY.items())))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        speed.warm_up(bench)
        for name in chosen:
            print(f"\n## {name}\n\n| Work | Measured |\n|---|---|")
            for measurement in sections[name]:
                for work, measured in measurement(bench):
                    print(f"| {work} | {measured} |", flush=True)
                bench.tidy()
