import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from gridet import disk
from gridet.errors import InputError
from gridet.grid import RasterSettings, raster_files, read_ndvi, sample_ndvi
from gridet.grid.rasters.source import Source

MONTHS = pd.date_range("2001-01", "2002-12", freq="MS")
CYCLE = np.linspace(0.1, 0.65, 12)
NEO = "formats/MOD13A2_M_NDVI_2014-07-01_rgb_3600x1800.TIFF"
NEO_SETTINGS = RasterSettings(scale=1 / 254, offset=-0.1, fill=255)


def flat(ndvi, grid):
    """The value of each map, which must be the same all over the region and missing outside it."""
    values = ndvi.values[..., grid.inside]
    assert np.ptp(values, axis=-1).max() < 1e-5 and np.isnan(ndvi.values[..., ~grid.inside]).all()
    return values[..., 0]


@pytest.mark.parametrize("tags", [{}, {"scales": [1e-4]}, {"nodata": -3000}, {"scales": [1e4], "nodata": 0}])
def test_6500_with_fill_is_065_whatever_the_tags(tif, grid, tags):
    values = np.full((30, 40), 6500)
    values[10:16, 15:22] = -3000
    ndvi = read_ndvi(tif("a.tif", values, dtype="int16", **tags), grid, MONTHS)
    assert flat(ndvi, grid) == pytest.approx(0.65)
    assert 0.9 < ndvi.attrs["coverage"] < 1 and "nearest" in ndvi.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("value", "dtype"), [(650, "int16"), (180, "uint8"), (1.4, "float32"), (20000, "int16")]
)
def test_values_that_leave_doubt_are_refused(tif, grid, value, dtype):
    with pytest.raises(InputError, match="State its scale"):
        read_ndvi(tif("a.tif", value, dtype=dtype), grid, MONTHS)


def test_files_with_different_scales_are_refused(tif, grid, tmp_path):
    tif("n/2001-01.tif", 0.5), tif("n/2001-02.tif", 5000)
    with pytest.raises(InputError, match="share one scale"):
        read_ndvi(tmp_path / "n", grid, MONTHS[:2])


def test_a_wrong_no_data_tag_is_overruled_and_only_a_window_is_read(shared, box_grid, monkeypatch):
    grid, sizes, read = box_grid(-8, 38, -1, 42), [], Source.read
    monkeypatch.setattr(
        Source, "read", lambda *window: sizes.append((values := read(*window)).size) or values
    )
    with pytest.raises(InputError, match="-1 to 1"):
        read_ndvi(shared / NEO, grid, MONTHS)
    ndvi = read_ndvi(shared / NEO, grid, MONTHS, NEO_SETTINGS)
    assert max(sizes) < 80 * 50
    np.testing.assert_allclose(
        ndvi, read_ndvi(shared / "spain/ndvi.nc", grid, MONTHS).sel(month=7), atol=2e-3
    )


def test_a_station_at_sea_takes_the_nearest_land_within_reach(shared):
    lon, lat = [-3.72, 2.21, 3.5, np.nan], [40.41, 41.22, 40.8, 0]  # Madrid, off Barcelona, open sea, unknown
    with rasterio.open(shared / NEO) as image:
        madrid, sea, shore = (
            value[0] for value in image.sample([(-3.72, 40.41), (2.21, 41.22), (2.15, 41.25)])
        )
    found = sample_ndvi(shared / NEO, lon, lat, MONTHS, NEO_SETTINGS)
    assert sea == 255
    np.testing.assert_allclose(found, np.array([madrid, shore, np.nan, np.nan]) / 254 - 0.1, atol=1e-6)
    assert sample_ndvi(shared / NEO, lon, lat, MONTHS, NEO_SETTINGS.model_copy(update={"reach": 3}))[
        1
    ].isnull()


@pytest.mark.parametrize("form", ["bands", "numbered", "named", "one year"])
def test_a_cycle_in_any_form(tif, grid, tmp_path, form):
    if form == "bands":
        tif("n/cycle.tif", CYCLE)
    for month, value in zip(MONTHS, CYCLE * (form != "bands"), strict=False):
        names = {"numbered": month.month, "named": f"{month:%B}", "one year": f"2014-{month:%m}"}
        if form in names:
            tif(f"n/ndvi_{names[form]}.tif", value)
    ndvi = read_ndvi(tmp_path / "n", grid, MONTHS)
    assert ndvi.dims == ("month", "y", "x")
    np.testing.assert_allclose(flat(ndvi, grid), CYCLE, atol=1e-6)


