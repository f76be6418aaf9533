"""The pages, in Chromium."""

import base64
import datetime
import io
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from full_plan import TOO_LARGE, full_plan
from PIL import Image

from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.report.backtest_page import DayPlan, ReplayedDay, backtest_page

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

PAPER = "#f8f9fb"
BLUE, ORANGE, MARKER, GHOST = (31, 111, 208), (217, 96, 11), (253, 226, 129), (210, 214, 220)
MARKUP = ["</script><script>window.ran=1</script>", "<img src=x onerror=ran=1>", "<!--$data&amp;"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(has_touch=True)
    page.requests, page.faults = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda message: page.faults.append(message.text))  # such as a blocked fetch
    return page


@pytest.fixture
def visit(tab, tmp_path):
    """Open a plan or a page's bytes. It must raise nothing, and without tiles request nothing."""
    path, allowed = tmp_path / "page.html", []

    def visit(content, tiles=None, width=1100):
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            content.write(path, tiles=tiles)
        allowed.extend([tiles.partition("{")[0]] if tiles else [])
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto(path.as_uri())
        settle(tab)
        return tab

    tab.requests.clear()
    tab.faults.clear()
    yield visit
    assert tab.faults == []
    assert {url for url in tab.requests if not url.startswith(tuple(allowed))} == {path.as_uri()}


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def place(page, node, name="map"):
    """Where a node is in the window."""
    x, y, box = page.evaluate(
        f"[...{name}.view.at({node}), {name}.canvas.getBoundingClientRect().toJSON()]"
    )
    return np.array([box["x"] + x, box["y"] + y])


def painted(page, colour, where="#map"):
    """How many of a map's pixels have that colour."""
    settle(page)
    address = page.locator(f"{where} canvas").evaluate("(canvas) => canvas.toDataURL()")
    drawn = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    pixels = np.array(Image.alpha_composite(Image.new("RGBA", drawn.size, PAPER), drawn))[..., :3]
    return int((np.abs(pixels.astype(int) - colour).max(axis=2) < 4).sum())


def count_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf()))


def words(page, selector):
    return " ".join(" ".join(page.locator(selector).all_inner_texts()).split())


def test_the_figures_loads_and_notices(visit):
    page = visit(full_plan())
    assert words(page, "h1") == "Plan for Monday 23 March 2026"
    assert words(page, "#figures dd") == "2 4 25.0 120.00 +25% 80%"
    assert words(page, ".opener >> nth=1").endswith(
        "cost 5.00 · 08:00\u201308:30 · does not return"
    )
    assert words(page, ".limits >> nth=0") == "load 7 / 10 volume 2 / 8 shift 01:05 / 08:00"
    bars = [bar.bounding_box()["width"] for bar in page.locator(".bar, .bar span").all()]
    assert np.divide(bars[1::2], bars[::2]) == pytest.approx(
        [0.7, 0.25, 65 / 480, 0.75, 0.75], abs=0.01
    )
    assert words(page, ".unserved li") == f"Piano: {TOO_LARGE}"
    assert words(page, ".changes li") == (
        "Added: Café Noël Dropped: Closed shop Moved to another route: Hotel"
    )
    page.click(".shortest summary")
    assert words(page, ".shortest td") == "Distance 25.0 20.0 Cost 120.00 10.00 Routes 2 1"


def test_routes_and_layers_switch_on_and_off(visit):
    page = visit(full_plan())
    assert min(painted(page, colour) for colour in (BLUE, ORANGE, MARKER)) > 200
    before = painted(page, GHOST)
    page.get_by_label("Show R2").uncheck()
    page.get_by_label("Unfamiliar arcs").uncheck()
    page.get_by_label("Cheapest plan").check()
    assert (painted(page, ORANGE), painted(page, MARKER)) == (0, 0)
    assert painted(page, GHOST) > before + 1000
    page.click("text=Hide all")
    assert painted(page, BLUE) == 0


