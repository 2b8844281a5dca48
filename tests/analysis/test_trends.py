import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from scipy import stats

from gridet import InputError
from gridet.analysis import class_areas, regional_series, regional_trends, trend
from gridet.analysis.periods import annual_totals, regional_mean, seasonal_totals
from gridet.grid import cell_series, open_stack


def test_periods_equal_xarray_and_lack_nothing_silently(noisy):
    stack = open_stack(noisy.drop_sel(time="2005-07-01"))
    months = stack.compute()
    years = months.resample(time="YS").sum(min_count=12)
    winters = months.resample(time="QS-DEC").sum(min_count=3)[:-1:4]
    for form in (months, stack.chunk(time=17, x=3)):
        np.testing.assert_allclose(annual_totals(form), years, rtol=1e-6)
        np.testing.assert_allclose(seasonal_totals(form).sel(season="DJF"), winters, rtol=1e-6)
        expected = months.weighted(np.cos(np.radians(months["y"]))).mean(["y", "x"])
        np.testing.assert_allclose(regional_mean(form), expected, rtol=1e-4)
    assert years.sel(time="2005").isnull().all()


@pytest.mark.parametrize("freq", ["MS", "YS"])
def test_a_rise_of_2_mm_a_year_with_years_missing(make_stack, freq):
    totals = 300 + 2.0 * np.arange(20)
    stack = make_stack(totals if freq == "YS" else totals.repeat(12) / 12, freq=freq)
    result = trend(stack[~stack["time"].dt.year.isin([2004, 2005, 2006, 2013])])
    for name in ("ols_slope", "sen_slope"):
        np.testing.assert_allclose(result[name], 2, rtol=1e-5)
        assert result[name].attrs["units"] == "mm year-1"
    assert (result["trend_class"] == 2).all() and (result["years"] == 16).all()


def test_years_seasons_and_decades_equal_scipy(noisy):
    result = trend(noisy, seasonal=True).isel(y=2, x=7)
    months = noisy[:, 2, 7].to_series().astype(float)
    annual = months.groupby(months.index.year).sum()
    winter = months.iloc[11:-1].resample("QS-DEC").sum().iloc[::4]
    cases = [
        ("", {}, annual),
        ("season_", {"season": "DJF"}, winter),
        ("decade_", {"decade": "2001-2010"}, annual[:10]),
    ]
    for prefix, period, series in cases:
        line = stats.linregress(range(len(series)), series)
        own = [result[prefix + name].sel(period) for name in ("average", "ols_slope", "ols_p", "sen_slope")]
        np.testing.assert_allclose(
            own, [series.mean(), line.slope, line.pvalue, stats.theilslopes(series).slope], 1e-3
        )
    assert result["monthly_sen_slope"] == pytest.approx(0.48, abs=0.2)


@pytest.mark.parametrize(
    ("name", "units", "freq", "average"),
    [
        ("ndvi", "1", "MS", 0.5),
        ("ndvi", None, "MS", 0.5),
        ("t2m", "degC", "D", 0.5),
        ("SWdown", "W m-2", "MS", 0.5),
        ("SoilMoi0_10cm_inst", "kg m-2", "MS", 0.5),
        ("et", "mm", "MS", 6),
        ("E", "mm/day", "MS", 182.5),
        ("E", "mm/day", "YS", 182.5),
        ("et", "mm", "D", 182.5),
    ],
)
def test_water_is_added_up_and_the_rest_averaged(make_stack, name, units, freq, average):
    count = {"D": 1095, "MS": 36, "YS": 3}[freq]
    result = trend(make_stack(np.full(count, 0.5), freq=freq, name=name, units=units))
    np.testing.assert_allclose(result["average"], average, rtol=1e-5)
    assert (result["trend_class"] == 0).all()


def test_shares_are_of_the_area_and_a_gap_is_not_a_dry_year(make_stack):
    values = np.zeros((10, 2, 2)) + [100, 900]
    values[:, 0] += np.arange(10)[:, None]
    values[4, 1, 1] = np.nan
    result = trend(make_stack(values, freq="YS", step=30, corner=(0, 60)))
    northern = (np.sin(np.pi / 3) - 0.5) / np.sin(np.pi / 3)
    shares = class_areas(result).query("period == 'annual'").set_index("trend_class")["percent"]
    assert shares[2] == pytest.approx(100 * northern, abs=0.3) and shares.sum() == pytest.approx(100)
    series = regional_series(result)
    np.testing.assert_allclose(series["annual"], 500 + northern * np.arange(10), atol=0.2)
    assert series["cumulative_anomaly"].iloc[-1] == pytest.approx(0, abs=1e-6)
    assert regional_trends(result)["ols_slope"][0] == pytest.approx(northern, abs=0.01)


