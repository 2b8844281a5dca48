import numpy as np
import pandas as pd
import pytest
import xarray as xr


@pytest.fixture(scope="session")
def make_stack():
    """Values (time, y, x) as a stack in degrees, whose north-west corner is `corner`."""

    def make(values, start="2001-01", freq="MS", step=0.5, corner=(100, 42), name="et", units="mm"):
        values = np.asarray(values, np.float32)
        values = values if values.ndim == 3 else np.tile(values[:, None, None], (1, 2, 2))
        coords = {
            "time": pd.date_range(start, periods=len(values), freq=freq),
            "lat": corner[1] - step * (np.arange(values.shape[1]) + 0.5),
            "lon": corner[0] + step * (np.arange(values.shape[2]) + 0.5),
        }
        return xr.DataArray(values, coords, name=name, attrs={"units": units} if units else {})

    return make


@pytest.fixture(scope="session")
def noisy(make_stack):
    """Twelve years with a seasonal cycle, noise, and a trend that grows from west to east."""
    months = np.arange(144)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 4, (144, 6, 8))
    values = 40 - 30 * np.cos(months * np.pi / 6) + months * np.linspace(-0.04, 0.04, 8) + noise
    values[:, 0, 0] = np.nan
    return make_stack(values)


@pytest.fixture
def gappy_run(make_stack):
    """Ten years of 10 mm a month, as `simulate` returns them, with the gaps that real records leave.

    Nothing is known from 2010-08 on, nor in the west in 2003-06. In 2005 all the rain is filled, and in
    2007 that of the north-west cell; there the filled months hold 99 mm.
    """
    et = make_stack(np.full((120, 4, 4), 10.0))
    filled = xr.zeros_like(et).assign_attrs(units="1")
    filled[48:60] = filled[72:84, 0, 0] = 1
    et = et.where(filled == 0, 99)
    et[115:] = et[29, :, :2] = np.nan
    return xr.Dataset({"precip": et * 2, "et": et, "filled": filled, "elevation": et[0].drop_vars("time")})
