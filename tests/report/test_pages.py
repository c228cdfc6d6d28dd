"""The web pages, in a real browser."""

import io
import math
import re
import shutil
from dataclasses import replace
from functools import partial
from itertools import combinations

import pypdf
import pytest
from markdown_it import MarkdownIt
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright
from processes import REPOSITORY, installed, parts

from everyway import Roulette, load
from everyway.audit.recount import recount
from everyway.cluster.reaching import Cluster
from everyway.report import pages
from everyway.report.model import report_of
from everyway.store.layout import REPORTS, Store
from everyway.store.peers import Peers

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
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.set_default_timeout(15_000)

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


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")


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
    # The answers come first, and the rest is folded away.
    assert (on_first_screen(page.locator(".index b").first), page.locator(".index a").count()) == (True, 10)
    assert on_first_screen(page.get_by_text("48 ways are just one folding, turned and mirrored"))
    assert page.evaluate("document.documentElement.scrollHeight") < 8000
    assert [table.locator("tbody tr").count() for table in page.locator(".answers").all()] == [1, 8, 1]
    page.get_by_role("link", name='snake "king" into').click()
    assert on_first_screen(page.locator("tr:target").get_by_text("192"))
    unfold(page)
    assert HOSTILE in page.locator(".dataset").all_inner_texts()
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
    # A game, the heat map and the growth; a snake and 20 foldings; two of the survey; the task times.
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 27
    assert page.evaluate("[...document.images].every(image => image.width > 0.95 * image.naturalWidth)")
    assert fits_the_width(page)
    assert (
        page.locator(".answer .count").all_inner_texts().count("3,856 solutions\nmatches a publication: OEIS A141599")
    )
    words = page.locator("body").text_content()
    for text in (
        "Encyclopedia of Integer Sequences",
        "24 snakes with 2 straight joints",
        "142 foldings up to reversal",
        "1 class\n",
    ):
        assert text in words
    assert all(word in page.locator("dl").inner_text() for word in ("M multiplies", "IM9RQ mirrors", "a set of"))

    # Each puzzle opens with a picture and two sentences, and then its counts.
    openings = page.locator("h2 + .introduction:has(+ .answers)").all()
    assert [(one.locator("figure").count(), one.locator("> p").inner_text().count(".")) for one in openings] == [
        (1, 2),
        (1, 2),
        (0, 2),
    ]
    page.add_style_tag(content="html { font-size: 130%; }")
    assert fits_the_width(page)


def test_each_figure_of_the_records_has_its_standing_on_screen_and_on_paper(command, visit, tmp_path):
    command("report", shutil.copytree(REPOSITORY / "results" / "records", tmp_path / "records"))
    page = visit(tmp_path / "records" / "report.html")
    *rings, _, survey = (" ".join(row.split()) for row in page.locator(".answers tbody tr").all_inner_texts())
    assert "158,606,672 Solutions: matches a publication. Classes: matches a second method." in rings[0]
    assert "Classes: worked out from figures of two methods." in rings[1]
    assert not [ring for ring in rings if "the same" in ring]
    assert [ring for ring in rings if "This rests on one method." in ring] == [rings[4]]
    assert "3x3x4 box 8,762,892 matches an earlier run of ours" in survey
    assert ("build" in page.locator("body").inner_text().partition("Words")[0], fits_the_width(page)) == (False, True)

    numbers = page.locator(".answers b, .index b").all_inner_texts()
    paper = "\n".join(sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages)
    assert ("1,783,067,093,462,496" in numbers, paper.count("1,783,067,093,462,496")) == (True, 3)
    assert [number for number in numbers if paper.count(number) < 2] == []
    assert "classes under IR" in paper

    unfold(page)
    twenty, ours, *_, snake, _ = page.locator(".answer").all_inner_texts()
    assert "On a ring of 20, M multiplies by 3, 7 or 9." in twenty
    links = {link.get_attribute("href") for link in page.locator(".count a").all()}
    assert {
        "https://github.com/QuinnArthurBaker/Constructive-Ordering-Finder",
        "https://arxiv.org/abs/cond-mat/0107554",
    } <= links
    assert not re.search(r"(?<![\d,])1 (snakes|straight joints)|results/records", page.locator("body").inner_text())
    assert "roulette-22-signs-count, which counts by signs" in ours
    assert "finds as many solutions, and the same digest" in snake
    assert "Signed share, sign vectors" in page.locator("dl").inner_text()
    markdown = (tmp_path / "records" / "REPORT.md").read_text()
    assert "classes under" not in re.sub("<details.*?</details>", "", markdown, flags=re.DOTALL)
    assert "| snakes that fold | 8,762,892 | matches an earlier run of ours |" in markdown
    page.add_style_tag(content="html { font-size: 130%; }")
    assert fits_the_width(page)

    page.reload()
    page.set_viewport_size({"width": 360, "height": 720})
    unfold(page)
    clipped = "all => all.filter(one => one.scrollWidth > one.clientWidth).map(one => one.innerText)"
    assert page.locator(".count").evaluate_all(clipped) == []
    assert "by cosets, by halves and by signs" in page.locator(".answer").nth(2).inner_text()

    page.reload()
    page.set_viewport_size({"width": 794, "height": 1123})  # A4
    page.emulate_media(media="print")
    assert page.locator(".count").evaluate_all(clipped) == []


