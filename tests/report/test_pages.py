"""The web pages, in a real browser."""

import re
import shutil
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from processes import REPOSITORY, installed

from everyway.audit.recount import recount
from everyway.report import pages
from everyway.runner.cluster import Cluster
from everyway.store.layout import Store

HOSTILE = "=<img src=x onerror=alert(1)> | *b* $x^$ [red]"
PHONE = {"width": 390, "height": 720}


@pytest.fixture(scope="module")
def browser():
    chromium = installed("a browser", "chromium", "chromium-browser", "google-chrome")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a file on a phone, and fails the test if the page fetches anything or raises."""
    page, trouble = browser.new_page(viewport=PHONE, has_touch=True, is_mobile=True, offline=True), []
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


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def on_first_screen(element):
    box = element.bounding_box()
    return min(box["x"], box["y"]) >= 0 and box["x"] + box["width"] <= 390 and box["y"] + box["height"] <= 720


def drag(page, element, right, down):
    """With a finger, so that the browser decides between turning and scrolling."""
    box, touch = element.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, share in (("touchStart", 0), *(("touchMove", share / 5) for share in range(1, 6))):
        points = [{"x": x + share * right, "y": y + share * down}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_page_has_everything_and_names_stay_text(store, command, visit):
    (store / "snake-kev").rename(store / HOSTILE)
    assert HOSTILE in command("report", store).out
    assert f"\n'{HOSTILE}," in (store / "counts.csv").read_text()
    rendered = MarkdownIt().enable("table").render((store / "REPORT.md").read_text())
    assert "<td>=&lt;img src=x onerror=alert(1)&gt; | *b* $x^$ [red]</td>" in rendered

    page = visit(store / "report.html")
    assert HOSTILE in page.locator("#verdicts small").all_inner_texts()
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
    # A game, the heat map and the growth; 20 foldings; two of the survey; the task times.
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 26
    assert page.evaluate("[...document.images].every(image => image.width > 0.95 * image.naturalWidth)")
    assert fits_the_width(page)
    assert on_first_screen(page.locator(".answer").first)
    assert page.locator(".answer .count").first.inner_text() == "48 solutions in 1 class"
    words = page.locator("body").inner_text()
    assert all(text in words for text in ("Encyclopedia of Integer Sequences", "snakes with 2 straight joints\t24"))


def test_the_records_say_how_each_was_confirmed(command, visit, tmp_path):
    command("report", shutil.copytree(REPOSITORY / "results" / "records", tmp_path / "records"))
    page = visit(tmp_path / "records" / "report.html")
    published, ours, quarter_tones, largest, snake = page.locator(".answer").all()
    colours = {one.locator(".verdict").evaluate("e => getComputedStyle(e).color") for one in (published, ours)}
    assert (len(colours), fits_the_width(page)) == (2, True)
    page.emulate_media(media="print")
    assert "roulette-22-cut-12-count, which cuts each game at move 12" in ours.inner_text()
    assert "21,224,961,132,544 solutions" in quarter_tones.inner_text()
    assert "second method" in quarter_tones.inner_text()
    assert "1,783,067,093,462,496 solutions" in largest.inner_text()
    assert "second method" in largest.inner_text()
    assert "finds as many solutions, and the same digest" in snake.inner_text()


def test_300_datasets_make_a_page_of_under_3_mb(store):
    found = recount(Store.at(store).dataset("snake-king"), Cluster())
    page = pages.report_page(
        [found._replace(summary=replace(found.summary, name=f"s{n}", solutions=n)) for n in range(300)]
    )
    assert (len(page) < 3e6, page.count('class="answer '), "more have no pictures" in page) == (True, 300, True)


@pytest.fixture
def king(store, command, visit, tmp_path):
    assert command("show", store, "snake-king", "--from-end", "--html", "snake.html").status == 0
    return visit(tmp_path / "snake.html")


def test_a_view_turned_by_touch_stays_through_a_step_until_it_is_reset(king):
    def floor():
        return king.locator(".view polygon").first.get_attribute("points")

    start = floor()
    drag(king, king.locator(".view"), 80, 10)
    turned = floor()
    king.get_by_role("button", name="Next").tap()
    king.get_by_text("Step 2 of 46").wait_for()
    assert floor() == turned != start
    king.get_by_role("button", name="Reset view").click()
    assert floor() == start
    drag(king, king.locator(".view"), 0, -150)
    king.wait_for_function("scrollY > 50")
    assert floor() == start


def test_a_snake_is_stepped_by_keyboard_on_one_screen(king):
    def shown():
        instruction = king.locator(".instruction").inner_text()
        assert all(on_first_screen(king.locator(part)) for part in (".flat", ".view", ".instruction", ".buttons"))
        new = [king.locator(f"{part} .new").count() for part in (".view", ".flat", ".layers")]
        return (
            *map(int, re.search(r"(?s)Step (\d+).*Go (\d)", instruction).groups()),
            king.locator(".view .cube").count(),
            new,
        )

    assert shown() == (1, 1, 2, [2] * 3)
    king.keyboard.press("ArrowRight")
    assert shown() == (2, 3, 5, [3] * 3)
    for _ in range(3):
        king.keyboard.press("Tab")
    king.keyboard.press("Enter")
    assert shown()[0] == 3
    king.keyboard.press("End")
    assert shown() == (46, 2, 64, [2] * 3)
    assert fits_the_width(king)
    assert [
        len({cell.bounding_box()["y"] for cell in layer.locator("td").all()})
        for layer in king.locator(".layers table").all()
    ] == [4] * 4


def test_a_printed_snake_has_the_whole_box_and_every_step(king):
    king.emulate_media(media="print")
    assert (king.locator(".whole .cube:visible").count(), king.locator(".all-steps li:visible").count()) == (64, 46)
    assert not king.locator("button:visible").count()


def test_the_terminal_says_how_to_tell_the_ends_apart(store, command):
    assert (
        "have 3, 3, 3 cubes, counting both corners; from the other end, 3, 2, 2."
        in command("show", store, "snake-cubra-blue").out
    )


def test_a_game_is_stepped_through_on_its_board(command, visit, tmp_path):
    assert command("show", "11,10,8,5,9,6,1,2,4,7,3", "--html", "game.html").status == 0
    page = visit(tmp_path / "game.html")
    for _ in range(3):
        page.get_by_role("button", name="Next").tap()
    board = page.locator(".board:visible")
    assert board.get_attribute("aria-label") == "Ring v.......*.**, disc *****..*.**^"
    assert [board.locator(kind).count() for kind in ("circle.peg", "circle.moving", ".hole", ".target")] == [
        10,
        1,
        10,
        1,
    ]
    assert "Turn the disc 5 clockwise" in page.locator(".instruction").inner_text()
    assert (on_first_screen(board), on_first_screen(page.locator(".buttons")), fits_the_width(page)) == (True,) * 3
    assert "This is not the board" in page.locator("figure:has(img)").inner_text()
    page.emulate_media(media="print")
    assert page.locator(".board:visible").count() == 12