@pytest.mark.parametrize("form", ["files", "bands", "variables", "axis"])
def test_a_minimum_and_maximum_in_any_form(tif, cube, grid, tmp_path, form):
    pair = cube([0.7, 0.1], ["max", "min"], "ndvi").rename(time="extreme")
    path = tmp_path / "a.nc"
    if form == "files":
        path = [tif("NDVI_maximum.tif", 0.7), tif("NDVI_minimum.tif", np.full((15, 20), 0.1), size=0.2)]
    elif form == "bands":
        path = tif("a.tif", [0.7, 0.1])
    else:
        (
            pair if form == "axis" else pair.to_dataset("extreme").rename(max="ndvi_max", min="ndvi_min")
        ).to_netcdf(path)
    ndvi = read_ndvi(path, grid, MONTHS)
    assert ndvi.extreme.values.tolist() == ["min", "max"]
    np.testing.assert_allclose(flat(ndvi, grid), [0.1, 0.7], atol=1e-6)
    np.testing.assert_allclose(sample_ndvi(path, [108], [39], MONTHS), [[0.1], [0.7]], atol=1e-6)


def test_16_day_composites_are_shared_out_by_days(tif, grid, tmp_path):
    values = np.random.default_rng(0).integers(1000, 8000, 23)
    for day, value in zip(range(1, 365, 16), values, strict=True):
        tif(f"n/MOD13A2_NDVI_doy2001{day:03}.tif", value, dtype="int16")
        tif(f"n/MOD13A2_VI_Quality_doy2001{day:03}.tif", 2112, dtype="int16")
    daily = pd.Series(np.repeat(values, 16)[:365] / 1e4, pd.date_range("2001", periods=365))
    np.testing.assert_allclose(
        flat(read_ndvi(tmp_path / "n", grid, MONTHS[:12]), grid), daily.resample("MS").mean(), rtol=1e-5
    )


def test_zipped_pku_gimms_half_months_with_desert_as_fill(tif, grid, tmp_path):
    for month, half, value in [(1, 1, 200), (1, 2, 400), (2, 1, 500), (2, 2, 700)]:
        values = np.stack([np.full((30, 40), value), np.full((30, 40), 109)])
        values[0, :, :20] = 65535
        tif(f"n/PKU_GIMMS_NDVI_V1.2_2001{month:02}{half:02}.tif", values, dtype="uint16")
    archive = shutil.make_archive(tmp_path / "pku", "zip", tmp_path, "n")
    ndvi = read_ndvi(archive, grid, MONTHS[:2])
    np.testing.assert_allclose(
        ndvi.sel(y=1e4, x=[-9e4, 9e4]),
        [[0.05, (15 * 0.2 + 16 * 0.4) / 31], [0.05, (15 * 0.5 + 13 * 0.7) / 28]],
        atol=1e-5,
    )
    np.testing.assert_allclose(
        sample_ndvi(archive, [107, 109], [39, 39], MONTHS[:2]), ndvi.sel(y=1e4, x=[-9e4, 9e4]), atol=1e-3
    )
    assert "not vegetated" in ndvi.attrs["notes"][0] and raster_files(archive) == [archive]


@pytest.mark.parametrize("in_memory", [2**25, 0])
def test_holes_in_a_series_take_the_cells_own_season(cube, grid, monkeypatch, in_memory):
    monkeypatch.setattr(disk, "IN_MEMORY_VALUES", in_memory)
    monkeypatch.setattr(disk, "BLOCK_VALUES", 700)
    series = cube(np.tile(CYCLE, 2), MONTHS)
    series[5, 2:4] = series[[2, 14]] = series[:, 3, 3] = np.nan  # a cloud, every March, and a lake
    ndvi = read_ndvi(series.drop_isel(time=20), grid, MONTHS)
    assert ndvi.chunks and "3 whole months" in ndvi.attrs["notes"][0]
    np.testing.assert_allclose(flat(pickle.loads(pickle.dumps(ndvi)), grid), np.tile(CYCLE, 2), atol=1e-6)