def test_the_end_of_the_default_job_fits_a_terminal(store, command):
    done = command("all", "--out", "store")
    assert max(len(line) for line in (done.out + done.err).splitlines() if str(store) not in line) <= 100


def test_a_report_on_a_damaged_store_says_so_first_and_names_no_place_on_this_machine(store, command, visit):
    parts(store / "roulette-12")[0].unlink()
    assert command("report", store, "roulette-12", "snake-kev").status == 1
    assert not [file for file in REPORTS if str(store) in (store / file).read_text()]
    page = visit(store / "report.html")
    opening = page.locator("h1").inner_text() + page.locator(".opening").inner_text()
    assert ("1 of 2 datasets (roulette-12)" in opening, "Every" in opening, "counted again" in opening) == (1, 0, 0)
    assert "roulette-12/solutions/part-000000.parquet is missing" in page.locator("div.wrong").inner_text()


def recounted(store, name):
    return recount(Store.at(store).dataset(name), Cluster(), Peers(Store.at(store)))


def test_no_label_of_a_picture_is_clipped_or_hidden(store):
    found = [recounted(store, name) for name in ("roulette-12", "survey-3x3x3")]
    exhibits = [
        exhibit for one in found for exhibit in one.puzzle.presenter.exhibits(one.puzzle, one.tally, one.examples)
    ]
    exhibits += Roulette.presenter.overview([(Roulette(28), {"solutions": 2 * 10**17})])
    exhibits.append(pages.task_times({"roulette-24-signs-count" * 3: [0.001, 1000], "other": [1]}))
    for picture in (exhibit.content for exhibit in exhibits if isinstance(exhibit.content, Figure)):
        FigureCanvasAgg(picture).draw()
        whole = picture.get_tightbbox().transformed(picture.dpi_scale_trans)
        assert (whole.min >= -1).all()
        assert (whole.max <= picture.bbox.max + 1).all()
        boxes = [text.get_window_extent() for axes in picture.axes for text in axes.texts]
        assert not [pair for pair in combinations(boxes, 2) if pair[0].overlaps(pair[1])]


def test_300_datasets_make_a_page_of_under_3_mb(store):
    found = recounted(store, "snake-king")
    report = report_of([found])
    (section,) = report.sections
    others = [found._replace(summary=replace(found.summary, name=f"king-{number}")) for number in range(300)]
    answers = [section.answers[0]._replace(members=[other]) for other in others]
    page = pages.report_page(report._replace(sections=[section._replace(answers=answers)]))
    assert (len(page) < 3e6, page.count('class="answer"'), "more have no pictures" in page) == (True, 300, True)


@pytest.fixture
def king(store, command, visit, tmp_path):
    assert command("show", store, "snake-king", "--from-end", "--html", "snake.html").status == 0
    return visit(tmp_path / "snake.html")


def floor_of(page):
    return page.locator(".view polygon").first.get_attribute("points")


@pytest.mark.parametrize("down", [10, -110])
def test_a_view_turned_by_touch_stays_through_a_step_until_it_is_reset(king, down):
    floor = partial(floor_of, king)
    start = floor()
    drag(king, king.locator(".view"), 80, down)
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
    for _ in range(5):
        king.keyboard.press("Tab")
    king.keyboard.press("Enter")
    assert shown()[0] == 3
    king.locator(".slider").fill("46")
    assert shown() == (46, 2, 64, [2] * 3)
    assert "the snake is finished" in king.locator(".instruction").inner_text()
    assert fits_the_width(king)
    assert [
        len({cell.bounding_box()["y"] for cell in layer.locator("td").all()})
        for layer in king.locator(".layers table").all()
    ] == [4] * 4


def test_a_printed_snake_has_the_whole_box_and_every_step(king):
    king.emulate_media(media="print")
    assert (king.locator(".whole .cube:visible").count(), king.locator(".all-steps li:visible").count()) == (64, 46)
    assert not king.locator("button:visible").count()
    assert "Drag" not in king.locator("body").inner_text()


def test_the_box_is_turned_by_keyboard(king):
    views = [floor_of(king)]
    for key in ("Shift+ArrowLeft", "Tab", "ArrowUp", "ArrowRight"):
        king.keyboard.press(key)
        views.append(floor_of(king))
    assert (len(set(views)), "Step 1 of" in king.locator(".instruction").inner_text()) == (4, True)


def test_any_step_is_reached_by_the_slider_or_the_strip_and_survives_a_reload(king):
    king.locator(".slider").fill("30")
    king.reload()
    assert (king.url.endswith("#step-30"), "Step 30 of" in king.locator(".instruction").inner_text()) == (True, True)
    king.locator(".flat path").last.click()
    king.get_by_text("Step 46 of 46").wait_for()


