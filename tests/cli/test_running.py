import json
import os
import subprocess
import sys

import pytest
from processes import EVERYWAY, REPOSITORY

from everyway.cluster.reaching import Cluster
from everyway.puzzles.snake.catalogue import CATALOGUE
from everyway.puzzles.snake.rules import is_folding
from everyway.puzzles.snake.search.order import cheapest_order
from everyway.runner import forecast

KING, BLUE = CATALOGUE["king"].joints, CATALOGUE["cubra-blue"].joints


def test_the_default_job_gives_the_reference_digests_and_ends_quietly(store, tmp_path, command, hand):
    reference = {line["name"]: line["digest"] for line in command("status", store, "--json").json}
    assert set(reference) == {"roulette-12", "survey-3x3x3", *(f"snake-{name}" for name in CATALOGUE)}
    job = hand.start([sys.executable, REPOSITORY / "jobs" / "enumerate_all.py", "--json"])
    assert job.wait() == 0
    assert {line["name"]: line["digest"] for line in map(json.loads, job.out.splitlines())} == reference
    assert all(line.startswith((*reference, "Wrote")) for line in job.err.splitlines()), job.err
    (page := tmp_path / "results" / "latest" / "report.html").unlink()
    assert hand.start([sys.executable, REPOSITORY / "jobs" / "report.py", page.parent, "snake-kev"]).wait() == 0
    assert page.exists()
    (tmp_path / "job.toml").write_text("[[snake]]\nsnake = 'king'")
    assert command("all", "--job", "job.toml", "--json").json[0]["tasks_reused"] == 4


@pytest.fixture
def refusal(command, tmp_path, monkeypatch):
    """The one error that a command gives, having started no cluster and written nothing."""
    monkeypatch.setattr(Cluster, "client_for", lambda *_: pytest.fail("a cluster was started"))

    def message(*arguments):
        before = set(tmp_path.rglob("*"))
        result = command(*arguments)
        assert (result.status, result.out, result.err.lower().count("error:")) == (2, "", 1)
        assert set(tmp_path.rglob("*")) == before
        return result.err

    return message


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("roulette --ring 1", "from 2 to 32"),
        ("roulette --ring 33", "from 2 to 32"),
        ("roulette --ring twelve", "--ring"),
        ("roulette --depth -1", "--depth must be"),
        ("roulette --depth 5000", "--depth must be"),
        ("roulette --tasks 0", "--tasks must be"),
        ("roulette --workers 0", "--workers must be"),
        ("roulette --workers 2 --scheduler tcp://127.0.0.1:1", "give one of them"),
        ("roulette --scheduler=", "--scheduler is empty"),
        ("roulette --out=", "name is empty"),
        ("roulette --count --classes", "choose one"),
        ("roulette --start 4,2", "move 2, to hole 2"),
        ("roulette --start 1,2 --classes", "whole classes"),
        ("roulette --start 0,?,3,?,3", "the pitch 3 twice"),
        ("roulette --fixed-by X", "a ring of 12 has M5,"),
        ("roulette --fixed-by R --start 1", "doesn't go with --fixed-by"),
        ("roulette --sample 0", "--sample must be"),
        ("roulette --sample 4000", "there are only 3,856"),
        ("roulette --ring 16 --sample 3000000", "there are only 2,755,968"),
        ("roulette --sample 5 --count", "leave out --count"),
        ("roulette --seed 5", "add --sample"),
        ("roulette --cut 5", "add --count"),
        ("roulette --count --cut 12", "from 1 to 11"),
        ("roulette --name ../up", "can't name a dataset"),
        ("roulette --name REPORT.md", "can't name a dataset"),
        ("roulette --ring 24", "Use --count, which stores no rows, or --classes"),
        ("roulette --ring 30 --count --depth 14", "Try --depth"),
        ("roulette --ring 32 --count --workers 1024", "of memory"),
        ("roulette --out /dev/null/results", "cannot"),
        ("roulette --out nonsense://results", "Protocol not known"),
        ("roulette --shard 0/4", "K from 1 to N"),
        ("roulette --shard 5/4", "K from 1 to N"),
        ("all --shard 3", "takes K/N"),
        ("roulette --time-limit 90", "with its unit"),
        ("snake king --first --shard 1/2", "doesn't go with"),
        (f"snake {'?' * 123} --count", "the limit is 10,000 years"),
        ("merge out nowhere", "no datasets"),
        ("snake kign", 'Did you mean "king"?'),
        ("snake king --box 4x4", "64 cubes, but a 1x4x4 box holds 16"),
        ("snake king --box 4x0x4", "not a box"),
        ("snake king --box 7x7x7", "2 to 256 cells"),
        ("snake king --clases", "no option --clases"),
        ("snake king --notation runes", "not a notation"),
        ("snake king --first --count", "doesn't go with"),
        ("snake king --begin 64", "from 0 to 63"),
        ("snake king --begin 3 --each", "doesn't go with"),
        (f"snake {KING[:30]}X{KING[31:]}", "symbol 31 is 'x'"),
        (f"snake {KING[:-1]}", "63 cubes"),
        (f"snake {'?' * 62} --count --depth 30", "too deep"),
        ("snake --each nowhere.txt", "cannot read nowhere.txt"),
        ("--puzzle nowhere.py status", "nowhere.py: No such file"),
        ("snake --file nowhere.txt", "cannot read nowhere.txt"),
        ("survey 4x4x4", "e+16 paths"),
        ("all --job nowhere.toml", "cannot read nowhere.toml"),
        ("report nowhere", "no datasets"),
        ("verify nowhere", "no datasets"),
        ("status nowhere", "no datasets"),
    ],
)
def test_bad_input(refusal, arguments, says):
    assert says in refusal(*arguments.split())


