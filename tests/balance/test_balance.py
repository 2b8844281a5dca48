import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rioxarray
import shapely
import xarray as xr

from gridet import InputError
from gridet.analysis import extract, trend
from gridet.balance import balance, balance_maps, write_balance
from gridet.mapping import Run
from gridet.mapping.model.precision import BOUND
from gridet.report.sections.balance import balance_section

CELL_KM2 = 400
DEPTHS = ["precip", "et", "et_lower", "et_upper", "extra_water", "rain_minus_et"]


@pytest.fixture(scope="module")
def maps(small_run):
    return xr.load_dataset(small_run / "et.nc", decode_coords="all")


@pytest.fixture(scope="module")
def region(small_run):
    return balance(small_run).set_index("period")


@pytest.fixture(scope="module")
def zones(maps):
    """One cell, the 10 by 10 cells around it, and a zone far away."""
    x, y = maps["x"][10].item(), maps["y"][10].item()
    shapes = [
        shapely.box(x - 1e4, y - 1e4, x + 1e4, y + 1e4),
        shapely.box(x - 9e4, y - 9e4, x + 11e4, y + 11e4),
    ]
    return gpd.GeoDataFrame(
        {"name": ["007", "block", "away"]},
        geometry=[*shapes, shapely.box(2e6, 0, 3e6, 1e6)],
        crs=maps.rio.crs,
    )


def changed(folder, maps):
    return Run.in_memory(Run.open(folder).record, dataset=maps)


def test_the_region_equals_plain_sums_and_the_summary(region, maps, small_run):
    plain = maps[["precip", "et", "extra_water"]].mean(["y", "x"]).groupby("time.year").sum()
    for name, years in plain.items():
        np.testing.assert_allclose(region[name], [*years.values, years.mean()], rtol=1e-5)
    assert list(region.index) == [*map(str, range(2011, 2019)), "mean"] and set(region["months"]) == {12}
    assert region["area_km2"].iloc[0] == pytest.approx(CELL_KM2 * maps["elevation"].count())
    for name in DEPTHS:
        np.testing.assert_allclose(
            region[f"{name}_hm3"] * 1e6, region[name] / 1000 * region["area_km2"] * 1e6
        )
    summary = Run.open(small_run).record["summary"]
    for name in ("et", "et_lower", "et_upper"):
        assert region[name]["mean"] == pytest.approx(summary[f"mean_{name}"], rel=1e-3)


def test_a_water_year_is_named_for_its_end_and_the_last_stands_beside_its_normal(small_run, maps):
    table = balance(small_run, water_year=10).set_index("period")
    et = maps["et"].mean(["y", "x"])
    assert table["et"]["2014"] == pytest.approx(et.sel(time=slice("2013-10", "2014-09")).sum())
    assert table["months"][["2011", "2012", "2019"]].tolist() == [9, 12, 3] and np.isnan(table["et"]["2011"])
    assert table["et"]["2019"] == pytest.approx(et[-3:].sum())
    assert table["et_normal"]["2019"] == pytest.approx(et[et["time.month"] >= 10].sum() / 8)
    assert table["et"]["mean"] == pytest.approx(et[9:-3].sum() / 7) and table["years"]["mean"] == 7
    assert "2019 is the year so far" in table.attrs["notes"][-1]


def test_the_interval_narrows_from_a_cells_month_to_a_basins_mean_year(small_run, maps, zones):
    months = balance(small_run, zones=zones, monthly=True, years=(2014, 2014)).query("period != 'mean'")
    cell = maps.isel(x=10, y=10).sel(time="2014")
    own, mirrored = months.query("zone == '007'"), (2 * cell["et"] - cell["et_upper"]).clip(0)
    for name, expected in {"et": cell["et"], "et_upper": cell["et_upper"], "et_lower": mirrored}.items():
        np.testing.assert_allclose(own[name], expected, atol=0.05)
    np.testing.assert_allclose(own["et_lower"], cell["et_lower"], atol=BOUND.coarsest)  # each end is rounded
    table = balance(small_run, zones=zones)
    width = table.assign(width=table["et_upper"] - table["et"]).pivot(
        index="period", columns="zone", values="width"
    )
    errors = (cell["et_upper"] - cell["et"]).values
    assert np.linalg.norm(errors) < width["007"]["2014"] < 0.8 * errors.sum()
    assert (width["block"] < 0.9 * width["007"]).all()
    assert (width.loc["mean"] < width.drop("mean").mean()).all()
    assert (table["rain_minus_et_upper"] - table["rain_minus_et"] > table["et_upper"] - table["et"] + 1).all()
    assert list(width.columns) == ["007", "block"] and "away" in table.attrs["notes"][0]


def test_the_error_of_a_reanalysis_does_not_cancel_between_cells(small_run, maps, region):
    gauged = balance(changed(small_run, maps.drop_vars("reanalysis"))).set_index("period")
    assert (region["et_upper"] > gauged["et_upper"] + 5).all()


def test_missing_and_filled_months_leave_their_year_out(small_run, maps, region):
    maps = maps.copy(deep=True)
    for name in ("et", "et_upper"):
        maps[name].loc["2012-06", :, :0] = np.nan
    maps["filled"].loc["2015-05":"2015-08"] = 1
    table = balance(changed(small_run, maps)).set_index("period")
    assert (
        list(table.index[table["et"].isna()])
        == list(table.index[table["precip_hm3"].isna()])
        == ["2012", "2015"]
    )
    assert table["months"]["2012"] == 11
    assert table["et"]["mean"] == pytest.approx(region["et"].drop(["2012", "2015", "mean"]).mean())
    assert "data: 2012." in table.attrs["notes"][0] and "measured: 2015." in table.attrs["notes"][1]
    assert balance(changed(small_run, maps), most_filled=1)["et"].isna().sum() == 1
    assert balance_maps(changed(small_run, maps), 2015)["et"].isnull().all()