def test_years_that_a_series_lacks_are_refused_or_repeated(cube, grid):
    series, longer = cube(np.r_[CYCLE, CYCLE + 0.2], MONTHS), pd.date_range("2000", periods=24, freq="MS")
    with pytest.raises(InputError, match="covers 2001-01 to 2002-12.*--years 2001-2001"):
        read_ndvi(series, grid, longer)
    repeated = read_ndvi(series, grid, longer, RasterSettings(repeat=True))
    np.testing.assert_allclose(flat(repeated, grid), np.r_[CYCLE + 0.1, CYCLE], atol=1e-6)
    gapped = xr.concat([series, series.assign_coords(time=MONTHS + pd.DateOffset(years=3))], "time")
    with pytest.raises(InputError, match="nothing for 2003"):
        read_ndvi(gapped, grid, pd.date_range("2001", "2005", freq="MS"))


def test_two_files_for_one_month_are_named(tif, grid, tmp_path):
    for name in ("2001-01", "2001-02", "2001-02 (copy)"):
        tif(f"n/{name}.tif", 0.5)
    with pytest.raises(InputError, match=r"copy.*both hold a layer for 2001-02"):
        read_ndvi(tmp_path / "n", grid, MONTHS[:2])


def test_a_month_axis_outranks_twelve_years_in_the_file_name(cube, grid, tmp_path):
    cube(CYCLE, range(1, 13)).rename(time="month").to_netcdf(tmp_path / "ndvi_2001_2012.nc")
    np.testing.assert_allclose(flat(read_ndvi(tmp_path, grid, MONTHS), grid), CYCLE, atol=1e-6)


def test_required_months_only_decide_what_is_refused(cube, grid):
    series, record = cube(np.r_[CYCLE, CYCLE + 0.2], MONTHS), pd.date_range("1999", "2003-12", freq="MS")
    one, other = (read_ndvi(series, grid, record, required=part) for part in (MONTHS[:12], MONTHS[12:]))
    xr.testing.assert_identical(one, other)
    expected = np.r_[CYCLE + 0.1, CYCLE + 0.1, CYCLE, CYCLE + 0.2, CYCLE + 0.1]
    np.testing.assert_allclose(flat(one, grid), expected, atol=1e-6)
    at_place = sample_ndvi(series, [108], [39], record, required=MONTHS)
    np.testing.assert_allclose(at_place[:, 0], expected, atol=1e-6)
    assert (
        one.attrs["span"] == at_place.attrs["span"] == ("2001-01", "2002-12") and one.attrs["coverage"] == 1
    )
    with pytest.raises(InputError, match="the run needs 2001-01 to 2003-12"):
        read_ndvi(series, grid, record, required=record[24:])


def test_layers_after_the_baseline_change_no_earlier_month(cube, grid):
    months = pd.date_range("2001", periods=36, freq="MS")
    series = cube(np.r_[CYCLE, CYCLE + 0.1, CYCLE + 0.3], months)
    series[15] = np.nan
    for count in (24, 36):
        ndvi = read_ndvi(series[:count], grid, months[:count], baseline=(2001, 2002))
        at_place = sample_ndvi(series[:count], [108], [39], months[:count], baseline=(2001, 2002))
        assert [flat(ndvi, grid)[15], at_place[15].item()] == pytest.approx([CYCLE[3]] * 2)
        assert ndvi.attrs["filled_months"] == ["2002-04"]


def test_gimms_3g_counts_half_months_through_the_year_in_an_attribute(cube, grid, tmp_path):
    for first in (1, 7):
        halves = cube(np.repeat(CYCLE[first - 1 :][:6], 2) * 1e4, first + np.arange(12) / 2, "ndvi")
        halves.round().astype("int16").to_dataset().assign_attrs(Year=2001).to_netcdf(
            tmp_path / f"{first}.nc4"
        )
    np.testing.assert_allclose(flat(read_ndvi(tmp_path, grid, MONTHS[:12]), grid), CYCLE, atol=1e-4)


def test_noaa_star_counts_weeks(tif, grid, tmp_path):
    for week in range(1, 53):
        tif(f"n/VHP.G04.C07.j01.P2001{week:03}.SM.SMN.tif", week / 100)
    daily = pd.Series(np.repeat(np.arange(1, 53), 7) / 100, pd.date_range("2001", periods=364))
    found = flat(read_ndvi(tmp_path / "n", grid, MONTHS[:12]), grid)
    np.testing.assert_allclose(found, daily.resample("MS").mean(), rtol=1e-5)
