import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import xarray as xr

from gridet.analysis.periods import annual_totals, find_filled, regional_mean, seasonal_totals
from gridet.grid import open_stack


@pytest.fixture
def maps():
    """Three years of 10 mm a month. The north-west cell is filled in 2002-06, and for a quarter of 2003."""
    coords = {"time": pd.date_range("2001", periods=36, freq="MS"), "y": [1500, 500], "x": [500, 1500, 2500]}
    et = xr.DataArray(np.full((36, 2, 3), 10, np.float32), coords, attrs={"units": "mm"})
    filled = xr.zeros_like(et).drop_attrs()
    filled[[17, 26, 27, 28], 0, 0] = 1
    return xr.Dataset({"et": et, "ndvi": filled + 0.5, "filled": filled}).rio.write_crs("EPSG:6933")


@pytest.mark.parametrize("kind", ["dataset", "et.nc", "et.zarr", "folder"])
def test_periods_that_were_over_a_fifth_filled_are_left_out(maps, tmp_path, kind):
    maps = maps.sortby("y")
    maps.to_zarr(tmp_path / kind, consolidated=False) if kind == "et.zarr" else maps.to_netcdf(
        tmp_path / "et.nc"
    )
    (tmp_path / "run.json").write_text("{}")
    source = {"dataset": maps, "folder": tmp_path}.get(kind, tmp_path / kind)
    stack = open_stack(source).isel(time=slice(12, None), x=[0, 1])
    filled = find_filled(source, stack)
    np.testing.assert_equal(annual_totals(stack, filled=filled)[:, 0].values, [[120, 120], [np.nan, 120]])
    summers = seasonal_totals(stack, filled=filled).sel(season="JJA")
    np.testing.assert_equal(summers[:, 0, 0].values, [np.nan, 30])
    assert annual_totals(stack, filled=filled, most_filled=1).notnull().all()
    assert find_filled(source, open_stack(source, "ndvi")) is None


def test_an_older_run_has_no_filled_layer(maps, tmp_path):
    maps.drop_vars("filled").to_netcdf(tmp_path / "et.nc")
    assert find_filled(tmp_path / "et.nc", open_stack(tmp_path / "et.nc")) is None


def test_a_region_has_no_mean_when_a_notable_part_of_it_is_missing(maps):
    et = maps["et"].copy()
    et[:, 1, 2] = np.nan  # outside the region
    et[5, 0, 0] = np.nan
    for stack in (et, et.chunk(time=7, y=1)):
        np.testing.assert_allclose(regional_mean(stack)[4:7], [10, np.nan, 10])
        np.testing.assert_allclose(regional_mean(annual_totals(stack)), [np.nan, 120, 120])
