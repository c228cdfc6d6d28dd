import csv

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from processes import REPOSITORY, installed

from everyway import Roulette, Snake, Survey, run

HOSTILE = "=<img src=x onerror=alert(1)> | *b* $x^$ [red]"


@pytest.fixture(scope="module")
def browser():
    chromium = installed("a browser", "chromium", "chromium-browser", "google-chrome")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-unsafe-swiftshader",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if the page fetches anything or raises."""
    page, trouble = browser.new_page(viewport={"width": 1100, "height": 1000}, offline=True), []
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or request.url.startswith(("data:", "blob:")) or trouble.append(request.url)
        ),
    )
    page.on("pageerror", lambda error: trouble.append(error))

    def open_file(file):
        page.goto(file.as_uri())
        return page

    yield open_file
    page.close()
    assert trouble == []


def test_the_report_recounts_the_catalogue(store, command):
    result = command("report", store)
    with (store / "counts.csv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    conventions = {
        name: [row[key] for key in ("solutions", "up_to_rotation", "classes", "up_to_reversal")]
        for name, row in rows.items()
    }
    assert conventions["roulette-12"] == ["3856", "", "267", ""]
    assert conventions["snake-king"] == conventions["snake-king-39"] == ["192", "8", "4", "4"]
    assert conventions["snake-cubra-red"] == ["480", "20", "10", "10"]
    assert conventions["snake-cubra-purple"] == ["576", "24", "12", "6"]
    assert {row["verdict"] for row in rows.values()} == {"matches"}
    assert rows["snake-king"]["source"].startswith("this project only")
    assert result.status == 0
    assert all(
        row["digest"] in result.out and row["digest"] in (store / "REPORT.md").read_text() for row in rows.values()
    )


def test_every_kind_of_dataset_can_be_reported_and_verified(client, tmp_path, command):
    for puzzle in (Roulette(2), Roulette(5), Roulette(10), Snake("T" * 25), Snake("", "1x1x2"), Snake("?" * 10, "3x4")):
        for options in ({}, {"count": True}, {"classes": True}):
            run(puzzle, tmp_path, client=client, **options)
    for puzzle in (Roulette(12, (1, 2)), Roulette(8, (1, 2, 3)), Survey("2x2x3"), Survey("1x1x2")):
        run(puzzle, tmp_path, client=client)
    reported, verified = command("report", tmp_path, "--json"), command("verify", tmp_path)
    assert (reported.status, verified.status, len(reported.json)) == (0, 0, 22)
    found = {line["name"]: (line["solutions"], line["classes"]) for line in reported.json}
    assert found["roulette-10"] == found["roulette-10-classes"] == (288, 22)
    assert (found["roulette-10-count"], found["roulette-5"], found["roulette-12-start-1-2"][1]) == (
        (288, 22),
        (0, 0),
        None,
    )


def test_the_committed_records_are_whole(command):
    verified = command("verify", REPOSITORY / "results" / "records", "--json")
    found = {line["name"]: line["solutions"] for line in verified.json}
    assert verified.status == 0
    assert found["roulette-22-count"] == found["roulette-22-cut-12-count"]
    assert {"roulette-20-count", "roulette-24-count"} <= set(found)


def test_a_sample_of_a_record_can_be_recomputed(compute):
    audit = compute("verify", REPOSITORY / "results" / "records", "roulette-22-count", "--recompute", 0.001)
    assert "1 task recomputed alike" in audit.out


def test_a_report_of_the_users_own_is_not_overwritten(store, command):
    (store / "REPORT.md").write_text("my notes")
    assert command("report", store).status == command("all", "--out", store).status == 2
    assert (store / "REPORT.md").read_text() == "my notes"


def test_the_page_has_everything_and_names_stay_text(store, command, visit):
    (store / "snake-kev").rename(store / HOSTILE)
    assert HOSTILE in command("report", store).out
    assert f"\n'{HOSTILE}," in (store / "counts.csv").read_text()
    rendered = MarkdownIt().enable("table").render((store / "REPORT.md").read_text())
    assert "<td>=&lt;img src=x onerror=alert(1)&gt; | *b* $x^$ [red]</td>" in rendered

    page = visit(store / "report.html")
    assert page.locator("#verdicts td").first.inner_text() == HOSTILE
    subgroups = [row.split("\t")[::2] for row in page.locator("figure tr").all_inner_texts()]
    for row in (
        ["I", "1,928"],
        ["I, M", "964"],
        ["I, R", "1,008"],
        ["I, R, Q", "519"],
        ["I, M, R", "504"],
        ["I, M, R, Q", "267"],
    ):
        assert row in subgroups
    # A game, the heat map and the growth; eight snakes; the survey; the task times.
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 13


def test_the_slider_adds_one_segment_at_a_time(store, command, visit, tmp_path):
    assert command("show", store, "snake-cubra-blue", "--html", "snake.html").status == 0
    page = visit(tmp_path / "snake.html")
    drawn = "document.getElementById('viewer').data.filter(t => t.type == 'mesh3d' && t.visible !== false).length"
    rail = page.locator(".slider-rail-touch-rect").bounding_box()
    assert page.evaluate(drawn) == 17
    for segments in (1, 2, 9):
        page.mouse.click(rail["x"] + 10 + (rail["width"] - 20) * (segments - 1) / 16, rail["y"] + rail["height"] / 2)
        page.wait_for_function(f"{drawn} == {segments}")
    assert page.locator(".gtitle").text_content().startswith("Segment 9:")
    assert page.locator("#viewer canvas").count() > 0


def test_the_page_of_a_game(command, visit, tmp_path):
    assert command("show", "11,10,8,5,9,6,1,2,4,7,3", "--html", "game.html").status == 0
    page = visit(tmp_path / "game.html")
    assert "v.......*.**  *****..*.**^" in page.locator("pre").inner_text()
    assert page.evaluate("document.images[0].naturalWidth") > 0