def test_any_chunks_tiles_and_bands_give_the_same_result(noisy, monkeypatch):
    whole = trend(noisy, hamed_rao=True, seasonal=True)
    monkeypatch.setattr(cell_series, "TILE_VALUES", 500)
    monkeypatch.setattr(cell_series, "BAND_VALUES", 2500)
    pieces = trend(noisy.chunk(time=50, lat=5, lon=5), hamed_rao=True, seasonal=True)
    xr.testing.assert_allclose(whole, pieces, rtol=1e-12)


def test_too_little_data_is_refused(noisy):
    for stack, options, words in [
        (noisy[:20], {}, "has 2"),
        (noisy, {"years": (1950, 1960)}, "spans 2001 to 2012"),
        (noisy.where(noisy["time"].dt.month != 1), {}, "whole years"),
        (noisy[::12], {"seasonal": True}, "needs months"),
    ]:
        with pytest.raises(InputError, match=words):
            trend(stack, **options)


def test_the_command_writes_maps_tables_and_figures(cli, noisy, tmp_path):
    noisy.to_netcdf(tmp_path / "et.nc")
    output = cli("trend", tmp_path / "et.nc", "--out", tmp_path / "out", "--hamed-rao").output
    assert "mm per year" in output
    with xr.open_dataset(tmp_path / "out/trend.nc") as saved:
        np.testing.assert_array_equal(saved["sen_slope"], trend(noisy)["sen_slope"])
        with rasterio.open(tmp_path / "out/geotiff/trend_class_JJA.tif") as image:
            np.testing.assert_array_equal(image.read(1), saved["season_trend_class"].sel(season="JJA"))
            assert image.bounds == (100, 39, 104, 42) and image.crs.to_epsg() == 4326
    areas = pd.read_csv(tmp_path / "out/areas.csv")
    np.testing.assert_allclose(areas.groupby("period")["percent"].sum(), [100] * 6, atol=1e-3)
    assert len(list((tmp_path / "out").glob("*.png"))) == 5


@pytest.mark.slow
def test_commands_give_the_same_tables_on_a_cluster(cli, noisy, make_stack, tmp_path):
    from distributed import LocalCluster

    stack, other, points = tmp_path / "et.nc", tmp_path / "other.nc", tmp_path / "points.csv"
    noisy.to_netcdf(stack)
    make_stack(noisy.values[:, 1:4, :4], step=1).to_netcdf(other)
    points.write_text("station,lon,lat\na,101.2,40.1\n")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for name, extra in {"here": [], "there": ["--scheduler", cluster.scheduler_address]}.items():
            out = tmp_path / name
            cli("trend", stack, "--out", out / "t", "--figures", "none", *extra)
            cli("compare", stack, "--reference", other, "--out", out / "c", "--figures", "none", *extra)
            cli("extract", stack, "--points", points, "--out", out / "e.csv", *extra)
        assert cluster.scheduler.n_tasks > 0
    for table in ("t/areas.csv", "t/regional_series.csv", "c/scores.csv", "e.csv"):
        assert (tmp_path / "here" / table).read_text() == (tmp_path / "there" / table).read_text()


def test_missing_and_filled_years_are_left_out_and_named(cli, gappy_run, tmp_path):
    result = trend(gappy_run, seasonal=True)
    assert result["years"][0, 0] == 6 and result["years"][3, 3] == 8
    np.testing.assert_allclose([result["average"], result["monthly_sen_slope"] + 120], 120)
    assert list(result["year"][result["regional"].isnull()]) == [2005, 2010]
    assert trend(gappy_run, most_filled=1)["years"][3, 3] == 9

    gappy_run.to_netcdf(tmp_path / "et.nc")
    said = cli("trend", tmp_path / "et.nc", "--figures", "none", "--out", tmp_path / "trend").output
    for words in ("2001-2009", "data: 2010.", "measured: 2005.", "no value in 2003", "measured: 2007."):
        assert words in said


def test_a_map_with_a_stray_date_is_left_out(small_run):
    et = xr.load_dataset(small_run / "et.nc", decode_coords="all")["et"]
    stray = (3 * et[:1]).assign_coords(time=pd.to_datetime(["2105-01-01"]))
    xr.testing.assert_allclose(trend(xr.concat([et, stray], "time")), trend(et))
