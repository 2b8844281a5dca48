"""The page for a reader who has nothing else."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
import rioxarray
import xarray as xr

from gridet.report import report_run
from gridet.report.parts import Table
from gridet.report.wording import for_reader, signed


@pytest.fixture(scope="module")
def spain(cli, shared, tmp_path_factory):
    """Five months are missing everywhere, and the mountains are unlike every station."""
    folder, run = shared / "spain", tmp_path_factory.mktemp("spain") / "run"
    inputs = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
    options = [word for name, file in inputs.items() for word in (f"--{name}", folder / file)]
    cli("simulate", *options, "--resolution", 40000, "--years", "2015-2020", "--out", run)
    return run


@pytest.fixture(scope="module")
def page(spain, read_page):
    return read_page(spain)


def test_it_names_no_file_that_was_not_sent_and_no_option(page):
    prose = " ".join(text for name, text in page.texts.items() if name != "answer")
    assert not re.findall(r"\w+\.(?:csv|tif|nc|json|qgs)|--\w+|`|\w+_\w+|degC", prose)
    assert "Wind is taken as measured at 10 m." in prose


def test_abbreviations_are_spelled_out_if_they_are_used(page):
    assert "NDVI normalised difference" in page.texts["terms"] and "SPEI" not in page.texts["terms"]


def test_extrapolated_cells_are_hatched_and_named_at_the_top(page, spain):
    maps = xr.load_dataset(spain / "et.nc")
    unfamiliar = (maps["unfamiliar"] == 1).values
    runs = np.reshape(page.data["fine"]["unfamiliar"], (-1, 2))
    assert np.concatenate([np.arange(*run) for run in runs]).tolist() == np.flatnonzero(unfamiliar).tolist()
    assert f"hatched cells, {unfamiliar.sum() / maps['elevation'].count():.0%} of" in page.texts["header"]


def test_rain_minus_et_has_the_bounds_of_the_geotiffs(page, spain):
    for name, packed in zip(("lower", "upper"), page.data["layers"]["balance"]["interval"], strict=True):
        with rioxarray.open_rasterio(spain / "geotiff" / f"rain_minus_et_{name}.tif", masked=True) as stored:
            np.testing.assert_allclose(page.maps(packed, "coarse"), stored, atol=0.05)
        assert f"rain_minus_et_{name}.tif" in (spain / "project.qgs").read_text(encoding="utf-8")


def test_fillings_have_their_stations_dates_and_method(page, spain):
    changes = pd.read_csv(spain / "changes.csv", dtype={"station": str}).query("action == 'filled'")
    spans = page.saved("changes-with-their-dates")
    assert spans["Values"].sum() == len(changes)
    assert spans.iloc[0][["Series", "From", "To"]].tolist() == ["All 41", "2019-08", "2019-12"]
    assert spans["What was done"][0] == "Filled from the station's climate"
    months = changes.groupby(["station", changes["date"].str[:4]])["date"].nunique()
    assert page.saved("changed-months")["Months changed"].tolist() == months.tolist()
    assert f"{len(changes):,} values were filled." in page.texts["methods"]
    assert "205 months" not in page.text


def test_the_land_table_adds_up_to_the_region(page, spain):
    maps, table = xr.load_dataset(spain / "et.nc"), page.saved("water-by-land-cover")
    *_, whole = table.itertuples(index=False)
    assert whole[1] == table["Area (km²)"][:-1].sum() == 1600 * maps["elevation"].count()
    assert whole[2] == pytest.approx(maps["irrigated"].mean().item(), rel=1e-4)
    other = maps["extra_water"].groupby("time.year").sum(skipna=False).mean("year").sum() * 1.6
    assert table["Other water (hm³ a year)"][:-1].sum() == pytest.approx(other.item(), rel=1e-3)


def test_a_table_copies_and_saves_as_numbers():
    frame = pd.DataFrame({"name": ["=1+1", "b"], "change": [-1234.5678, 0.5]})
    table = Table.of(frame, "", {"name": ("Name", str), "change": ("Change (mm)", signed)}, most_rows=1)
    assert (table.rows, table.left_out) == ([("=1+1", "-1,235")], 1)
    assert base64.b64decode(table.csv).decode("utf-8-sig") == "Name,Change (mm)\n'=1+1,-1234.57\nb,0.5\n"


def test_vector_figures_reach_the_report_with_their_numbers(cli, own_run, read_page):
    cli("trend", own_run, "--figures", "pdf")
    report_run(own_run)
    page = read_page(own_run)
    assert sum(tag == "img" for tag, _ in page.tags) == len(list((own_run / "trend").glob("*.pdf"))) > 3
    annual = pd.read_csv(own_run / "trend" / "regional_series.csv")["annual"]
    np.testing.assert_allclose(page.saved("the-regions-years")["Whole year (mm)"], annual, rtol=1e-5)


@pytest.mark.parametrize(
    "note", ["It rained (FAO-56, e.g. 2.5 mm); the rest is kept.", "From 2019-08 to 2019-12", "a -- b."]
)
def test_a_note_without_advice_stays_as_it_is(note):
    assert for_reader(note) == note
