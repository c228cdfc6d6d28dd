"""The manual's examples, run as a reader would run them."""

import re
import shlex
import shutil
from inspect import get_annotations

import pytest
from processes import EVERYWAY, REPOSITORY

from everyway import CompiledPuzzle, PlainPuzzle, Presenter, Puzzle, Search
from everyway.runner import forecast

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
COMPUTING = ("all", "roulette", "snake", "survey", "verify")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") or blocks(page, "sh")], ids=lambda page: page.name
)
def test_the_examples_run(page, command, compute, python, tmp_path):
    """`sh` blocks, and then `python` ones. Those that need a cluster or hours are marked `bash` instead."""
    shutil.copytree(REPOSITORY / "results", tmp_path / "results", ignore=shutil.ignore_patterns("latest"))
    printed = ""
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        result = (compute if arguments[0] in COMPUTING and "--workers" not in arguments else command)(*arguments)
        assert (program, result.status) == ("everyway", 0), result.err
        printed += result.out
    for quoted in re.findall(r"It prints:\n\n +(.*)", page.read_text()):
        assert quoted in printed
    if script := "\n".join(blocks(page, "python")):
        python(script)


def test_the_guides_puzzle_works_from_one_file(command, tmp_path, monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    page = REPOSITORY / "docs" / "new-puzzle.md"
    (tmp_path / "langford.py").write_text(blocks(page, "python")[0])
    for line in blocks(page, "bash")[0].splitlines():
        assert command(*shlex.split(line)[1:]).status == 0, line


def test_the_example_job_file(command, tmp_path, monkeypatch):
    monkeypatch.setattr(forecast, "TIMING_SECONDS", 0)
    (tmp_path / "job.toml").write_text(blocks(REPOSITORY / "docs" / "commands.md", "toml")[0])
    names = [line["name"] for line in command("all", "--job", "job.toml", "--dry-run", "--json").json]
    assert names == ["roulette-18-count", "roulette-20-count", "snake-cubra-blue", "survey-2x2x3", "survey-2x3x3"]


def test_a_third_puzzle_is_a_command_and_is_verified_once_it_is_installed(client, command, python, hand, tmp_path):
    page, queens = REPOSITORY / "docs" / "new-puzzle.md", blocks(REPOSITORY / "docs" / "overriding.md", "python")[0]
    python(f"import dask\ndask.config.set(scheduler_address={client.scheduler.address!r})\n{queens}")
    assert "are not installed" in command("verify", "results/queens").out

    (tmp_path / "queens.py").write_text(queens)
    (installed := tmp_path / "queens-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: queens\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        "[everyway.puzzles]\n"
        + blocks(page, "toml")[0]
        .splitlines()[1]
        .replace('"', "")
        .replace("langford", "queens")
        .replace("Langford", "Queens")
    )
    for arguments, says in (
        (["queens", "--size", 10], "724 solutions in 92 classes"),
        (["verify", "results/queens"], "ok, 14,200 solutions (matches a publication)"),
    ):
        process = hand.start([*EVERYWAY, *arguments])
        assert (process.wait(), says in process.out) == (0, True), process.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                for title in re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            ]


def test_the_guide_names_only_members_that_exist_and_all_that_must_be_written():
    pages = "".join((REPOSITORY / "docs" / page).read_text() for page in ("new-puzzle.md", "overriding.md"))
    protocols = Puzzle, CompiledPuzzle, PlainPuzzle, Search, Presenter
    members = {name for one in protocols for cls in one.__mro__ for name in (*vars(cls), *get_annotations(cls))}
    in_tables = re.findall(r"`(\w+)[`(]", "".join(re.findall(r"^\| (`.*?) \|", pages, re.MULTILINE)))
    assert (len(in_tables) > 25, set(in_tables) - members) == (True, set())
    required = {name for one in protocols for name in getattr(one, "__abstractmethods__", ())}
    assert required <= set(re.findall(r"`(\w+)", pages))


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES[1:]) < 23_000


def test_the_compiled_queens_work_from_one_file_on_worker_processes(compute, tmp_path, monkeypatch):
    monkeypatch.setattr(Puzzle, "kinds", dict(Puzzle.kinds))
    (tmp_path / "mine.py").write_text(blocks(REPOSITORY / "docs" / "overriding.md", "python")[0])
    assert "724 solutions in 92 classes" in compute("--puzzle", "mine.py", "queens", "--size", 10).out
