"""Rain follows the land."""

import numpy as np
import pandas as pd
import pytest
import rioxarray
import xarray as xr
from pytest import approx
from scipy.spatial.distance import cdist

import gridet
from gridet import InputError
from gridet.mapping import Run, check_inputs
from gridet.mapping.places import Places
from gridet.mapping.weather.gradients import RainNormal

SMALL = {"region": "imsyrb", "resolution": 20000, "years": "2011-2018"}


def test_spains_mountains_are_wetter_than_its_lowlands_and_less_certain(shared, tmp_path):
    files = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
    inputs = {key: shared / "spain" / name for key, name in files.items()}
    maps = gridet.simulate(**inputs, resolution=20000, out=tmp_path)
    high, rain = maps["elevation"] > 1500, 12 * maps["precip"].mean("time")
    assert rain.where(high).mean() > 720 and rain.where(maps["elevation"] < 600).mean() < 600
    lower, upper = (
        rioxarray.open_rasterio(tmp_path / f"geotiff/rain_minus_et_{end}.tif")[0].values
        for end in ("lower", "upper")
    )
    assert np.nanmean((upper - lower)[high]) > 1.5 * np.nanmean(upper - lower)


def climatology(*layers):
    lat, lon = np.arange(46, 33, -0.05), np.arange(100, 118, 0.05)
    wet_spot = 1 + np.exp(-((lat[:, None] - 39.2) ** 2 + (lon - 108.2) ** 2) / 0.05)
    values = np.multiply.outer(layers, wet_spot)
    return xr.DataArray(
        values, {"month": np.arange(1, len(layers) + 1), "lat": lat, "lon": lon}, name="ppt"
    ).squeeze(drop=True)


@pytest.mark.parametrize("normals", [climatology(900), climatology(*range(1, 13))], ids=["year", "months"])
def test_normals_give_the_pattern_and_the_stations_the_level(small_run, normals, tmp_path):
    plain = Run.open(small_run)
    maps = gridet.simulate(**SMALL, rain_normals=normals, out=tmp_path)
    ratio = (maps["precip"].mean("time") / plain.dataset["precip"].mean("time")).values
    apart = np.hypot(plain.grid.lon - 108.2, plain.grid.lat - 39.2)
    assert ratio.flat[apart.argmin()] > 1.6 and np.nanmedian(ratio[apart > 1]) == approx(1, abs=0.06)
    np.testing.assert_allclose(
        Run.open(tmp_path).features(names=("precip",))["precip"], maps["precip"], atol=0.004, rtol=2**-8
    )


def test_normals_give_a_grid_of_weather_their_pattern_too(shared):
    inputs = {"region": "imsyrb", "resolution": 20000, "weather": shared / "imsyrb/gldas_2012_2022.nc"}
    plain, maps = (
        gridet.simulate(**inputs, rain_normals=normals)["precip"] for normals in (None, climatology(5))
    )
    assert float(maps.mean()) == approx(float(plain.mean()), rel=0.03)
    assert maps.mean("time").max() > 1.6 * maps.mean("time").median()


def test_a_series_is_no_climatology(small_run):
    with pytest.raises(InputError, match="no climatology.*--rain"):
        check_inputs(**SMALL, rain_normals=small_run / "et.nc")


def test_gridded_rain_needs_no_rain_at_the_stations(small_run):
    before = Run.open(small_run).dataset.compute()
    table = pd.read_csv(small_run / "stations.csv")[
        ["station", "date", "lon", "lat", "elevation", "tmax", "tmin"]
    ]
    maps = gridet.simulate(**SMALL, stations=table, rain=before["precip"])
    np.testing.assert_allclose(maps["precip"], before["precip"], atol=1e-3)
    assert float(maps["et"].mean()) == approx(float(before["et"].mean()), rel=0.1)
    assert (maps["et_upper"] > maps["et"]).where(maps["et"].notnull(), True).all()


def test_coarse_ndvi_shows_no_blocks(shared):
    ndvi = shared / "imsyrb/ndvi_2007_2014.nc"
    july = gridet.simulate(region="imsyrb", resolution=10000, years="2010-2010", ndvi=ndvi)["ndvi"][6].values
    steps = np.abs(np.diff(july, axis=1))
    assert np.nanmax(steps) < 0.04 and np.nanmax(july) - np.nanmin(july) > 0.2


def test_the_normal_is_kriging_as_the_textbook_has_it():
    random = np.random.default_rng(0)
    stations, places = (
        Places.of(
            random.uniform(60, 150, count), random.uniform(-20, 60, count), random.uniform(low, high, count)
        )
        for count, low, high in ((300, 0, 3000), (1500, 200, 2800))
    )
    normals = random.gamma(20, 3, 300)
    logs, middle = np.log(normals + 1), stations.elevation.mean()

    def covariance(at):
        drift = np.outer(at.elevation - middle, stations.elevation - middle) / 1e6
        return np.exp(-cdist(at.positions, stations.positions) / 500) + drift + 10

    weights = np.linalg.solve(covariance(stations) + 0.03 * np.eye(300), logs - logs.mean())
    expected = np.exp(logs.mean() + covariance(places) @ weights)
    np.testing.assert_allclose(RainNormal.fit(normals, stations).at(places), expected, rtol=1e-4)
