"""The HTML report in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from gallery import make_reports
from steadygate.core.formats import FORMATS

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CLIPPED_LABELS = """() => [...document.querySelectorAll("svg text")].filter(text => {
    const inner = text.getBoundingClientRect();
    const outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 2;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def reports():
    return make_reports()


def open_report(browser, report, **settings):
    page, requests = browser.new_page(**settings), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: requests.append(message.text))
    path = Path("report.html").resolve()
    path.write_bytes(FORMATS["html"].render(report))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    return page


@pytest.mark.parametrize("width", [360, 1280])
def test_every_report_fits_the_screen_and_opens_with_its_verdict(browser, reports, width):
    for name, report in reports.items():
        page = open_report(browser, report, viewport={"width": width, "height": 700})
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert page.title() == f"Steadygate: {report.verdict.upper()}"
        assert page.locator("h1").bounding_box()["y"] < 50
        assert page.locator("img, script").count() == 0
        assert page.evaluate(CLIPPED_LABELS) == [], name
        page.close()


def test_dark_mode_recolours_the_plots_and_print_unfolds_the_detail(browser, reports):
    page = open_report(browser, reports["refits"], color_scheme="dark")
    ink = "getComputedStyle(document.querySelector('svg .ink')).color"
    assert page.evaluate(ink) == "rgb(230, 237, 243)"
    folded = "document.querySelector('details table').checkVisibility()"
    assert not page.evaluate(folded)
    page.emulate_media(media="print")
    assert page.evaluate(ink) == "rgb(31, 35, 40)"
    assert page.evaluate(folded)
