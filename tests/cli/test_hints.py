"""A toy's owner gets the answer first, and hints that work as they are printed."""

import shlex

import pytest

from everyway import InputError, load

BLUE = "3 3 3 3 2 2 2 3 3 2 2 3 2 3 2 2 3"
NO_FOLDING = "STSTSTSTSTSTSTSTSTSTSTSTT"


def hinted(text):
    (line,) = (line for line in text.splitlines() if line.startswith("  everyway "))
    return shlex.split(line)[1:]


def test_no_folding_is_said_first_and_its_hint_works(command):
    said = command("snake", NO_FOLDING).out
    assert said.startswith("This snake has no folding"), said
    assert "one slip away" in command(*hinted(said)).out


@pytest.mark.parametrize("at", [0, 7, 16])
@pytest.mark.parametrize("slip", ["is missing", "is one too many"])
def test_a_segment_too_few_or_too_many_is_one_slip(command, at, slip):
    lengths = BLUE.split()
    lengths[at : at + 1] = [] if "missing" in slip else ["3", "3"]
    for arguments in (["snake", *lengths, "--repair"], hinted(command("snake", *lengths).err)):
        said = command(*arguments).out
        assert [line for line in said.splitlines() if "cubra-blue" in line and "of 3 cubes" in line and slip in line], (
            said
        )


@pytest.mark.parametrize(
    ("arguments", "says"),
    [(["", "--repair"], "--repair needs the snake"), (["kev", "--repair", "--html", "x.html"], "--repair gives none")],
)
def test_a_refusal_names_what_was_typed(command, arguments, says):
    refused = command("snake", *arguments)
    assert (refused.status, says in refused.err) == (2, True), refused.err


def test_a_page_gets_a_browsers_suffix_and_says_which_class_it_shows(store, command, tmp_path):
    said = command("snake", "king", "--out", store, "--html", "FILE").err
    assert "Wrote FILE.html: snake-king, number 0, in class 1 of 4" in said
    assert "in class 1 of 4" in (tmp_path / "FILE.html").read_text()
    assert "class" not in command("show", store, "snake-king", "--row", 5).out.splitlines()[0]


@pytest.mark.parametrize(
    "arguments",
    [
        ["snake", 'while (fold(w, h, d, "001101101101011111111010110") == 0) {'],
        ["snake", "(pack-box '(i i l l i l l i l l i l i l l l l l l l l i l i l l i) 3 3 3)"],
        ["snake", "--each", "--file", "shelf.py"],
        ["check", 'if (valid(ring, "1 6 3 4 5 2 7") == true) {'],
    ],
)
def test_code_that_cannot_be_read_is_called_code(command, tmp_path, arguments):
    snakes = "STSTTSTTSTTTTSTSTSTTSTSTS", "STTSTTSTTSTSTTTTTTTTSTSTT", "TTTTTTSTTTTTSTSTTTTTSTSTT"
    (tmp_path / "shelf.py").write_text("shelf = {{'oak': {!r},\n  'pine': {!r},\n  'ash': {!r}}}\n".format(*snakes))
    refused = command(*arguments)
    assert (refused.status, "looks like code" in refused.err, "is unknown" in refused.err) == (2, True, False), (
        refused.err
    )


def test_a_snake_of_a_survey_is_shown_in_pandas(store):
    survey = load(store, "survey-3x3x3")
    assert f"A folding of {survey['joints'].iloc[7]} in a 3x3x3 box" in repr(survey.snake.show(7))
    with pytest.raises(InputError, match="has no folding"):
        survey.assign(joints=NO_FOLDING).snake.show()
