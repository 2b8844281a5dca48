import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
from geopandas import GeoDataFrame

from gridet import InputError
from gridet.drought import DroughtSettings, assess_drought, fit_index, on_grids, rolling_totals
from gridet.drought.classes import class_codes
from gridet.drought.events import find_events
from gridet.grid import open_stack
from gridet.parallel import execution
from gridet.sources import plan

MONTHS = pd.date_range("1985", periods=420, freq="MS")
QUICK = ("--figures", "none")


def spi_of(rain, scale, reference=slice(None)):
    totals = rolling_totals(np.asarray(rain, float).reshape(len(rain), -1), scale)
    index = fit_index(totals[reference], MONTHS[reference]).standardise(totals, MONTHS)
    return index.reshape(np.shape(rain))


def assert_stored(stored, exact):
    """Files round an index to 1/64: to the nearest, but where that would change its class or sign."""
    np.testing.assert_allclose(stored, exact, atol=1 / 64 + 1e-3)
    assert np.nanmean(np.abs(np.asarray(stored) - np.asarray(exact))) < 0.0045


@pytest.fixture(scope="module")
def rain():
    """Monthly totals on a south-up grid across Greenwich, with one cell of sea."""
    rng = np.random.default_rng(0)
    values = rng.gamma(3, 10, (420, 1, 1)) * rng.gamma(8, 0.25, (420, 6, 40))
    values[:, 0, 0] = np.nan
    coords = {"time": MONTHS, "lat": 10.0 * np.arange(6) + 5, "lon": np.arange(40) - 19.5}
    return xr.DataArray(values.astype("f4"), coords, name="precip", attrs={"units": "mm"})


@pytest.fixture
def gauges(rain):
    table = rain.isel(lat=[3, 4], lon=[5, 25]).to_dataframe().reset_index().rename(columns={"time": "date"})
    return table.assign(station="at " + table["lon"].astype(str) + "E" + table["lat"].astype(str))


def test_a_bare_series_gives_the_values_of_r(cli, shared, tmp_path):
    for file, options, names in (
        ("wichita_spi", ("--zeros", "ignore"), ["spi_1", "spi_12"]),
        ("balance_spei", (), ["spei_1", "spei_12"]),
    ):
        source = shared / "drought" / f"{file}.csv"
        cli("drought", source, "--scales", "1,12", "--out", tmp_path, *options, *QUICK)
        ours = pd.read_csv(tmp_path / "drought.csv")
        np.testing.assert_allclose(ours[names], pd.read_csv(source)[names].clip(-3.09), atol=1e-3)


def test_spain_shows_its_known_droughts(cli, shared, tmp_path):
    spain = shared / "spain"
    options = ("--boundary", spain / "boundary.geojson", "--scales", 12, "--index", "spi,spei")
    cli("drought", spain / "stations.csv", *options, "--out", tmp_path, *QUICK)
    table = pd.read_csv(tmp_path / "drought.csv", dtype={"station": str})
    assert "0076" in set(table["station"]) and table["spi_12"].corr(table["spei_12"]) > 0.85
    assert table.groupby("class_spi_12")["spi_12"].max()["severely dry"] <= -1.5
    regional = pd.read_csv(tmp_path / "regional.csv", index_col="date")
    assert (regional.loc[["1995-09", "2005-09", "2012-08"], "spi_12"] < -1).all()
    areas = pd.read_csv(tmp_path / "areas.csv", index_col=["index", "date"])
    np.testing.assert_allclose(areas.sum(axis=1), 1, atol=1e-3)
    assert areas.loc[("spi_12", "2005-09")].iloc[:3].sum() > 0.6
    events = pd.read_csv(tmp_path / "regional_events.csv")
    assert ((events["start"] <= "2005-06") & (events["end"] >= "2005-12")).sum() == 2


def test_gridded_rates_become_totals_maps_and_figures(cli, rain, tmp_path):
    rates = (rain / rain["time"].dt.days_in_month).rename("precip").assign_attrs(units="mm/day")
    rates.to_netcdf(tmp_path / "cmap.nc")
    cli("drought", tmp_path / "cmap.nc", "--scales", 9, "--out", tmp_path / "out")
    with xr.open_dataset(tmp_path / "out" / "drought.nc") as result:
        assert_stored(result["spi_9"], spi_of(rain, 9)[:, ::-1])
        latest = result["class_spi_9"][-1].to_numpy()
        dry = (result["spi_9"] <= -2).where(result["spi_9"].notnull())
        share = dry.weighted(np.cos(np.radians(result["y"]))).mean(("y", "x"))[8:]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out" / "areas.csv")["extremely_dry"], share, atol=3e-3)
    with rasterio.open(tmp_path / "out" / "geotiff" / "spi_9_latest.tif") as image:
        assert image.bounds == pytest.approx((-20, 0, 20, 60))
        np.testing.assert_array_equal(image.read(1), latest)
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == {"spi_series.png", "spi_maps.png"}