def test_only_a_step_that_the_user_takes_is_remembered(king):
    plain = king.url
    king.locator(".slider").fill("30")
    king.locator("h1").click()
    king.keyboard.press("Home")
    king.locator(".flat path").last.click()
    king.get_by_text("Step 46 of 46").wait_for()
    king.go_back()
    king.get_by_text("Step 30 of 46").wait_for()
    king.goto(plain + "#step-5")
    king.reload()
    king.get_by_text("Step 5 of 46").wait_for()
    king.goto(plain)
    assert king.locator(".slider").input_value() == "30"


def test_on_a_phone_held_sideways_the_box_is_large_and_beside_the_buttons(king):
    king.set_viewport_size({"width": 720, "height": 340})
    view, buttons = (king.locator(part).bounding_box() for part in (".view", ".buttons"))
    assert view["height"] > 270, view
    assert max(view["y"] + view["height"], buttons["y"] + buttons["height"]) <= 340, (view, buttons)


def test_a_turned_view_survives_a_reload_and_a_phone_is_told_of_no_keys(king):
    drag(king, king.locator(".view"), 80, 10)
    king.get_by_role("button", name="Next").tap()
    turned = floor_of(king)
    king.reload()
    assert (floor_of(king), "Shift" in king.locator("body").inner_text()) == (turned, False)


def test_a_new_tab_comes_back_to_the_step_and_the_view_of_that_folding_and_end(browser, command, tmp_path):
    for file, options in (("first", []), ("last", ["--from-end"])):
        assert command("snake", "kev", "--html", f"{file}.html", *options).status == 0
    command("show", "results/latest", "snake-kev", "--from-end", "--html", "shown.html")
    assert (tmp_path / "last.html").read_text() == (tmp_path / "shown.html").read_text()
    with browser.new_context(viewport=PHONE, offline=True) as context:

        def opened(file, address=""):
            (page := context.new_page()).goto((tmp_path / file).as_uri() + address)
            return page

        start = floor_of(page := opened("first.html"))
        assert on_first_screen(page.get_by_text("Drag the box"))
        for key in ("ArrowRight", "ArrowRight", "Shift+ArrowLeft"):
            page.keyboard.press(key)
        turned = floor_of(page)
        page.close()
        visits = (opened(*where) for where in (["first.html"], ["last.html"], ["first.html", "#step-7"]))
        found = [(page.locator(".slider").input_value(), floor_of(page)) for page in visits]
    assert found == [("3", turned), ("1", start), ("7", turned)]


def test_the_opening_view_hides_no_cell_and_has_front_edges_and_the_strip_grows_with_the_screen(king):
    centres = king.evaluate("CUBES.map(cube => project(cube.place, START).slice(0, 2))")
    assert min(math.dist(*pair) for pair in combinations(centres, 2)) > 24  # A step between cells is 100.
    assert king.locator(".view .edges").count() == 3
    narrow = king.locator(".flat path").first.bounding_box()["width"]
    king.set_viewport_size({"width": 1280, "height": 800})
    assert king.locator(".flat path").first.bounding_box()["width"] > 1.5 * narrow


def test_without_javascript_a_page_says_so_and_has_every_step(browser, command, tmp_path):
    page = browser.new_page(viewport=PHONE, java_script_enabled=False, offline=True)
    for typed, steps in (("0 1 3 2 6 7 5 4 --box 2x2x2", 7), ("1,6,3,4,5,2,7", 8)):
        command("show", *typed.split(), "--html", "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        assert "JavaScript is off" in page.locator("noscript p:visible").inner_text()
        assert "the picture" not in page.locator("body").inner_text()
        assert (page.locator(".all-steps li:visible").count(), page.locator("button:visible").count()) == (steps, 0)
    page.close()


def test_a_game_that_was_typed_as_notes_gets_the_notes_and_the_board(command, visit, tmp_path):
    command("show", "F E C A G D Ab Db Eb Gb Bb B", "--html", "row.html")
    page = visit(tmp_path / "row.html")
    page.goto(page.url + "#step-7")
    page.get_by_text("Step 7 of 12").wait_for()
    assert page.locator("h1").inner_text() == "The row F E C A G D Ab Db Eb Gb Bb B"
    assert "From Ab to Db." in page.locator(".instruction").inner_text()
    assert on_first_screen(page.locator(".board:visible"))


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


def test_two_solutions_in_one_notebook_are_stepped_through_apart(store, visit, tmp_path):
    shown = load(store, "snake-kev").snake.show(), load(store, "snake-king").snake.show()
    (tmp_path / "notebook.html").write_text(
        "<meta name='viewport' content='width=device-width'>" + "".join(one._repr_html_() for one in shown)
    )
    page = visit(tmp_path / "notebook.html")
    first, second = (page.locator("iframe").nth(at).content_frame for at in (0, 1))
    first.get_by_text("Next").click()
    second.locator(".flat a").last.click()
    expect(second.locator(".slider")).to_have_value(second.locator(".slider").get_attribute("max"))
    assert (first.locator(".slider").input_value(), page.url) == ("2", (tmp_path / "notebook.html").as_uri())
