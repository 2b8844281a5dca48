import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from gridet.grid.idw import InverseDistance
from gridet.physics.sphere import on_sphere


def scatter(random, count):
    return random.uniform(100, 110, count), random.uniform(35, 42, count)


def test_few_stations_give_textbook_idw_on_geodesic_distances():
    random = np.random.default_rng(0)
    stations, places, values = scatter(random, 9), scatter(random, 30), random.gamma(2, 20, (5, 9))
    pairs = np.broadcast_arrays(places[0][:, None], places[1][:, None], *stations)
    weights = Geod(ellps="WGS84").inv(*pairs)[2] ** -2
    result = InverseDistance(on_sphere(*stations), on_sphere(*places))(values)
    # A sphere's distances are up to 0.3% from the ellipsoid's.
    np.testing.assert_allclose(result, values @ weights.T / weights.sum(1), rtol=5e-3)


@given(st.integers(0, 1000), st.floats(0, 0.95), st.integers(1, 15))
def test_absent_stations_count_as_if_they_had_never_been(seed, absent, neighbours):
    random = np.random.default_rng(seed)
    stations, places = on_sphere(*scatter(random, 80)), on_sphere(*scatter(random, 20))
    values = np.where(random.random((4, 80)) < absent, np.nan, random.normal(10, 5, (4, 80)))
    values[:, 0] = 10
    result = InverseDistance(stations, places, neighbours)(values)
    for step, known in enumerate(np.isfinite(values)):
        alone = InverseDistance(stations[known], places, neighbours)(values[[step]][:, known])
        np.testing.assert_allclose(result[step], alone[0], rtol=1e-3, atol=1e-3)
        assert np.nanmin(values[step]) - 1e-2 <= result[step].min()
        assert result[step].max() <= np.nanmax(values[step]) + 1e-2


def test_a_station_keeps_its_value_unless_it_is_left_out():
    random = np.random.default_rng(1)
    stations, values = on_sphere(*scatter(random, 40)), random.normal(10, 5, (3, 40))
    np.testing.assert_allclose(InverseDistance(stations, stations)(values), values, atol=1e-4)
    without = InverseDistance(stations[1:], stations[:1])(values[:, 1:])
    np.testing.assert_allclose(
        InverseDistance(stations, stations, leave_out=True)(values)[:, :1], without, rtol=1e-5
    )


def test_few_stations_left_out_have_a_value_at_every_step():
    random = np.random.default_rng(3)
    stations, values = on_sphere(*scatter(random, 5)), np.arange(200.0)[:, None] + np.zeros(5)
    np.testing.assert_allclose(InverseDistance(stations, stations, leave_out=True)(values), values, atol=1e-4)


def test_no_edge_shows_where_the_nearest_stations_change():
    random = np.random.default_rng(2)
    line = on_sphere(np.linspace(101, 109, 40_000), np.full(40_000, 38.0))
    result = InverseDistance(on_sphere(*scatter(random, 60)), line, 4)(random.normal(0, 1, (1, 60)))[0]
    assert np.abs(np.diff(result)).max() < 0.01


def test_a_step_without_stations_is_missing():
    stations = on_sphere(np.array([179.5, -179.5]), np.zeros(2))
    interpolate = InverseDistance(stations, on_sphere(np.array([180.0]), np.zeros(1)))
    result = interpolate(np.array([[1.0, 3.0], [np.nan, np.nan]]))
    assert result[0, 0] == pytest.approx(2) and np.isnan(result[1, 0])
    assert interpolate.distance(np.array([[True, False]]))[0, 0] == pytest.approx(55.6, abs=0.1)