def test_one_cell_gets_its_series_and_no_map(cli, rain, tmp_path):
    open_stack(rain)[:, [3], [2]].to_netcdf(tmp_path / "cell.nc")
    said = cli("drought", tmp_path / "cell.nc", "--scales", 9, "--out", tmp_path / "out").output
    assert f"SPI-9 in 2019-12: {spi_of(rain[:, 2, 2], 9)[-1]:+.2f};" in said
    assert [path.name for path in (tmp_path / "out").glob("*.png")] == ["spi_series.png"]


def test_a_run_gives_all_three_indices(rain):
    demand = 60 + rain.roll(time=5)
    run = xr.Dataset({"precip": rain, "epa": demand, "et": rain * demand / (rain + demand)})
    result = assess_drought(run, DroughtSettings(scales=[3]))
    assert result.names == ["spi_3", "spei_3", "esi_3"]
    sums = run.isel(lat=5, lon=3).to_dataframe().rolling(3).sum()
    ratio = (sums["et"] / sums["epa"]).groupby(MONTHS.month)
    expected = ratio.transform(lambda values: (values - values.mean()) / values.std()).clip(-3.09, 3.09)
    np.testing.assert_allclose(result.indices["esi_3"][:, 0, 3], expected, atol=1e-3)
    given_apart = assess_drought(rain, DroughtSettings(scales=[3]), pet=demand.rename("pet"))
    np.testing.assert_allclose(given_apart.indices["spei_3"], result.indices["spei_3"], atol=1e-3)


def test_a_boundary_limits_the_cells_and_weighs_those_it_cuts(rain):
    boundary = GeoDataFrame(geometry=[shapely.box(0, 10, 1.5, 20)], crs=4326)
    result = assess_drought(rain, DroughtSettings(scales=[1]), boundary=boundary)
    assert result.indices["spi_1"][0].count() == 2
    np.testing.assert_allclose(result.regional["precip"], rain[:, 1, 20:22].to_numpy() @ [2 / 3, 1 / 3], 1e-4)


def test_results_do_not_depend_on_tiles_workers_or_memory(rain, tmp_path, monkeypatch):
    settings = DroughtSettings(scales=[1, 9])
    expected = assess_drought(rain, settings)
    monkeypatch.setattr(on_grids, "BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(on_grids, "TILE_SIDE", 32)
    with execution(workers=1):
        lazy = assess_drought(rain.chunk(time=100), settings)
        stored = assess_drought(rain.chunk(time=100), settings, scratch=tmp_path)
    xr.testing.assert_equal(lazy.indices, expected.indices)
    xr.testing.assert_equal(lazy.maps, expected.maps)
    assert list(tmp_path.glob("*/precip.npy")) and list(tmp_path.glob("*/drought.nc"))
    assert_stored(stored.indices["spi_9"], expected.indices["spi_9"])
    pd.testing.assert_frame_equal(lazy.areas, expected.areas)
    pd.testing.assert_frame_equal(stored.areas, expected.areas, atol=0.007)  # one cell, on a class's edge
    for result in (lazy, stored):
        xr.testing.assert_allclose(result.fit, expected.fit, rtol=1e-4)
        pd.testing.assert_frame_equal(result.regional, expected.regional)


def test_stored_classes_events_and_fits_agree_with_the_stored_indices(cli, rain, tmp_path, monkeypatch):
    monkeypatch.setattr(on_grids, "TILE_SIDE", 32)
    rain = rain.where(rain["lon"] < 12)  # so that one tile is empty
    demand = 60 + rain.roll(time=5)
    xr.Dataset({"precip": rain, "epa": demand, "et": rain * demand / (rain + demand)}).to_netcdf(
        source := tmp_path / "weather.nc"
    )
    cli("drought", source, "--scales", 9, "--out", first := tmp_path / "first", *QUICK)
    cli("drought", source, "--fit", first / "fit.nc", "--out", tmp_path / "again", *QUICK)
    stored = xr.load_dataset(first / "drought.nc", mask_and_scale=False)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "again/drought.nc", mask_and_scale=False), stored)
    exact = assess_drought(source, DroughtSettings(scales=[9]))
    for name in ("spi_9", "spei_9", "esi_9"):
        assert_stored(stored[name], exact.indices[name])
        np.testing.assert_array_equal(stored[f"class_{name}"], class_codes(stored[name].values))
        events = pd.DataFrame(find_events(stored[name].values.reshape(len(MONTHS), -1))._asdict())
        for what, column, how in (
            ("events", "start", "size"),
            ("longest", "length", "max"),
            ("severity",) * 2 + ("max",),
        ):
            with rasterio.open(first / "geotiff" / f"{name}_{what}.tif") as image:
                mapped = pd.Series(image.read(1).ravel()).dropna()
            expected = events.groupby("place")[column].agg(how)
            np.testing.assert_allclose(mapped, expected, rtol=1e-3 * (what == "severity"))


