"""The page in headless Chromium. Playwright cannot drive Debian's Firefox, which lacks a command it needs."""

import json
import re
import shutil
import subprocess
import unicodedata

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pyproj import Transformer

from gridet.output.styles import RAMPS

pytestmark = pytest.mark.slow

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
LAPTOP, PHONE = 1366, 360


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Open a run's report. Any error in the page, and any request for another file, fails the test."""
    faults, contexts = [], []

    def open_page(run, width=LAPTOP, **options):
        contexts.append(context := browser.new_context(offline=True, **options))
        page, address = context.new_page(), (run / "report.html").as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request",
            lambda request: request.url.startswith((address, "data:", "blob:")) or faults.append(request.url),
        )
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def annual(small_run):
    maps = xr.load_dataset(small_run / "et.nc", decode_coords="all")
    return maps["et"].groupby("time.year").sum(skipna=False).rio.write_crs(maps.rio.crs)


def pixel_of(page, row, column):
    """Where a cell's middle is on the canvas, whose frame is centred and starts at the top."""
    left, top, right, bottom = page.evaluate("data.basemap.frame")
    width = page.locator("#explore-map canvas").bounding_box()["width"]
    zoom = min(width / (right - left), 500 / (bottom - top))
    return {"x": width / 2 + (column + 0.5 - (left + right) / 2) * zoom, "y": (row + 0.5 - top) * zoom}


def colour_at(page, pixel):
    return page.locator("#explore-map canvas").evaluate(
        """(canvas, {x, y}) => {
            const sharpness = canvas.width / canvas.clientWidth;
            const { data } = canvas.getContext("2d").getImageData(x * sharpness, y * sharpness, 1, 1);
            return [...data].slice(0, 3);
        }""",
        pixel,
    )


def test_stepping_through_the_years_recolours_the_map(visit, small_run, annual):
    page = visit(small_run)
    low, high = page.evaluate("[data.layers.steps.low, data.layers.steps.high]")
    ramp = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMPS["water"]]).T

    def check(year):
        assert page.inner_text("#step-label") == str(year)
        value = annual.sel(year=year)[15, 9].item()
        expected = [np.interp(value, np.linspace(low, high, 7), channel) for channel in ramp]
        np.testing.assert_allclose(colour_at(page, pixel_of(page, 15, 9)), expected, atol=1.5)

    check(2018)
    assert page.is_disabled("#next")
    page.click("#previous")
    check(2017)
    page.press("#step", "Home")
    check(2011)
    page.click("#next")
    check(2012)
    page.click(".layers :text-is('Mean rain minus ET')")
    assert page.inner_text("#step-label") == "All years" and page.is_disabled("#step")
    assert page.inner_text("#map-title") == page.inner_text("#cell-facts dt") == "Mean rain minus ET"


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_clicking_a_cell_shows_its_series(visit, small_run, annual, width):
    page = visit(small_run, width)
    canvas, cell = page.locator("#explore-map canvas"), annual[:, 6, 7]
    canvas.click(position=pixel_of(page, 6, 7))
    lon, lat = Transformer.from_crs(annual.rio.crs, 4326, always_xy=True).transform(cell["x"], cell["y"])
    assert page.inner_text("#cell-place") == f"The cell at {lat:.2f}°N, {lon:.2f}°E"
    facts = page.locator("#cell-facts dd").all_inner_texts()
    assert facts[:2] == [f"{cell[-1]:.0f} mm a year", f"{cell.mean():.0f} mm a year"]
    points = page.locator("#cell-chart path").last.get_attribute("d").split("h0")[:-1]
    assert np.corrcoef([float(point.split(",")[1]) for point in points], cell)[0, 1] < -0.999

    canvas.click(position={"x": 2, "y": 2})
    assert page.locator("#cell-facts dd").all_inner_texts() == facts
    page.press("#explore-map", "ArrowDown")
    assert page.locator("#cell-facts dd").first.inner_text() == f"{annual[-1, 7, 7]:.0f} mm a year"


@pytest.fixture(scope="module")
def full_run(cli, small_run, tmp_path_factory):
    """With trends, and a zone called Hétao."""
    run = shutil.copytree(small_run, tmp_path_factory.mktemp("full") / "run")
    box = {
        "type": "Polygon",
        "coordinates": [[[107, 40.4], [109, 40.4], [109, 41.2], [107, 41.2], [107, 40.4]]],
    }
    zone = {"type": "Feature", "properties": {"name": "Hétao"}, "geometry": box}
    (run / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [zone]}))
    cli("trend", run)
    cli("report", run, "--zones", run / "zones.geojson")
    return run


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_the_page_fits_the_screen_and_every_drawing_appears(visit, full_run, width):
    page = visit(full_run, width)
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0
    assert page.locator(".map canvas:visible").count() == 6 and page.locator(".chart svg path").count() == 5
    assert page.evaluate(
        "document.images.length && [...document.images].every((image) => image.naturalWidth)"
    )


