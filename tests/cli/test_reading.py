"""Whatever is typed comes back as itself, or is refused."""

import json
import random
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from toys import random_path

from everyway import InputError, Roulette, Snake, solve
from everyway.cli.showing import hints, read_solution
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import CATALOGUE
from everyway.puzzles.snake.showing.instructions import describe, instructions, layers

CASES = json.loads(Path(__file__).with_name("as-typed.json").read_text(encoding="utf-8"))
UNSURE = json.loads(Path(__file__).with_name("unsure-inputs.json").read_text(encoding="utf-8"))
GREEN, ROW = CATALOGUE["cubra-green"].joints, "0 1 4 2 9 5 11 3 8 10 7 6"
CELLS = [0, 1, 2, 5, 8, 7, 6, 15, 16, 17, 14, 11, 10, 9, 18, 19, 22, 13, 4, 3, 12, 21, 24, 25, 26, 23, 20]
AROUND = ["{}", "{}\r\n", "\ufeff{}", "snake2 = [{}]  # 27 cubes", "val s: List[Int] = List({}); // mine", "{{{}}};"]


def read(text):
    return read_solution(text, {one.name: one.default for one in hints()})[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["form"])
def test_inputs_from_solvers_manuals_and_columns(case, command):
    if case["command"] == "snake":
        assert Snake.parse(case["typed"]).joints == case["joints"]
        return
    result = command("check", case["typed"], "--json")
    assert result.status == case.get("exit", 0), result.err
    assert all(result.json[0][key] == case[key] for key in ("joints", "moves") if key in case)
    if "exit" in case:
        assert {"a folding w": "cube 20 is not beside", "two rows at": "--each", "a row with ": "roulette --start"}[
            case["form"][:11]
        ] in result.out + result.err


def ways(places, names):
    steps = np.diff(places, axis=0)
    return [names[2 * axis + int(step[axis] > 0)] for step in steps for axis in np.flatnonzero(step)]


def runs(names, form):
    return " ".join(form.format(way=way, length=len(list(run))) for way, run in groupby(names))


def as_paths(places):
    return [
        "".join(ways(places, "DUBFLR")),
        ", ".join(ways(places, ["down", "up", "north", "south", "west", "east"])),
        " ".join(ways(places, ["-x", "+x", "-y", "+y", "-z", "+z"])),
        "".join(ways(places, ["-x", "+x", "-y", "+y", "-z", "+z"])),
        runs(ways(places, "DUBFLR"), "{way}{length}"),
        runs(ways(places, ["down", "up", "back", "forward", "left", "right"]), "{length} {way},"),
        ", ".join(map(str, places)),
        "\n".join(f"{x + 1} {y - 3} {z}" for x, y, z in places),
        ", ".join(map(str, np.diff(places, axis=0).tolist())),
    ]


def laid_flat(joints):
    places, down = [(0, 0, 0), (0, 0, 1)], False
    for joint in joints:
        down ^= joint == "T"
        places.append((0, places[-1][1] + down, places[-1][2] + (not down)))
    return places


def drawn(places, marks, blank):
    cubes = {place[1:]: marks[cube % len(marks)] for cube, place in enumerate(places)}
    return "\n".join(
        "".join(cubes.get((y, z), blank) for z in range(places[-1][2] + 1)) for y in range(places[-1][1] + 1)
    )