def test_years_without_measured_rain_at_either_end_are_no_part_of_the_reference(rain, monkeypatch):
    monkeypatch.setattr(on_grids, "TILE_SIDE", 32)
    years = rain["time"].dt.year
    patchy = rain.where((years > 1986) & (years < 2015) | (years == 2017) & (rain["lon"] > 18))
    assert assess_drought(patchy, DroughtSettings(scales=[1])).fit.attrs["reference"] == "1987-2017"


@pytest.mark.slow
def test_a_cluster_gives_the_same_indices(cli, rain, tmp_path):
    from distributed import LocalCluster

    rain.to_netcdf(tmp_path / "rain.nc")
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1") as cluster:
        options = ("--scheduler", cluster.scheduler_address, "--scales", 9, *QUICK)
        cli("drought", tmp_path / "rain.nc", "--out", tmp_path / "out", *options)
    with xr.open_dataset(tmp_path / "out" / "drought.nc") as result:
        assert_stored(result["spi_9"], spi_of(rain, 9)[:, ::-1])


def test_a_saved_fit_of_a_grid_scores_new_months(cli, rain, tmp_path):
    rain[:360].to_netcdf(tmp_path / "past.nc")
    rain[400:].to_netcdf(tmp_path / "new.nc")
    rain[400:, 1:].to_netcdf(tmp_path / "other.nc")
    cli("drought", tmp_path / "past.nc", "--scales", 3, "--out", tmp_path / "a", *QUICK)
    reuse = ("--fit", tmp_path / "a" / "fit.nc", "--out", tmp_path / "b", *QUICK)
    cli("drought", tmp_path / "new.nc", *reuse)
    with xr.open_dataset(tmp_path / "b" / "drought.nc") as result:
        assert_stored(result["spi_3"][2:], spi_of(rain, 3, slice(360))[402:, ::-1])
    assert "other places" in cli("drought", tmp_path / "other.nc", *reuse, expect=2).output
    assert "no spi_6" in cli("drought", tmp_path / "new.nc", "--scales", 6, *reuse, expect=2).output


def test_a_saved_fit_of_stations_is_matched_by_name(cli, gauges, tmp_path):
    gauges.to_csv(tmp_path / "all.csv", index=False)
    gauges[(gauges["date"] >= "2018") & (gauges["lon"] > 0)].to_csv(tmp_path / "new.csv", index=False)
    options = ("--reference", "1991-2010", "--scales", 1, *QUICK)
    assert (
        "shorter than 30 years"
        in cli("drought", tmp_path / "all.csv", "--out", tmp_path / "a", *options).output
    )
    cli("drought", tmp_path / "new.csv", "--fit", tmp_path / "a" / "fit.nc", "--out", tmp_path / "b", *QUICK)
    whole, new = (pd.read_csv(tmp_path / name / "drought.csv") for name in "ab")
    assert len(new.merge(whole, on=["station", "date", "spi_1"])) == len(new) == 48
    one = whole[whole["station"] == whole["station"][0]]
    np.testing.assert_allclose(one["spi_1"], spi_of(one["precip"], 1, slice(72, 312)), atol=1e-3)


def test_a_missing_month_is_no_drought_and_blanks_only_the_short_windows(gauges):
    gap = (gauges["date"] == "2000-06-01") & (gauges["station"] == gauges["station"][0])
    result = assess_drought(gauges[~gap])
    row = result.table.merge(gauges.loc[gap, ["station", "date"]]).iloc[0]
    assert row[["precip", "spi_1"]].isna().all() and row[["spi_9", "spi_24"]].notna().all()
    assert not any("shorter" in note for note in result.notes)


def test_a_month_that_is_always_dry_is_missing_with_the_reason(gauges):
    july = gauges["date"].dt.month == 7
    result = assess_drought(
        gauges.assign(precip=gauges["precip"].mask(july, 0)), DroughtSettings(scales=[1, 3])
    )
    assert (result.table["spi_1"].isna() == (result.table["date"].dt.month == 7)).all()
    assert [note for note in result.notes if "always dry" in note] == [
        "SPI-1 is missing at 4 stations in calendar month 7: it is always dry, or had rain in fewer than 4 "
        "reference years."
    ]


