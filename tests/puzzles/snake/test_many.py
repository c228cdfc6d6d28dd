import plain_pruning as pruning

from everyway import Snake, load, solve
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import CATALOGUE
from everyway.puzzles.snake.symmetry import CONVENTIONS

LINES = ["# mine", "cubra-purple", "", "T" * 25, "SSS", "3 3 3 3 2 2 2 3 3 2 2 3 2 3 2 2 3", "king", *["TTTTTT"] * 9]


def test_a_file_of_snakes_is_one_dataset_whatever_the_split(compute, command, tmp_path):
    (tmp_path / "snakes.txt").write_text("\r\n".join(LINES))
    one, other = (
        compute("snake", "--each", "--file", "snakes.txt", "--json", "--out", depth, "--depth", depth)
        for depth in (0, 2)
    )
    assert (one.status, "error: line 5: " in one.err, one.json[0]["bad_lines"]) == (2, True, [5])
    assert one.json[0]["digest"] == other.json[0]["digest"]
    snakes = load("2", one.json[0]["name"]).sort_values("line")
    assert list(snakes) == ["line", "joints", *CONVENTIONS, "effort"]
    assert snakes.line.tolist() == [2, 4, *range(6, 17)]
    for row in snakes.head(5).itertuples():
        alone = solve(Snake(row.joints))
        assert list(row[3:7]) == [alone.snake.class_of(convention).nunique() for convention in CONVENTIONS]
    assert command("verify", "2").status == command("report", "2").status == 0
    assert CATALOGUE["king"].joints in (tmp_path / "2" / "report.html").read_text()
    assert "layer 4" in command("show", "2", one.json[0]["name"], "--row", 3).out


def test_effort_is_as_the_manual_defines_it(compute, tmp_path):
    joints, box = "TTSTTTTTTT", Box(2, 2, 3)
    (tmp_path / "snakes.txt").write_text(joints)
    (tmp_path / "job.toml").write_text("[[snake]]\nfile = 'snakes.txt'\neach = true\nbox = '2x2x3'\nname = 'one'")
    assert compute("all", "--job", "job.toml").status == 0

    def kept(laid):
        if len(laid) == 1 or joints[len(laid) - 2 : len(laid) - 1] != "S":
            if len(laid) > 1 and pruning.Board(dict(enumerate(laid)), joints, box).fails_by_cells():
                return
            yield min(tuple(image[laid]) for image in box.symmetries())
        for cell in range(box.cells):
            if rules.is_start([*laid, cell], joints, box):
                yield from kept([*laid, cell])

    classes = {least for cell in range(box.cells) for least in kept([cell])}
    assert load("results/latest", "one").effort.tolist() == [len(classes)]
