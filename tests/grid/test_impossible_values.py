"""Fill codes, signs, scales and masked zeros, as real downloads have them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gridet.errors import InputError
from gridet.grid import RasterSettings, monthly_totals, open_stack, read_ndvi, read_rain, sample_ndvi

MONTHS = pd.date_range("2001", periods=36, freq="MS")
SEASON = np.tile(0.4 - 0.2 * np.cos(np.arange(12) * np.pi / 6), 3)


@pytest.fixture
def cases(shared):
    return shared.parent / "cases"


def varied(cube, low, high, name, seed=0, **attrs):
    stack = cube(0, MONTHS, name, **attrs)
    return stack.copy(data=np.random.default_rng(seed).uniform(low, high, stack.shape).astype("float32"))


def test_mod16_codes_are_missing(cases):
    january = open_stack(cases / "mod16-fill-codes/mod16tif")[0]
    assert january.count() == 8 and [january.min(), january.max()] == pytest.approx([31, 31])


def test_the_last_composite_of_a_year_is_short(cases):
    et = open_stack(cases / "mod16-last-composite/mod16.nc")
    assert et.name == "ET_500m"
    np.testing.assert_allclose(et.mean(["y", "x"]), MONTHS.days_in_month, rtol=1e-5)


def test_era5_evaporation_is_turned_upward(cases, shared):
    for settings in (None, RasterSettings(unit="m/day")):
        et = monthly_totals(open_stack(cases / "era5-negative/era5e.nc", settings=settings))
        years = et.mean(["y", "x"]).groupby("time.year").sum().values
        assert years.mean() == pytest.approx(540) and np.diff(years) == pytest.approx(12, abs=1e-3)
    assert open_stack(shared / "formats/era5_land_monthly.nc", "pev").min() > 0.004


@pytest.mark.parametrize(
    ("name", "low", "high", "sign"),
    [
        ("et", -120, 4, -1),
        ("et", -4, 120, 1),
        ("et", -150, 150, 1),
        ("et_change", -120, -1, 1),
        ("d", -9, -1, 1),
    ],
)
def test_only_evaporation_that_is_negative_throughout_is_turned(cube, name, low, high, sign):
    stack = varied(cube, low, high, name, units="mm")
    np.testing.assert_array_equal(open_stack(stack), sign * stack)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "unit", "low", "high", "impossible"),
    [
        ("et", "mm", 0, 150, [-99, -500, 3276.5, 5000]),
        ("et", None, 0, 150, [-99.9, 2e4]),
        ("Evap_tavg", "kg m-2 s-1", 0, 5e-5, [1, -1]),
        ("precip", "mm/month", 0, 2500, [-1, -99, 2e4]),
        ("t2m", "K", 250, 310, [0, 999]),
        ("ndvi", "1", -0.1, 0.9, [-3000, 255, 2]),
        ("spi", "1", -3, 3, []),
    ],
)
def test_codes_and_impossible_values_never_enter(cube, tmp_path, seed, name, unit, low, high, impossible):
    clean = varied(cube, low, high, name, seed, **({"units": unit} if unit else {}))
    random = np.random.default_rng(seed)
    hit = random.random(clean.shape) < 0.2
    codes = random.choice([-999, -9999, 9999, 32761, 32767, 65535, *impossible], clean.shape)
    clean.copy(data=np.where(hit, codes, clean).astype("float32")).to_netcdf(tmp_path / "a.nc")
    np.testing.assert_array_equal(open_stack(tmp_path / "a.nc"), clean.where(~hit))


def test_values_that_only_look_like_codes_stay(cube, tmp_path):
    pressure = cube([65535, 99999], MONTHS[:2], "sp", units="Pa")
    np.testing.assert_array_equal(open_stack(pressure), pressure)
    packed = cube([32767, -9999, -999], MONTHS[:3], "t2m", units="K", scale_factor=1e-3, add_offset=280.0)
    packed.astype("int16").to_netcdf(tmp_path / "a.nc")
    np.testing.assert_allclose(open_stack(tmp_path / "a.nc")[:, 0, 0], [312.767, 270.001, 279.001], rtol=1e-6)


def test_a_wrong_unit_or_scale_is_not_trimmed_to_fit(cube):
    with pytest.raises(InputError, match="--reference-unit, --reference-scale"):
        open_stack(varied(cube, 0, 120, "et", units="mm/day"), role="reference")
    tenths = varied(cube, 0, 1500, "et")
    np.testing.assert_array_equal(open_stack(tenths), tenths)
    with pytest.raises(InputError, match="--scale"):
        monthly_totals(open_stack(tenths))
    stated = monthly_totals(open_stack(tenths, settings=RasterSettings(scale=0.1)))
    np.testing.assert_allclose(stated, tenths / 10, rtol=1e-6)


def test_impossible_days_stay_out_of_a_runs_rain(cube, grid):
    daily = cube(2, pd.date_range("2001-01-01", "2001-01-31"), units="mm")
    daily[3], daily[9], daily[20] = 32767, 999.9, 5000
    np.testing.assert_allclose(read_rain(daily, grid, MONTHS[:1]).values[:, grid.inside], 62, rtol=1e-5)


def test_masked_pixels_exported_as_zero(cases, box_grid):
    path = cases / "gee-zero-mask/gee_ndvi.tif"
    grid = box_grid(108.1, 39.6, 109.4, 40.9)
    np.testing.assert_allclose(sample_ndvi(path, [108.75], [40.25], MONTHS), 0.6, rtol=1e-5)
    np.testing.assert_allclose(read_ndvi(path, grid, MONTHS).values[:, grid.inside], 0.6, rtol=1e-5)
    stack = open_stack(path)
    assert [stack.min(), stack.max()] == pytest.approx([0.6, 0.6])


def test_deserts_and_snow_stay(cube, grid):
    scattered = varied(cube, -0.02, 0.02, "ndvi").round(3)
    scattered[:, :, 4:] += 0.06
    assert (scattered == 0).any()
    np.testing.assert_array_equal(open_stack(scattered), scattered)
    np.testing.assert_array_equal(sample_ndvi(scattered, [106.75], [39.25], MONTHS)[:, 0], scattered[:, 3, 1])
    snowy = np.where(MONTHS.month <= 2, 0, SEASON)
    clouded = cube(np.where(MONTHS.isin(MONTHS[[6, 11]]), 0, snowy), MONTHS)
    np.testing.assert_allclose(read_ndvi(clouded, grid, MONTHS).max(["y", "x"]), snowy, atol=1e-6)


def test_zeros_over_half_the_region_stop_until_they_are_called_bare(cube, grid):
    half = cube(SEASON, MONTHS).where(lambda ndvi: ndvi.lon > 108, 0)
    with pytest.raises(InputError, match=r"exactly 0 .* bare = 0.05 under \[ndvi_raster\]"):
        read_ndvi(half, grid, MONTHS)
    ndvi = read_ndvi(half, grid, MONTHS, RasterSettings(bare=0.05))
    assert ndvi[6].sel(y=1e4, x=[-9e4, 9e4]).values == pytest.approx([0.05, 0.6])
    with pytest.raises(InputError, match="exactly 0"):
        read_ndvi(half * 0, grid, MONTHS)
    with pytest.raises(InputError, match="exactly 0"):
        sample_ndvi(half * 0, [108], [39], MONTHS)


@pytest.mark.parametrize(("stored", "tags", "scale"), [(0.6, {"scales": [1e-4]}, 1), (6e-5, {}, 10_000)])
def test_ndvi_scaled_twice_is_told_its_true_scale(tif, grid, stored, tags, scale):
    path = tif("a.tif", stored, **tags)
    with pytest.raises(InputError, match=f"scaled twice.* may be {scale}\\..*--ndvi-scale"):
        read_ndvi(path, grid, MONTHS)
    with pytest.raises(InputError, match="scaled twice"):
        sample_ndvi(path, [108], [39], MONTHS)
    assert read_ndvi(path, grid, MONTHS, RasterSettings(scale=scale)).max() == pytest.approx(0.6)


def test_real_files_are_untouched(shared):
    for name in ("imsyrb/gldas_2012_2022.nc", "imsyrb/ndvi_2007_2014.nc", "formats/era5_monthly_rain.nc"):
        with xr.open_dataset(shared / name) as file:
            for variable in [key for key in file.data_vars if file[key].ndim == 3]:
                found = open_stack(shared / name, variable).values
                np.testing.assert_allclose(np.sort(found, None), np.sort(file[variable], None), rtol=1e-5)


def test_a_lone_layer_may_be_a_years_total(tif):
    totals = np.random.default_rng(0).uniform(300, 1400, (30, 40)).astype("float32")
    np.testing.assert_array_equal(open_stack(tif("et_2014.tif", totals, units=["mm"]))[0], totals)