def test_a_biased_satellite_is_off_in_rain_and_right_in_spi(cli, gauges, rain, tmp_path):
    gauges.to_csv(tmp_path / "gauges.csv", index=False)
    (1.2 * rain[60:]).assign_attrs(units="mm").to_netcdf(tmp_path / "persiann.nc")
    cli(
        "drought",
        tmp_path / "gauges.csv",
        "--satellite",
        tmp_path / "persiann.nc",
        "--scales",
        9,
        "--out",
        tmp_path / "out",
    )
    scores = pd.read_csv(tmp_path / "out" / "satellite.csv", index_col=["variable", "station"])
    means = gauges[gauges["date"] >= "1990"].groupby("station")["precip"].mean()
    np.testing.assert_allclose(scores.loc["precip"].loc[means.index, "bias"], 0.2 * means, rtol=1e-3)
    assert (scores.loc["spi_9", "rmse"] < 1e-3).all() and (scores.loc["spi_9", "detected"] == 1).all()
    assert len(list((tmp_path / "out").glob("*.png"))) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": (1900, 1930)}, "outside the record"),
        ({"reference": (1990, 1991)}, "at least 4 years"),
        ({"indices": ["spei"]}, "SPEI needs"),
        ({"distribution": "pearson3", "estimator": "ml"}, "gamma distribution only"),
        ({"scales": ["0"]}, "scales"),
    ],
)
def test_what_cannot_be_done_is_explained(gauges, settings, message):
    with pytest.raises(InputError, match=message):
        assess_drought(gauges, DroughtSettings.parse(settings))


def test_daily_rain_with_an_undeclared_fill_code_is_not_a_drought(rain):
    days = pd.date_range(MONTHS[0], "1996-12-31")
    daily = (rain / rain["time"].dt.days_in_month)[:, 1:3, :2].reindex(time=days, method="ffill")
    daily.loc["1990-06-10"] = -9999
    daily = daily.rename("precipitation").assign_attrs(units="mm").transpose("time", "lon", "lat")
    result = assess_drought(daily, DroughtSettings(scales=[1]))
    np.testing.assert_allclose(result.indices["precip"], rain[:144, 2:0:-1, :2], rtol=1e-4)


def test_a_stack_of_et_is_not_taken_for_rain(rain):
    with pytest.raises(InputError, match="'et', which is evaporation"):
        assess_drought(rain.rename("et"))


def test_a_column_for_each_gauge_is_told_to_name_the_rain():
    with pytest.raises(InputError, match="--column precip=NAME"):
        assess_drought(pd.DataFrame({"date": MONTHS, "Hetao": 3.0, "Ordos": 4.0}))


def test_a_stated_unit_is_used_or_refused_but_never_ignored(cli, gauges, rain, tmp_path):
    gauges.assign(precip=gauges["precip"] / 25.4).to_csv(tmp_path / "inches.csv", index=False)
    cli("drought", tmp_path / "inches.csv", "--rain-unit", "inches", "--out", tmp_path / "a", *QUICK)
    assert pd.read_csv(tmp_path / "a/drought.csv")["precip"].mean() == pytest.approx(
        gauges["precip"].mean(), 1e-3
    )
    rain.to_netcdf(tmp_path / "rain.nc")
    refusal = cli(
        "drought", tmp_path / "rain.nc", "--unit", "precip=inches", "--out", tmp_path / "b", expect=2
    )
    assert "--rain-unit" in refusal.output


def test_the_encoding_reaches_the_boundary(cli, rain, tmp_path):
    zones = GeoDataFrame(
        {"NAME": ["青石县", "河套"]},
        geometry=[shapely.box(0, 10, 2, 20), shapely.box(5, 10, 9, 20)],
        crs=4326,
    )
    zones.to_file(tmp_path / "zones.shp", encoding="gbk")
    (tmp_path / "zones.cpg").unlink()
    rain.to_netcdf(tmp_path / "rain.nc")
    region = ("--boundary", tmp_path / "zones.shp", "--select", "NAME=青石县", "--encoding", "gbk")
    cli("drought", tmp_path / "rain.nc", *region, "--scales", 1, "--out", tmp_path / "out", *QUICK)
    assert xr.load_dataset(tmp_path / "out/drought.nc")["spi_1"][0].count() == 2
    assert "Inputs for 青石县" in cli("fetch", *region, "--years", "2001-2010", "--dry-run").output
    assert plan(boundary=zones, select="NAME=河套", years="2001-2010").outline.known.total_bounds[0] == 5