@pytest.mark.parametrize(
    ("job", "says"),
    [
        ("", "lists no datasets"),
        ("[[roulette]\n", "not valid TOML"),
        ("ring = 12", "'ring' has no place here"),
        ("[[roulette]]\nrings = 12", "no option 'rings'"),
        ("[[roulette]]\nring = true", "Expected `int`, got `bool` - at `ring`"),
        ('[[roulette]]\ncount = "perhaps"', "at `count`"),
        ("[[roulette]]\n[[roulette]]\nring = 99", "[[roulette]] number 2"),
        ("[[roulette]]\n[[roulette]]\nring = 12", "two datasets named 'roulette-12'"),
        ("[[roulette]]\n[[snake]]", "give either snake"),
        ("[[roulette]]\n[[survey]]", "missing required field `box`"),
        ("[[roulette]]\n[[roulette]]\nring = 30\ncount = true\ndepth = 14", "too deep"),
    ],
)
def test_bad_job_files(refusal, tmp_path, job, says):
    (tmp_path / "job.toml").write_text(job)
    assert says in refusal("all", "--job", "job.toml", "--workers", 1)


def test_a_job_file_as_windows_saves_it(compute, tmp_path):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs" / "mine.txt").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(BLUE).encode())
    job = """
        [Roulette]
        Ring\u00a0= "10"
        count = true

        [[snake]]
        file = "mine.txt"

        [[snake]]
        snake = [2, 2, 2, 2, 2, 2, 2]
        box = [2, 2, 2]
        name = "tiny"
        classes = true
    """
    (tmp_path / "jobs" / "job.toml").write_text(job, encoding="utf-8-sig", newline="\r\n")
    lines = compute("all", "--job", "jobs/job.toml", "--tasks", 2, "--json").json
    assert [(line["name"], line["solutions"], line["tasks"]) for line in lines] == [
        ("roulette-10-count", 288, 2),
        ("snake-cubra-blue", 48, 2),
        ("tiny", 144, 2),
    ]


@pytest.mark.parametrize("job", ["large", "large-snakes", "ring-28", "snake-five"])
def test_the_shipped_jobs_can_be_planned(command, job, monkeypatch):
    """Without timing any work, and in the first order of growth, since choosing one takes seconds for each snake."""
    monkeypatch.setattr(forecast, "_time", lambda *_: forecast._Timing())
    monkeypatch.setattr("everyway.puzzles.snake.puzzle.cheapest_order", lambda *given: cheapest_order(*given, 0))
    result = command("all", "--job", REPOSITORY / "jobs" / f"{job}.toml", "--dry-run", "--json")
    assert result.status == 0
    assert sum(line["tasks"] for line in result.json) > 30


def test_a_snake_is_echoed_and_its_few_classes_printed(compute):
    result = compute("snake", "--...-..-...-.-....-.-.-.--")
    assert 'This is "cubra-blue" from its other end.' in result.err
    assert "an estimated" not in result.err
    assert "48 solutions in 1 class (matches" in result.out
    assert "layer 3" in result.out
    (line,) = compute("snake", *"33332223322323223", "--json").json
    assert (line["name"], line["joints"], line["box"]) == ("snake-cubra-blue", BLUE, "3x3x3")


@pytest.mark.parametrize("arguments", [[], ["-"], ["--file", "-"]])
def test_the_first_folding_of_a_snake_on_standard_input(arguments, command, tmp_path, monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, KING.encode() + b"\r\n")
    os.close(writing)
    with open(reading) as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        done = command("snake", *arguments, "--first", "--json")
    assert done.status == 0
    assert is_folding(done.json[0]["folding"], KING, (4, 4, 4))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("joints", "says"),
    [
        ("T" * 25, "must run straight along an edge"),
        ("ST" * 12 + "S", "can't lie in the box together"),
        (KING[:15] + "T" + KING[16:30] + "S" + KING[31:], '"king"'),
    ],
)
def test_a_snake_with_no_folding_is_a_complete_result(compute, joints, says):
    for extra in ([], ["--first"]):
        result = compute("snake", joints, *extra)
        assert result.status == 0
        assert "has no folding" in result.out
        assert says in result.out


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_standard_output_is_one_error(store):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*EVERYWAY, "status", store], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: input or output failed: No space left on device.\n")
