"""Forecasts, droughts and decompositions take the same series in every pandas and xarray shape."""

import geopandas
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from gridet.decompose import decompose_stack, decompose_table
from gridet.drought import DroughtSettings, assess_drought
from gridet.forecast import forecast
from gridet.grid import open_stack

JOBS = {
    "forecast": lambda source: forecast(source, "precip", models="ridge", horizon=2).forecast["forecast"],
    "drought": lambda source: assess_drought(source, DroughtSettings(scales=[3])).table["spi_3"],
    "decompose": lambda source: decompose_table(source, "emd", components=3)["mode_1"],
}


@pytest.fixture(scope="module")
def rain(make_stack):
    return (make_stack(120, name="precip") ** 2).round(1).assign_attrs(units="mm")


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_one_series(job, rain):
    cell = open_stack(rain)[:, 0, 0].compute()
    table = cell.to_series().reset_index().rename(columns={"time": "date"})
    rates = (cell / cell["time"].dt.days_in_month).rename("precip").assign_attrs(units="mm/day")
    series = cell.to_series()
    shapes = [series, series.rename(None).rename_axis(None), series.to_period(), series.to_frame()]
    for source in [*shapes, cell, cell.rename(None), cell.chunk(), cell.to_dataset(), rates]:
        assert_allclose(job(source), job(table), atol=1e-3)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_several_stations(job, rain):
    gauges = rain[:, 0, :2].assign_coords(station=("lon", ["a", "b"])).swap_dims(lon="station")
    table = gauges.to_dataframe().reset_index()
    points = geopandas.points_from_xy(table["lon"], table["lat"], crs=4326).to_crs(3035)
    placed = geopandas.GeoDataFrame(table.drop(columns=["lon", "lat"]), geometry=points)
    for source in (gauges, gauges.T.to_dataset(), gauges.to_series(), placed):
        assert_allclose(job(source), job(table), atol=1e-3)
    assert_allclose(assess_drought(placed).weights[["lon", "lat"]], [[5, 45], [6, 45]], atol=1e-5)


def test_a_run_as_a_dataset_gives_what_its_folder_gives(small_run):
    with xr.open_dataset(small_run / "et.nc", decode_coords="all") as maps:
        for job in (
            lambda source: forecast(source, models="climatology", horizon=1).forecast["forecast"],
            lambda source: assess_drought(source, DroughtSettings(scales=[3])).indices["esi_3"],
            lambda source: decompose_stack(source, "dwt")["residual"],
        ):
            expected = job(small_run)
            assert np.isfinite(expected).any()
            assert_allclose(job(maps), expected, atol=1e-5)
        assert len(forecast(maps.mean(("y", "x")), "et", models="climatology").forecast) == 12