@pytest.mark.parametrize("sides", [(3, 3, 3), (4, 4, 4), (5, 5, 5), (2, 3, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_foldings_in_every_form(sides, seed):
    cells, chance = random_path(sides, seed), random.Random(seed)
    joints, grid = rules.joints_of(cells, sides), np.argsort(cells).reshape(sides)
    lists = [*as_paths([rules.position(cell, sides) for cell in cells]), str(cells)[1:-1], str((grid + 1).tolist())]
    printed = [write(cells, Box(*sides)) for write in (describe, instructions, layers)]
    printed += [instructions(cells, Box(*sides), True), json.dumps({"name": "x", "folding": cells, "depth": 3})]
    for text in [*(chance.choice(AROUND).format(one) for one in lists), *printed, str(grid)]:
        shown = read(text)
        assert (shown.fault, shown.fields["joints"]) == (None, joints), text
        assert sorted(Box.parse(shown.fields["box"])) == sorted(sides)
        assert Snake.parse(text).joints == joints


@pytest.mark.parametrize("sides", [(3, 3, 3), (4, 4, 4)])
@pytest.mark.parametrize("seed", range(4))
def test_snakes_in_every_form(sides, seed):
    joints, chance = rules.joints_of(random_path(sides, seed), sides), random.Random(seed)
    flat = laid_flat(joints)
    pictures = [("#", " "), ("XO", " "), (["[]"], "  "), ("o", "."), (["1,"], "0,"), (["# "], ". ")]
    for text in [*(drawn(flat, *marks) for marks in pictures), *as_paths(flat), str([place[1:] for place in flat])]:
        assert Snake.parse(text).joints == joints, text
    turns = [cube for cube, joint in enumerate(joints, 1) if joint == "T"]
    lists = {
        "turns": turns,
        "turns-from-1": [cube + 1 for cube in turns],
        "rows": [len(list(row)) for _, row in groupby(place[1] for place in flat)],
        "joints": [0 if joint == "S" else chance.choice([-1, 1]) for joint in joints],
    }
    for notation, numbers in lists.items():
        text = chance.choice(AROUND).format(str(numbers)[1:-1])
        assert Snake.parse(text, notation=notation).joints == joints
        if sides == (3, 3, 3):
            assert joints in outcome(text)


def outcome(text):
    try:
        return Snake.parse(text).joints
    except InputError as error:
        return str(error)


SPELT = {
    "English": "C C# D Eb E F F# G Ab A Bb B",
    "LilyPond": "c' cis d es e, f fis g'' as a bes b",
    "German": "C Cis D Es E F Fis G As A B H",
    "with s": "c4 cs4 d4 ds4 e4 f4 fs4 g4 gs4 a4 as4 b4",
    "French": "Do Do# R\u00e9 Mib Mi Fa Fa# Sol Lab La Sib Si",
    "movable": "do di re ri mi fa fi so si la li ti",
}


@pytest.mark.parametrize("seed", range(10))
def test_rows_in_every_form(seed):
    chance = random.Random(seed)
    moves = solve(Roulette(12)).iloc[chance.randrange(3856), :11].astype(int).tolist()
    row = (np.cumsum([chance.randrange(12), *moves]) % 12).tolist()
    signed = [f"{move - 12 if move > 6 else move:+}" for move in moves]
    lists = [moves, [*moves, 6], signed, [*signed, "-6"], row, [*row, row[0]], [6000 + 100 * pitch for pitch in row]]
    lists += [[names.split()[pitch] for pitch in row] for names in SPELT.values()]
    for entries in lists:
        text = chance.choice(AROUND).format(chance.choice([" ", ", ", "\t", " - ", "\n"]).join(map(str, entries)))
        assert (read(text).fault, list(read(text).fields["moves"])) == (None, moves), text
    assert list(read("".join(signed)).fields["moves"]) == moves


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ("3 3 3 3 2 2 2 3 3 2 2 3 2 3 2 -2 3", "'-2' can't be read"),
        ("3 3 3 3 2 2 2 3 3 2 2 3 2 3 2 ? 3", "'?' can't be read"),
        ("3 3 3 3 2*2 2 3 3 2 2 3 2 3 2 2 3", "'*' after '2'"),
        (f"{GREEN}\n{GREEN}", "give --each"),
        (drawn(laid_flat(GREEN), "#", " ").replace("###", "# #", 1), "If it is a drawing"),
        ("#######\n######\n####  ##\n########", "If it is a drawing"),
        ("XOXOXOX\nOXOXOX\nXOXO  XO\nOXOXOXOX", "If it is a drawing"),
        (" ".join(str(n * n % 17) for n in range(40)), "form of this snake is unknown"),
    ],
)
def test_what_could_mean_something_in_a_snake_is_named(typed, says):
    assert says in outcome(typed)


def test_a_snake_that_folds_only_by_an_unlikely_reading_is_not_called_unfoldable():
    found = []
    for joints in (rules.joints_of(random_path((3, 3, 3), seed), (3, 3, 3)) for seed in range(30)):
        found.append(outcome(str([at for at, joint in enumerate(joints) if joint == "T"])))
        assert joints in found[-1] or len(solve(Snake(found[-1])))
    assert any("it doesn't fold" in message and "it folds" in message for message in found)


@pytest.mark.parametrize(
    ("typed", "status", "says"),
    [
        ("1 4 2 9 5 11 3 8 10 7 6", 1, "Read as all pitches but the first, it is a solution"),
        ("0 1 2 3 4 5 6 7 8 9 10 11", 1, "Read as pitches: 0,1,2,3"),
        (
            "C D E F# G# A# C# D# F G A B",
            1,
            "the interval from D to E (notes 2 and 3) is 2 upwards, like that from C to D",
        ),
        ("+1 +4 -2", 2, "no whole row"),
        ("A C B E G D", 2, "no whole row"),
        ("F E C A G D Ab Db Eb Gb Bb", 2, "give --ring"),
        ("1,2,4", 2, "give --ring"),
        ("1,3,2", 1, "ring of 4"),
        ("1,2,4,7,8,10,3,6,12,5,9", 2, "give --ring"),
        ("0 1 4 2 9 5 11 3 8 10 7 13", 2, "give --ring"),
        ("60 61 64 62 69 65 71 63 68 70 67 67", 1, "repeats"),
        ("5 8", 2, "give --ring"),
        ("R R R R", 2, "give --box"),
        ("R R R R R R R", 2, "give --box"),
        ("R U L D R U L", 1, "lies where cube 0 does"),
        (str(CELLS[:-1]), 2, "give --box"),
        (f"{ROW}  # my row", 2, "neither a number"),
        ("A B C D E F", 1, "Read as letters"),
        ("R U L F", 2, "5 cubes are no whole folding"),
        ("king", 2, "To fold it: everyway snake king --html"),
        ("3 3 3 3 2 2 2 3 3 2 2 3 2 3 2 2 3", 2, "this is a snake, and not a folding"),
        (f"a = [{ROW}]\nb = [{ROW[2:]} 0]", 2, "this holds 2 lists"),
        (f"int a[] = [{ROW}] + [1, 2]", 2, "could mean something"),
        (f"row = np.array([{ROW}]) * 2", 2, "looks like code"),
        ("0 1 4 2.5 9", 2, "'.' after '2'"),
        (f"{ROW}\n{ROW}", 2, "--each"),
        (" ".join(str(n * n % 17) for n in range(63)), 2, "A folding can be"),
        (drawn(laid_flat(GREEN), "#", " "), 1, f"to be folded: everyway snake {GREEN}"),
        ("hello there", 2, "A game or row can be"),
    ],
)
def test_a_verdict_of_no_says_what_was_read(command, typed, status, says):
    result = command("check", typed)
    assert (result.status, says in result.out + result.err) == (status, True), result


def test_notes_get_an_answer_in_notes(command):
    for typed in ("F E C A G D Ab Db Eb Gb Bb B", "F E C A G D Ab Db Eb Gb B Bb", "-1 -4 -3 -2 -5 +6 +5 +2 +3 +4 +1"):
        for verb in ("check", "show"):
            result = command(verb, *typed.split())
            assert "interval" in result.out + result.err
            assert not {"hole", "peg", "disc"} & set((result.out + result.err).split())


@pytest.mark.parametrize(
    ("cells", "snake", "fault"),
    [
        (CELLS, "cubra-green", None),
        (CELLS[::-1], "cubra-green", None),
        (CELLS, "?" + GREEN[1:], None),
        (CELLS, GREEN[:9] + "T" + GREEN[10:], "at cube 10 it runs straight, where the snake turns"),
        (CELLS[:-1], "cubra-green", "it ends after 26 cubes"),
        ([*CELLS[:-1], 26], "cubra-green", "cube 26 lies where cube 24 does"),
    ],
)
def test_a_folding_is_held_against_a_snake(command, cells, snake, fault):
    (found,) = command("check", str(cells), "--snake", snake, "--json").json
    assert (found["is_solution"], found["box"]) == (not fault, "3x3x3")
    assert not fault or fault in found["fault"]


STEPS = "F2 U2 B2 R1 F2 D2 B2 R1 F1 U1 L2 B1 R2 U1 F2 D2"


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        (STEPS, 0),
        (STEPS.replace("2", "3").replace("1", "2"), 0),
        (re.sub("[12]", "", STEPS), 0),
        (STEPS.replace("F2 D2", "F2 U2"), 1),
        (STEPS.replace("F2 U2 B2 R1", "F2 U2 B1 R2"), 2),
        (re.sub("[12]", "", STEPS)[2:], 2),
    ],
)
def test_steps_are_judged_only_if_their_segments_can_be_the_snakes(command, steps, status):
    done = command("check", steps, "--snake", "cubra-green")
    assert (done.status, "can't be that snake's" in done.err) == (status, status == 2), done