@pytest.mark.parametrize("months", [slice(0, 1), slice(3, 9)])
def test_a_run_of_under_a_year_has_months_and_no_mean(small_run, maps, months, tmp_path):
    run = changed(small_run, maps.isel(time=months))
    np.testing.assert_allclose(
        balance(run, monthly=True)["et"], [*maps["et"][months].mean(["y", "x"]), np.nan], rtol=1e-5
    )
    write_balance(balance(run), tmp_path)
    assert balance_section(tmp_path).finding.startswith("The record has no whole year")


def test_land_cover_shares_out_the_whole(small_run, region, zones):
    classes = balance(small_run, by="landcover").query("period == 'mean'").set_index("landcover")
    assert classes.attrs["notes"] == [] and classes["zone"]["CRO"] == "cropland"
    for name in ("area_km2", "et_hm3", "precip_hm3"):
        assert classes[name].sum() == pytest.approx(region[name]["mean"], rel=1e-5)
    shares = Run.open(small_run).cell_baseline["land_cover"]
    assert classes["area_km2"]["CRO"] == pytest.approx(CELL_KM2 * shares[11].sum().values)
    assert classes["et"]["CRO"] > classes["et"]["GRA"] > classes["et"]["BSV"]
    parts = balance(small_run, zones=zones, by="landcover").query("period == 'mean'").set_index("zone")
    assert parts["area_km2"].filter(like="block / ").sum() == pytest.approx(100 * CELL_KM2, rel=1e-3)
    assert parts["landcover"]["block / grassland"] == "GRA"


def test_discharge_leaves_a_residual_in_each_whole_period(small_run, zones):
    days = pd.date_range("2012-08-01", "2015-03-31")
    gauge = pd.DataFrame({"date": days, "discharge": 100.0})
    table = balance(small_run, zones=zones, select="name=block", runoff=gauge, water_year=10).set_index(
        "period"
    )
    assert list(table.index[table["runoff"].notna()]) == ["2013", "2014", "mean"]
    assert table["runoff_hm3"]["2013"] == pytest.approx(3153.6, rel=1e-3)
    assert table["residual"]["mean"] == pytest.approx(
        table["rain_minus_et"][["2013", "2014"]].mean() - 78.84, abs=0.1
    )
    assert "2 of the 7 years" in table.attrs["notes"][-1]
    with pytest.raises(InputError, match="--select"):
        balance(small_run, zones=zones, runoff=gauge)
    with pytest.raises(InputError, match="cannot be split"):
        balance(small_run, runoff=pd.DataFrame({"year": [2013], "runoff": [5]}), monthly=True)


def test_extract_gives_the_same_interval_and_static_layers(small_run, maps, zones):
    names = ["elevation", "et_lower", "et_upper", "precip", "landcover"]
    rows = extract(small_run, variables=names, zones=zones[:2], annual=True)
    table = balance(small_run, zones=zones).query("period != 'mean'")
    np.testing.assert_allclose(rows[names[1:4]], table[names[1:4]], rtol=1e-4)
    block = maps.isel(x=slice(6, 16), y=slice(5, 15))
    np.testing.assert_allclose(rows["elevation"][8:], block["elevation"].mean(), rtol=1e-4)
    assert set(rows["landcover"][8:]) == {block["landcover"].to_series().mode()[0]}
    point = gpd.GeoDataFrame(geometry=zones.centroid[:1])
    at_point = extract(maps, points=point, annual=True)
    np.testing.assert_allclose(at_point["et_upper"], table["et_upper"][:8], rtol=1e-3)
    assert list(extract(small_run, variables="elevation", points=point)) == [
        "station",
        "lon",
        "lat",
        "elevation",
    ]


def test_bounds_are_never_added_up(small_run, maps, zones):
    for attempt in (
        lambda: extract(maps["et_lower"], zones=zones),
        lambda: extract(small_run, variables="extra_water_upper", zones=zones),
        lambda: extract(small_run / "geotiff/rain_minus_et_upper.tif", zones=zones),
        lambda: trend(maps["et_upper"]),
    ):
        with pytest.raises(InputError, match="far too wide"):
            attempt()


def test_the_command_joins_the_report_and_the_project(cli, small_run, maps, zones, tmp_path):
    run = shutil.copytree(small_run, tmp_path / "run")
    zones.to_file(tmp_path / "zones.gpkg")
    said = cli(
        "balance", run, "--zones", tmp_path / "zones.gpkg", "--map", "2014-7", "--figures", "svg"
    ).output
    assert "90% interval" in said
    header, first = (run / "balance/balance.csv").read_text().splitlines()[:2]
    assert header.startswith(f"zone,period,area_km2,{','.join(DEPTHS)},precip_hm3,") and first.startswith(
        "007,2011,"
    )
    mapped = rioxarray.open_rasterio(run / "balance/geotiff/et_upper_2014-07.tif", masked=True)[0]
    np.testing.assert_allclose(mapped, maps["et_upper"].sel(time="2014-07")[0], rtol=1e-5)
    assert "no year or month of the run" in cli("balance", run, "--map", 1990, expect=2).output
    cli("report", run)
    summary = Run.open(run).record["summary"]
    assert f"90%: {summary['mean_et_lower']:.0f} to" in (run / "report.html").read_text(encoding="utf-8")
    assert "block, the largest of 2 zones, uses" in (run / "report.html").read_text(encoding="utf-8")
    assert "balance/geotiff/et_2014-07.tif" in (run / "project.qgs").read_text(encoding="utf-8")
