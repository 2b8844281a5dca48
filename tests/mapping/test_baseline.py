"""A month depends on the baseline and on earlier months alone, and nothing invented passes as data."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import rioxarray
import xarray as xr

import gridet
from gridet import InputError
from gridet.explain import explain_run
from gridet.mapping import Run, check_inputs
from gridet.report import report_run
from gridet.stations import station_et
from gridet.validation import validate


@pytest.fixture(scope="module")
def spain(shared):
    files = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
    return {key: shared / "spain" / name for key, name in files.items()} | {"resolution": 40000}


@pytest.fixture(scope="module")
def table(spain):
    return pd.read_csv(spain["stations"], dtype={"station": str})


@pytest.fixture(scope="module")
def whole(spain):
    return gridet.simulate(**spain)


def half_width(maps):
    return maps["et_upper"] - maps["et"]


@pytest.mark.parametrize("years", ["2005-2005", "2015-2017"])
def test_years_only_cut_the_output(spain, whole, years):
    part = gridet.simulate(**spain, years=years)
    xr.testing.assert_equal(part, whole.sel(time=slice(*years.split("-"))))


def test_years_only_cut_the_station_table(table):
    rows = station_et(table).query("date.dt.year == 2005").reset_index(drop=True)
    pd.testing.assert_frame_equal(station_et(table, years=(2005, 2005)), rows)


def test_a_year_that_is_half_done_is_mapped_and_has_no_total(cli, spain, table, tmp_path):
    table[table["date"] < "2020-07"].to_csv(tmp_path / "half.csv", index=False)
    inputs = spain | {"stations": tmp_path / "half.csv"}
    flags = [part for key, value in inputs.items() for part in (f"--{key}", value)]
    output = cli("simulate", *flags, "--years", "2020-2020", "--out", tmp_path / "run").output
    part = Run.open(tmp_path / "run").dataset["et"].compute()
    np.testing.assert_array_equal(part, gridet.simulate(**inputs)["et"].sel(time="2020"))
    assert f"{6 * part.mean():.0f} mm in 6 months" in output
    assert "In 6 months" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("settings", [{}, {"ndvi": "ndvi_2007_2014.nc", "years": "2007-2012"}])
def test_with_a_fixed_baseline_later_rows_change_no_earlier_month(spain, table, settings):
    inputs = spain | {"baseline": "1991-2010"} | settings
    inputs["ndvi"] = spain["ndvi"].parent / settings.get("ndvi", "ndvi.nc")
    opened_later = (table["station"] == table["station"].iloc[0]) & (table["date"] < "2014")
    rows = table[~opened_later]
    early, late = (
        gridet.simulate(**inputs | {"stations": part}) for part in (rows[rows["date"] < "2012-04"], rows)
    )
    xr.testing.assert_equal(early, late.sel(time=early["time"]))


def test_one_dry_year_alone_invents_no_irrigation_and_says_what_it_lacks(spain, table, whole):
    alone = gridet.simulate(**spain | {"stations": table[table["date"].str.startswith("2005")]})
    full = whole.sel(time="2005")
    assert 12 * (alone["extra_water"].mean() - full["extra_water"].mean()) < 1
    assert (half_width(alone) / alone["et"]).median() > 1.1 * (half_width(full) / full["et"]).median()
    assert "poorly known" in alone.attrs["comment"] and "poorly known" not in whole.attrs["comment"]


def test_the_stored_climate_and_state_give_the_months_again(small_run):
    run = Run.open(small_run)
    assert run.record["baseline"]["first_month"] == "1982-01" and run.dataset["time"].dt.year[0] == 2011
    again = run.features(names=("extra_water", "precip", "epa")).compute()
    for name in again.data_vars:
        np.testing.assert_allclose(again[name], run.dataset[name], rtol=2**-7, atol=0.004)


def test_months_without_a_gauge_are_missing_and_their_year_has_no_total(spain, tmp_path):
    maps = gridet.simulate(**spain, years="2016-2020", out=tmp_path)
    empty = maps["time"][maps["et"].isnull().all(("y", "x"))].dt.strftime("%Y-%m").values.tolist()
    summary = Run.open(tmp_path).record["summary"]
    assert empty == list(summary["missing_months"]) == [f"2019-{month:02}" for month in range(8, 13)]
    assert maps["precip"].sel(time="2019-10").isnull().all() and maps["filled"].sel(time="2019-10").min() == 1
    assert list(summary["annual_et"]) == ["2016", "2017", "2018", "2020"]


def test_the_interval_widens_where_rain_was_filled(spain, table, whole):
    silent = (table["lat"] < 39.5) & table["date"].str.startswith("2001")
    maps = gridet.simulate(**spain | {"stations": table.assign(precip=table["precip"].mask(silent))})
    south, before = (both.sel(time="2001").isel(y=slice(-5, None)) for both in (maps, whole))
    assert south["filled"].mean() > 0.3 > 0.05 > before["filled"].mean()
    assert half_width(south).mean() > 1.15 * half_width(before).mean()


def test_a_cell_unlike_every_station_is_marked(spain, whole):
    marked = whole["unfamiliar"] == 1
    assert 0 < marked.sum() < 0.25 * whole["elevation"].count()
    assert whole["elevation"].where(marked).mean() > whole["elevation"].mean()
    with rioxarray.open_rasterio(spain["dem"], masked=True) as dem:
        peaks = dem[0].where(~(dem[0] > 1200), 4000).rio.write_nodata(np.nan)
    raised = gridet.simulate(**spain | {"dem": peaks}, years="2000-2000")
    high = raised["elevation"] > 2500
    assert high.sum() > 3 and raised["unfamiliar"].where(high).min() == 1


def test_objects_serve_wherever_paths_do(spain, table, whole, tmp_path, monkeypatch):
    monkeypatch.setattr("gridet.pipeline.write_run", None)
    objects = {
        "stations": table,
        "boundary": geopandas.read_file(spain["boundary"]),
        "dem": rioxarray.open_rasterio(spain["dem"], masked=True)[0].load(),
        "ndvi": xr.load_dataset(spain["ndvi"], decode_coords="all")["ndvi"],
    }
    maps = gridet.simulate(**spain | objects, years="2001-2003")
    xr.testing.assert_allclose(maps["et"], whole["et"].sel(time=slice("2001", "2003")), atol=1e-3)
    runoff = pd.Series(80.0, pd.Index([2001, 2002], name="year"), name="runoff")
    tables = validate(maps, folds=2, runoff=runoff, basin=objects["boundary"])
    assert 5 < tables["scores"]["rmse"][0] < 15 and tables["balance"]["runoff"].tolist() == [80, 80]
    assert explain_run(maps, months=1, sample=5).maps["strength"].notnull().any()
    report_run(maps, tmp_path)
    np.testing.assert_array_equal(Run.open(tmp_path).dataset["et"], maps["et"])
    assert (tmp_path / "report.html").exists()
    assert check_inputs(**spain | objects)["rasters"]["raster"].tolist() == ["dem", "ndvi", "landcover"]


@pytest.mark.parametrize("change", [lambda dem: dem / 3000, lambda dem: dem * 3.28])
def test_a_dem_that_the_stations_contradict_is_refused(spain, change):
    dem = rioxarray.open_rasterio(spain["dem"], masked=True)[0].load()
    wrong = spain | {"dem": change(dem).clip(max=8000)}
    with pytest.raises(InputError, match="does not fit the stations.*--accept elevation"):
        check_inputs(**wrong)
    assert "job" in check_inputs(**wrong, table={"accept": ["elevation"]})


def test_gridded_rain_that_the_gauges_contradict_is_refused(spain, whole):
    rain = whole["precip"].sel(time=slice("2001", "2010")).drop_attrs(deep=False)
    daily_rates, inputs = rain / rain["time"].dt.days_in_month, spain | {"years": "2001-2010"}
    with pytest.raises(InputError, match="0.03[34] times the rain.*--rain-unit, such as mm/day"):
        check_inputs(**inputs, rain=daily_rates)
    assert "job" in check_inputs(**inputs, rain=daily_rates, rain_raster={"unit": "mm/day"})
    with pytest.raises(InputError, match="caught in 2010"):
        check_inputs(**inputs, rain=rain.where(rain["time"].dt.year < 2010, 10 * rain))


@pytest.mark.parametrize("gap", [{"precip": np.nan}, None], ids=["blank", "no rows"])
def test_years_without_rain_are_never_made_of_normals(spain, table, whole, gap):
    silent = table["date"].between("2011", "2015")
    rows = pd.concat([table[~silent], table[silent].assign(**gap)]) if gap else table[~silent]
    maps = gridet.simulate(**spain | {"stations": rows})
    assert maps["et"].sel(time=slice("2011", "2014")).isnull().all()
    assert abs((maps["et"] - whole["et"]).sel(time="2018")).mean() < 2
    with pytest.raises(InputError, match="No station.*measured rain from 2012-01"):
        check_inputs(**spain | {"stations": rows}, years="2012-2013")