@pytest.mark.parametrize(
    "line",
    [["1,2,4", "--ring", 12], ["F E C", "--ring", 12], [str(CELLS[:-1]), "--box", "3x3x3"], ["R R L", "--box", "1x4"]],
)
def test_the_option_that_is_asked_for_settles_it(command, line):
    assert (command("check", line[0]).status, command("check", *line).status) == (2, 1)


@pytest.mark.parametrize("case", UNSURE, ids=lambda case: case["form"])
def test_a_text_that_could_be_taken_for_something_else(case, command, tmp_path):
    (tmp_path / "input.txt").write_text(case.get("file", ""))
    done = command(*case["arguments"], "--json")
    assert all(re.search(offer, done.out + done.err) for offer in case.get("offers", ())), done
    if done.status == 2:
        assert case["or_refused_without"] not in done.err
    elif "offers" not in case:
        assert (done.status, len(done.json)) == (0, case.get("lines", 1)), done
        assert all(done.json[0][key] == case[key] for key in ("moves", "joints") if key in case)


def test_a_path_that_leaves_the_box(command):
    steps = "".join(ways([rules.position(cell, (3, 3, 3)) for cell in CELLS], "DUBFLR"))
    assert "cube 26 lies outside a 3x3x3 box" in command("check", steps[:-1] + "R").out


