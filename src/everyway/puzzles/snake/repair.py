"""`--repair`: the snakes that fold, and are one slip of the hand away from the one that was typed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from everyway.core.protocol.presenter import Shown
from everyway.core.protocol.tree import ROOT
from everyway.core.text.words import counted, duration, say
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import identify
from everyway.puzzles.snake.reading.notation import misfit
from everyway.puzzles.snake.search.first import has_a_folding
from everyway.puzzles.snake.search.foldings import SnakeSearch
from everyway.puzzles.snake.search.order import HASTY_NODES, cheapest_order

Workers = Callable[[Sequence[Callable[[], bool]], float], list[bool]]
"""Makes these calls, which take about so many seconds in all, and gives their answers in order."""
_DOES = {"S": "runs straight", "T": "turns"}


def slips(joints: str, box: Box) -> Iterator[tuple[str, str]]:
    """Each snake of the box's length that one slip would turn into this one, with where to look on the toy."""
    surplus = len(joints) + 2 - box.cells
    for at in range(len(joints) + 1):
        before, pair, cube = joints[:at], joints[at : at + 2], at + 1
        if surplus == 0 and pair[:1] in _DOES:
            other = "S" if pair[0] == "T" else "T"
            yield before + other + joints[at + 1 :], f"cube {cube} {_DOES[other]}"
        if surplus == 0 and pair in ("ST", "TS"):
            both = f"cube {cube} {_DOES[pair[1]]} and cube {cube + 1} {_DOES[pair[0]]}"
            yield before + pair[::-1] + joints[at + 2 :], both
        if surplus == 1 and pair:
            yield before + joints[at + 1 :], f"your cube {cube} is one too many"
        for mark in _DOES if surplus == -1 else ():
            yield before + mark + joints[at:], f"a cube that {_DOES[mark]} is missing, and is cube {cube}"
    if abs(surplus) > 1:
        yield from _slipped_segments(joints, surplus)


def _slipped_segments(joints: str, surplus: int) -> Iterator[tuple[str, str]]:
    """A segment adds one cube fewer than it has, since it shares a corner."""
    segments, segment, cubes = joints.split("T"), "S" * (abs(surplus) - 1), abs(surplus) + 1
    for at in range(len(segments) + 1):
        cube = sum(len(one) + 1 for one in segments[:at])
        if surplus < 0:
            mended = [*segments[:at], segment, *segments[at:]]
            yield "T".join(mended), f"a segment of {cubes} cubes is missing, and begins at cube {cube}"
        elif segments[at : at + 1] == [segment]:
            mended = [*segments[:at], *segments[at + 1 :]]
            yield "T".join(mended), f"your segment of {cubes} cubes that begins at cube {cube} is one too many"


def repairs(joints: str, box: Box, workers: Workers) -> Shown:
    places: dict[str, str] = {}
    for snake, place in slips(joints, box):
        places.setdefault(snake, place)
    tried = [snake for snake in (joints, *places) if misfit(snake, box) is None]
    seconds = _seconds(tried[len(tried) // 2], box) * len(tried) if tried else 0
    if box.cells > 64:
        say(f"There are {len(tried)} snakes to try: an estimated {duration(seconds)} on one core, if none folds.")
    answers = workers([partial(has_a_folding, snake, box) for snake in tried], seconds)
    folding = [snake for snake, folds in zip(tried, answers, strict=True) if folds]
    found = sorted((snake for snake in folding if snake != joints), key=lambda snake: not identify(snake, box))

    lines = ["This snake folds as it is." if joints in folding else "This snake has no folding."]
    lines.append(f"Of the {counted(len(places), 'snake')} one slip away, {len(found) or 'none'} can be folded.")
    lines += ["Look for each at these cubes of the toy, whose first cube is cube 0:"] if found else []
    for snake in found:
        entry = identify(snake, box)
        lines.append(f"  {snake}  {places[snake]}" + (f"; this is {entry}" if entry else ""))
    fields = {"joints": joints, "box": str(box), "folds": joints in folding, "repairs": found}
    return Shown("", "\n".join(lines), fields={**fields, "slips": [places[snake] for snake in found]})


def _seconds(joints: str, box: Box) -> float:
    search = SnakeSearch(joints, box, "count", cheapest_order(joints, box, None, HASTY_NODES))
    return float(search.estimate(ROOT)[0].sum())