def test_pointing_gives_each_arcs_reason(visit):
    page = visit(full_plan())
    for ends, text in {
        (0, 1): "Depot → Baker R1 Van distance 5.0 driven on 11 of the last 12 Mondays",
        (1, 2): "Baker → Café Noël R1 Van distance 5.0 never driven",
        (5, 5): f"Piano load 50 · volume 3 Not served: {TOO_LARGE}",
    }.items():
        page.mouse.move(*np.mean([place(page, node) for node in ends], axis=0))
        assert words(page, ".tooltip") == text
    page.mouse.move(*(place(page, 4) + place(page, 0)) / 2)  # the bike does not drive back
    assert page.locator(".tooltip").is_hidden()


def test_the_map_follows_wheel_drag_keys_buttons_and_fingers(visit):
    page = visit(full_plan())
    depot, baker = place(page, 0), place(page, 1)
    assert baker[1] < depot[1]  # north is up

    def stretch():
        return (place(page, 0) - place(page, 1))[1] / (depot - baker)[1]

    page.mouse.move(*depot)
    page.mouse.wheel(0, -200)
    settle(page)
    assert stretch() > 1.3
    assert place(page, 0) == pytest.approx(depot, abs=1)
    page.mouse.down()
    page.mouse.move(depot[0] + 40, depot[1] + 30)
    page.mouse.up()
    page.keyboard.press("ArrowRight")
    assert place(page, 0) - depot == pytest.approx([-40, 30], abs=1)
    page.get_by_label("Show everything").click()
    page.get_by_label("Zoom out").click()
    assert stretch() == pytest.approx(1 / 1.6)

    touch = page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 40), ("touchMove", 80), ("touchEnd", 80)):
        fingers = [{"x": depot[0] + side * gap, "y": depot[1], "id": side + 1} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    settle(page)
    assert stretch() == pytest.approx(2 / 1.6)


def test_finding_a_stop_opens_its_route_with_times_against_windows(visit):
    page = visit(full_plan())
    page.fill("#find", "NOEL")
    page.press("#find", "Enter")
    assert words(page, ".visit.selected") == (
        "2 Café Noëladded 08:35 load 4 · volume 1 window 09:00\u201310:00 · wait 25 min"
    )
    box = page.locator("#map").bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert place(page, 2) == pytest.approx(middle, abs=1)
    page.touchscreen.tap(*middle)
    assert "arrives 08:35" in words(page, ".tooltip")


def test_printing_gives_a_page_for_each_route_that_is_shown(visit):
    page = visit(full_plan())
    assert count_pages(page) == 3  # the last lists what is not served
    page.get_by_label("Show R2").uncheck()
    assert count_pages(page) == 1
    cells = page.locator(".sheet tbody tr >> nth=1").locator("td").all_text_contents()
    assert cells[2:8] == [
        *("08:20", "08:00\u201308:20", "3", "1", "5.0"),
        "driven on 11 of the last 12 Mondays",
    ]


@pytest.mark.parametrize("geographic", [False, True])
def test_a_route_of_up_to_twenty_stops_takes_one_page(visit, geographic):
    routes = np.split(np.arange(1, 69), [14, 30, 48])
    problem = Problem(np.random.default_rng(0).random((69, 2)), geographic=geographic)
    assert count_pages(visit(Plan.from_nodes(problem, routes))) == 4


def test_users_text_stays_text(visit):
    ids = ["__proto__", *MARKUP, " 0\x01\u2028 7", "=1+1"]
    page = visit(full_plan(ids, van=MARKUP[1], name=MARKUP[0], zones=ids, date=None))
    page.mouse.click(*place(page, 2))
    page.pdf()
    assert page.title() == f"Plan for {MARKUP[0]}"
    assert set(ids) <= set(page.locator("bdi").all_text_contents())
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [
        *(None, 0, 2)
    ]


def test_tiles_are_fetched_on_request_and_lie_under_their_places(visit, tab):
    under_depot = "https://tiles.invalid/13/4187/2778.png"  # 50 N 4 E is by its western edge

    def serve(route):
        tile, colour = io.BytesIO(), "black" if route.request.url == under_depot else "white"
        Image.new("RGB", (256, 256), colour).save(tile, "png")
        route.fulfill(body=tile.getvalue())

    tab.route("https://tiles.invalid/**", serve)
    with tab.expect_response(under_depot):
        page = visit(full_plan(), tiles="https://tiles.invalid/{z}/{x}/{y}.png")
    page.evaluate("Promise.all([...map.tiles.images.values()].map((image) => image.decode()))")
    settle(page)
    (x, y), screen = place(page, 0), Image.open(io.BytesIO(page.screenshot())).convert("L")
    assert screen.getpixel((x + 20, y + 20)) < 128 < screen.getpixel((x - 20, y + 20))
    assert words(page, ".credit") == "Map: tiles.invalid"


def test_a_narrow_window_keeps_the_map_and_the_routes(visit):
    page = visit(full_plan(["Depot", "A", "B", "C", "D", "x" * 200], van="y" * 200), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("document.querySelector('aside').scrollWidth") <= 360
    assert page.locator("#map").bounding_box()["height"] > 200


@pytest.mark.parametrize(
    ("problem", "routes", "scale"),
    [
        (Problem(matrix=[[0, 3, 4], [3, 0, 5], [4, 5, 0]]), [[1, 2]], "Places are estimated"),
        (Problem([(1, 1), (1, 1)]), [[1]], "0.1"),
        (Problem([(1, 1)]), [], "0.1"),
        (Problem([(-17, 179.99), (-17, -179.99)], geographic=True), [[1]], "200 m"),
    ],
)
def test_maps_without_coordinates_or_size_or_across_the_date_line(visit, problem, routes, scale):
    page = visit(Plan.from_nodes(problem, routes))
    assert words(page, ".scale").startswith(scale)
    assert painted(page, (24, 33, 47)) > 100  # the depot


def test_one_stop_among_thousands_can_be_found(visit):
    problem = Problem(np.random.default_rng(0).random((5001, 2)))
    by_height = 1 + np.argsort(problem.points[1:, 1])
    routes = [sorted(row, key=lambda n: problem.points[n, 0]) for row in np.split(by_height, 50)]
    page = visit(Plan.from_nodes(problem, routes))
    page.fill("#find", "432")
    page.press("#find", "Enter")
    page.mouse.move(*place(page, 432))
    assert words(page, ".tooltip strong >> nth=0") == words(page, ".selected button") == "432"


def test_the_backtest_shows_planned_beside_driven(visit):
    monday = Problem(
        [(0, 0), (3, 0), (3, 4), (0, 4)],
        ids=["D", "A", "B", MARKUP[0]],
        date=full_plan().problem.date,
    )
    tuesday = replace(monday, date=monday.date + datetime.timedelta(1))
    driven, other = [[1, 2, 3]], MARKUP[1]
    days = [
        ReplayedDay(monday, driven, {other: DayPlan(None, 1, 1), "hybrid": DayPlan(driven, 0, 0)}),
        ReplayedDay(
            tuesday,
            driven,
            {other: DayPlan(None, 1, 1), "hybrid": DayPlan([[3], [1, 2]], 0.25, 0.25)},
            vehicles=["Van"],
            note="Overloaded.",
        ),
    ]
    table = [("method", "arcs"), (other, "100%"), ("hybrid", "12.5%")]
    page = visit(backtest_page(table, days, ["A note."], first="hybrid"))
    assert words(page, "#methods .chosen, #notes") == "hybrid 12.5% A note."
    assert painted(page, MARKER, "#planned .map") == 0

    page.get_by_label("Later day").click()
    assert words(page, "#figures dd, #note") == "25% 25% +42.9% Overloaded."
    assert [page.locator(f"#{side} li mark").count() for side in ("planned", "driven")] == [2, 1]
    assert painted(page, MARKER, "#driven .map") > 200
    assert page.locator("#driven li").text_content() == f"Van → A → B → {MARKUP[0]} → D"
    assert words(page, "#planned li >> nth=0") == "R1 → A → B → D"  # as its driven like is first
    page.locator("#planned").get_by_label("Zoom in").click()
    left, right = (
        place(page, 2, name) - place(page, 0, name) for name in ("plannedMap", "drivenMap")
    )
    assert left == pytest.approx(right)

    page.click("#methods tbody tr >> nth=0")
    assert words(page, "#planned h3") == f"Planned by {other} · no plan was found"