def test_many_rows_at_once(command, tmp_path):
    (tmp_path / "rows.txt").write_bytes(f"# mine\r\n{ROW}\r\n\r\n1,3,2\r\nnonsense\r\n{CELLS}  # green\r\n".encode())
    result = command("check", "--each", "--file", "rows.txt", "--json")
    assert [(line["line"], line["is_solution"]) for line in result.json] == [
        (2, True),
        (4, False),
        (5, None),
        (6, True),
    ]
    assert (result.status, "error: line 5: " in result.err) == (2, True)
    solve(Roulette(12)).head(5).roulette.notes().iloc[:, [5, *range(5), *range(6, 12)]].to_csv(tmp_path / "notes.csv")
    table = command("check", "--each", "--file", "notes.csv")
    assert (table.status, table.out.count("An all-interval row")) == (0, 5)


@pytest.mark.parametrize(
    "code",
    [
        "let row: [u8; 12] = [{}]; // twelve notes",
        "std::array<int, 12> row{{{{{}}}}};",
        "int[] row = new int[] {{{}}};",
        "row = np.array([{}], dtype=np.int8)",
        "row <- c({})",
        "SIZE = 12\n# ROW = [5, 4, 3, 2, 1, 0]\nROW = ({})\nprint(check(ROW, 12))",
        '{{"name": "mine", "size": 12, "row": [{}]}}',
        "solve(12, vec![{}])",
        "(def row '({}))",
        "[1] {}",
    ],
)
def test_code_in_any_language_is_its_data(code):
    assert read(code.format(ROW.replace(" ", ", "))).fields["moves"] == read(ROW).fields["moves"]


@pytest.mark.parametrize("typed", ["0 1 (4 2 9 5 11 3 8 10) 7 6", "row: C C# E D A F (B Eb Ab Bb G F#)"])
def test_brackets_that_only_group_drop_nothing(typed):
    assert read(typed).fields["moves"] == read(ROW).fields["moves"]
