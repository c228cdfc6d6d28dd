import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from everyway import InputError, Snake, solve
from everyway.puzzles.snake.catalogue import CATALOGUE, nearest
from everyway.puzzles.snake.reading.notation import NOTATIONS, read

AS_TYPED = json.loads((Path(__file__).parent / "as-typed.json").read_text())
KING, BLUE = CATALOGUE["king"].joints, CATALOGUE["cubra-blue"].joints


@pytest.mark.parametrize("case", [case for case in AS_TYPED if "joints" in case], ids=lambda case: case["form"])
def test_real_snakes_as_typed(case):
    snake = Snake.parse(case["typed"])
    assert (snake.joints, str(snake.box)) == (case["joints"], case["box"])
    assert len(solve(snake)) == case["solutions"]


def test_real_mistakes_are_explained():
    dropped, mistyped, ambiguous = (case for case in AS_TYPED if "exit" in case)
    with pytest.raises(InputError, match=r'(?s)63 cubes.*holds 64.*"king"'):
        read(dropped["typed"])
    with pytest.raises(InputError, match=r'(?s)cubes 44 to 48 lie in one line of 5.*"king", which turns at cube 47'):
        read(mistyped["typed"])
    with pytest.raises(InputError, match="2 snakes") as refusal:
        read(ambiguous["typed"])
    for joints, notation in zip(ambiguous["readings"], ("no-last", "no-first"), strict=True):
        assert joints in str(refusal.value).split()
        assert read(joints).joints == read(ambiguous["typed"], notation=notation).joints == joints


def written(joints, notation, marks, end):
    """An independent writer of each notation."""
    turns = [0, *(cube for cube, joint in enumerate(joints, 1) if joint == "T"), len(joints) + 1]
    steps = [b - a for a, b in pairwise(turns)]
    inner, end = [marks[joint == "T"] for joint in joints], marks[end] if end in (0, 1) else end
    return {
        "joints": inner,
        "cubes": [end, *inner, end],
        "no-last": [end, *inner],
        "no-first": [*inner, end],
        "shared": [step + 1 for step in steps],
        "steps": steps,
        "straights": [step - 1 for step in steps],
        "before": [steps[0] + 1, *steps[1:]],
        "after": [*steps[:-1], steps[-1] + 1],
    }[notation]


@pytest.mark.parametrize("notation", [name for name in list(NOTATIONS)[:11] if not name.endswith("-joint")])
@given(
    entry=st.sampled_from(list(CATALOGUE.values())),
    backwards=st.booleans(),
    marks=st.sampled_from(["ST", "sc", "FT", "01", "10", "12", "-.", "|+", ("straight", "Turn")]),
    end=st.sampled_from([0, 1, "E", "end"]),
    separator=st.sampled_from(["", " ", ",", ", ", ";", "\r\n", "\t", "', '", " / ", " - ", "\u00a0"]),
    around=st.sampled_from(["{}", "[{}]", "({},)\n", '"{}"', "\ufeff{}\r\n\r\n", "\u201c{}\u201d"]),
)
def test_every_kind_of_writing_is_read(notation, entry, backwards, marks, end, separator, around):
    joints = entry.joints[::-1] if backwards else entry.joints
    separator = " " if separator.strip() in tuple(marks) else separator
    text = around.format(separator.join(map(str, written(joints, notation, marks, end))))
    assert read(text, notation=notation).joints == joints
    assert read(text).joints in (joints, joints[::-1])


@pytest.mark.parametrize("text", ["king", " KING\n", "'King'", "snake-king", KING.lower(), " ".join(KING)])
def test_names_and_our_own_form(text):
    assert Snake.parse(text) == Snake(KING)


def test_our_own_form_is_never_reinterpreted():
    with pytest.raises(InputError, match="one line"):
        read(BLUE.translate(str.maketrans("ST", "TS")))
    assert read("?" + BLUE[1:]).joints == "?" + BLUE[1:]


def test_a_box_that_is_no_cube_must_be_given():
    with pytest.raises(InputError, match="--box"):
        read("TTTTTTTTTTTTTTTT")
    assert Snake.parse("12 2 12", box="2 X 12").box == (1, 2, 12)


def test_names_of_datasets():
    assert Snake(KING).name == "snake-king"
    assert Snake(KING[::-1]).name.startswith("snake-4x4x4-")
    assert Snake(KING, "2x4x8").name.startswith("snake-2x4x8-")
    assert Snake(KING[::-1]).known() == Snake(KING).known() != Snake(KING, "2x4x8").known()


def test_near_misses_are_placed():
    box = CATALOGUE["king"].box
    assert "runs straight through cube 4 and runs straight through cube 12" in nearest(
        [KING[:3] + "T" + KING[4:11] + "T" + KING[12:]], box
    )
    assert "from its other end" in nearest([KING[::-1][:-1] + "T"], box)
    assert nearest(["T" * 62], box) is None
    assert nearest([KING], box) is None


def test_a_mark_may_stand_for_the_joint_before_or_after_its_cube():
    marks = KING.replace("S", "0").replace("T", "1")
    assert (
        read(f"00{marks}", notation="after-joint").joints == read(f"{marks}00", notation="before-joint").joints == KING
    )
    with pytest.raises(InputError):
        read(f"01{marks}", notation="after-joint")
