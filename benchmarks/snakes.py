"""Generated and large snakes, on one core, in CPU time. Tables and the choice of an order are always paid for."""

import json
import random
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.measure import Bench, Line, agree, cpu, repeats_for
from everyway import Snake, solve
from everyway.core.protocol.hunt import Catch, Try, hunt
from everyway.core.protocol.tree import ROOT, walk
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.rules import is_folding, joints_of, steps
from everyway.puzzles.snake.search.order import cheapest_order
from everyway.puzzles.snake.search.segments import segments_of

KING = Snake.parse("king")
LARGE = json.loads(Path(__file__).with_name("large-snakes.json").read_text())
MOST_C_NODES = 2e9
"""A longer search in C is not run, but scaled from the one before by its nodes."""
FIRST_SECONDS = 60


def forget() -> None:
    segments_of.cache_clear()
    cheapest_order.cache_clear()


def _count(snake: Snake) -> int:
    forget()
    return sum(batch.counts["solutions"] for batch in snake.search("count").batches(ROOT))


def generated_snakes(how_many: int) -> Iterator[Snake]:
    """The joints of random paths through 4x4x4, with 20, 19, … 10 straight ones in turn."""
    box, chance = Box(4, 4, 4), random.Random(0)
    beside = [[other for other in range(64) if sum(map(abs, steps([cell, other], box)[0])) == 1] for cell in range(64)]
    path: list[int] = solve(KING).iloc[0, :64].tolist()
    for number in range(how_many):
        shuffled = 0
        while (shuffled := shuffled + 1) < 2000 or joints_of(path, box).count("S") != 20 - number % 11:
            path = path[::-1] if chance.random() < 0.5 else path
            at = path.index(chance.choice(beside[path[0]]))
            path[:at] = path[at - 1 :: -1]  # Join the end to a neighbour, and turn the loop round.
        yield Snake(joints_of(path, box), box)


def generated(bench: Bench, how_many: int) -> Iterator[Line]:
    ratios = []
    for snake in generated_snakes(how_many):
        pruned = bench.baseline("snake_pruned", *snake.box, snake.joints)
        found, seconds = cpu(partial(_count, snake), repeats_for(pruned.seconds))
        agree(snake.joints, found, pruned.solutions)
        ratios.append(pruned.seconds / seconds)
    measured = f"median {median(ratios):.1f} times `snake_pruned`, worst {min(ratios):.1f}"
    yield Line(f"{how_many} generated 4x4x4 snakes", measured)


def node_cost(bench: Bench) -> Iterator[Line]:
    """The two boxes take turns, each with the start of several searches."""

    def walk_on(snake: Snake) -> int:
        search, nodes = snake.search("count"), 0
        for _, visited in walk(search, ROOT, search.height):
            if (nodes := nodes + visited) > 3e7:
                break
        return nodes

    small = list(generated_snakes(11))[-3:]
    large = [Snake(entry["joints"]) for entry in LARGE["speed"][1:]]
    totals = {64: [0.0, 0], 125: [0.0, 0]}
    for pair in zip(small, large, strict=True):
        for snake in pair:
            snake.search("count")
            nodes, seconds = cpu(partial(walk_on, snake), 2)
            totals[snake.box.cells][0] += seconds
            totals[snake.box.cells][1] += nodes
    narrow, wide = (1e9 * seconds / nodes for seconds, nodes in totals.values())
    measured = f"{wide / narrow:.2f} times one in 4x4x4 ({wide:.0f} ns, {narrow:.0f} ns)"
    yield Line("A node in 5x5x5", measured)


def large(bench: Bench) -> Iterator[Line]:
    ratios, rate = [], 0.0
    for number, entry in enumerate(LARGE["speed"], 1):
        snake, in_c = Snake(entry["joints"], entry["box"]), entry["pruned_c"]
        found, seconds = cpu(partial(_count, snake))
        agree(snake.joints, found, entry["classes"] * len(snake.box.symmetries()))
        if is_run := in_c["nodes"] <= MOST_C_NODES:
            joints = snake.joints[::-1] if in_c["from"] == "last cube" else snake.joints
            pruned = bench.baseline("snake_pruned_wide", *snake.box, joints)
            agree(snake.joints, found, pruned.solutions)
            rate = in_c["nodes"] / pruned.seconds
        theirs = in_c["nodes"] / rate
        ratios.append(theirs / seconds)
        how = "" if is_run else ", scaled"
        measured = f"{ratios[-1]:.1f} times `snake_pruned` ({seconds:.1f} s, {theirs:.0f} s{how})"
        yield Line(f"All foldings of large snake {number}, in {snake.box}", measured)
    yield Line("… their geometric mean", f"{geometric_mean(ratios):.1f} times")


def first(bench: Bench) -> Iterator[Line]:
    def in_time(attempt: Try, deadline: float, region: int) -> Catch:
        if time.process_time() > deadline:
            raise TimeoutError
        return attempt(region)

    times = []
    for entry in LARGE["first"]:
        snake, began = Snake(entry["joints"]), time.process_time()
        try:
            row = hunt(partial(in_time, snake.tries(), began + FIRST_SECONDS))
        except TimeoutError:
            continue
        times.append(time.process_time() - began)
        agree(snake.joints, row is not None and is_folding(row, snake.joints, snake.box), True)
    found = sorted(seconds for seconds in times if seconds <= FIRST_SECONDS)
    measured = f"{len(found)} within a minute: {', '.join(f'{seconds:.0f}' for seconds in found)} s"
    yield Line(f"One folding of each of {len(LARGE['first'])} snakes of 5x5x5", measured)