def test_the_numbers_of_a_cell_the_region_and_a_table_are_saved(visit, full_run, annual):
    page = visit(full_run)

    def saved(link):
        with page.expect_download() as download:
            page.locator(link).first.click()
        assert download.value.suggested_filename.endswith(".csv")
        return pd.read_csv(download.value.path(), encoding="utf-8-sig")

    page.locator("#explore-map canvas").click(position=pixel_of(page, 6, 7))
    np.testing.assert_allclose(saved("#save-cell").iloc[:, 1], annual[:, 6, 7], atol=0.02)
    np.testing.assert_allclose(saved("#save-series")["ET (mm a year)"], annual.mean(("y", "x")), atol=0.02)
    cells = annual[-1].to_series().dropna().reset_index()
    lon, lat = Transformer.from_crs(annual.rio.crs, 4326, always_xy=True).transform(cells["x"], cells["y"])
    whole = saved("#save-map")
    np.testing.assert_allclose(whole["ET in 2018 (mm a year)"], cells["et"], atol=0.02)
    np.testing.assert_allclose(whole[["Longitude", "Latitude"]], np.c_[lon, lat], atol=0.001)
    slopes = pd.read_csv(full_run / "trend" / "regional_trends.csv")["ols_slope"]
    np.testing.assert_allclose(saved("#trend .table .save")["Trend (mm each year)"], slopes, rtol=1e-5)
    assert not page.locator("figure:has(table, .chart):not(:has(.save))").count()
    assert "−" not in "".join(page.locator("td").all_inner_texts())


def test_printing_unfolds_everything_and_draws_every_layer(visit, full_run):
    page = visit(full_run)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("img:visible").count() == page.locator("img").count()
    assert page.locator("#other-layers .key:not(:empty)").count() == page.locator(".layers input").count()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not page.locator("details[open]").count()


def test_the_pdf_holds_every_figure_and_table_and_names_its_maps(visit, full_run):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, of poppler-utils")
    page = visit(full_run, PHONE)
    page.click(".layers :text-is('Mean rain minus ET')")
    printed = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=page.pdf(format="A4")).decode()
    wanted = page.locator("figcaption, .layers span, td:last-child").all_text_contents()

    def squeezed(text):
        return re.sub(r"\s|SaveasCSV|in2018", "", "".join(unicodedata.normalize("NFKC", text).split()))

    assert [text for text in wanted if squeezed(text) not in squeezed(printed)] == []


def test_a_tap_on_a_phone_shows_values_in_view(visit, small_run, annual):
    page = visit(small_run, PHONE, has_touch=True)
    taps = {
        "#explore-map canvas": (pixel_of(page, 6, 7), f"{annual[-1, 6, 7]:.0f} mm a year"),
        "#mean-map canvas": (pixel_of(page, 6, 7), f"{annual[:, 6, 7].mean():.0f} mm a year"),
        "#series-chart svg": ({"x": 318, "y": 90}, f"2018\nET: {annual[-1].mean():.0f} mm"),
    }
    for drawing, (position, words) in taps.items():
        page.tap(drawing, position=position)
        box = page.locator("#tip").bounding_box()
        assert page.inner_text("#tip").startswith(words)
        assert 0 <= box["x"] <= PHONE - box["width"] and 0 <= box["y"] <= 800 - box["height"]


def test_places_are_found_by_coordinates_and_by_name(visit, full_run, annual):
    page = visit(full_run)
    cell = annual[-1, 6, 7]
    lon, lat = Transformer.from_crs(annual.rio.crs, 4326, always_xy=True).transform(cell["x"], cell["y"])

    def find(text):
        page.fill("#place", text)
        page.press("#place", "Enter")
        return page.inner_text("#not-found") or page.inner_text("#cell-place")

    minutes = f"{int(lat)}°{lat % 1 * 60:.0f}'N {int(lon)}°{lon % 1 * 60:.0f}'E"
    for text in (
        f"{lat:.2f}, {lon:.2f}",
        f"{lon:.2f} {lat:.2f}",
        f"{lat:.2f}; {lon:.2f}".replace(".", ","),
        minutes,
    ):
        find("39, 109")
        assert find(text) == f"The cell at {lat:.2f}°N, {lon:.2f}°E"
    assert "outside the map" in find("40.4N 3.7W") and "Nothing here has that name" in find("Madrid")
    find("hetao")
    assert page.locator("#cell-facts dd").last.inner_text() == "Hétao"
    page.locator("#explore-map canvas").hover(position=pixel_of(page, 6, 7))
    shown = re.search(r"(\S+)°N, (\S+)°E", page.inner_text("#tip")).groups()
    np.testing.assert_allclose(np.array(shown, float), [lat, lon], atol=0.03)


def test_markup_in_names_is_shown_and_never_run(visit, odd_run, odd_names):
    region, stations = odd_names
    page = visit(odd_run, PHONE)
    assert page.inner_text("h1") == region and page.title().startswith(region)
    page.click("#quality summary")
    assert set(stations) <= set(page.locator("#quality details td:first-child").all_inner_texts())
    assert page.evaluate("window.struck") is None
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    page.click("#previous")
    assert page.inner_text("#step-label") == "2016-06"


def test_chinese_names_have_glyphs(visit, odd_run):
    if not shutil.which("fc-list") or not subprocess.check_output(["fc-list", ":lang=zh"]):
        pytest.skip("needs a Chinese font, such as fonts-wqy-microhei")
    page = visit(odd_run)
    page.click("#quality summary")
    for name in (page.locator("h1"), page.get_by_role("cell", name="鄂尔多斯").first):
        # Without glyphs, all characters would be drawn as the same box.
        handle, drawn = name.element_handle(), []
        for character in "黄河":
            handle.evaluate("(node, text) => (node.textContent = text)", character)
            drawn.append(handle.screenshot())
        assert drawn[0] != drawn[1]


def test_the_methods_can_be_copied(visit, small_run):
    page = visit(small_run)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#copy")
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("Monthly actual evapotranspiration") and "Geurts, P." in copied
