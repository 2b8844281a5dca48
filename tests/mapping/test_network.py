import numpy as np
import pandas as pd
import pytest

from gridet.config import MapSettings
from gridet.mapping.places import Places
from gridet.mapping.weather.network import Network


def network(lapse=-5.0, rain_gain=0.6, **settings):
    """Forty stations whose weather depends on height and season alone."""
    random = np.random.default_rng(0)
    places = pd.DataFrame({"lon": random.uniform(0, 4, 40), "lat": random.uniform(40, 44, 40)})
    places = places.assign(station=places.index.astype(str), elevation=random.uniform(0, 1500, 40))
    table = places.merge(pd.DataFrame({"date": pd.date_range("2001-01", periods=24, freq="MS")}), how="cross")
    table["tmean"] = 10 + table["date"].dt.month + lapse * table["elevation"] / 1000
    table["precip"] = 50 * np.exp(rain_gain * table["elevation"] / 1000)
    table["pressure"] = 1013 * ((293 - 0.0065 * table["elevation"]) / 293) ** 5.26
    return Network.of(table.assign(wind=3.2, wind_height=10.0), MapSettings(**settings))


def on_slope(stations, *heights):
    count = len(heights)
    return stations.at(Places.of(np.full(count, 2.0), np.full(count, 42.0), np.array(heights, float)))


def test_weather_follows_the_stations_own_change_with_height():
    features = on_slope(network(), 200, 1200, 1800)
    assert features["tmean"][0] == pytest.approx([10, 5, 2], abs=0.1)
    assert features["pressure"][0, 2] == pytest.approx(818, abs=0.5)  # FAO-56, example 2
    assert features["precip"][0, :2] == pytest.approx(50 * np.exp([0.12, 0.72]), rel=0.02)
    assert features["wind"][0] == pytest.approx(2.39, abs=0.01)


def test_above_the_stations_rain_follows_a_general_gradient_and_then_levels_off():
    rain = on_slope(network(rain_gain=0), 200, 2000, 3000, 5000, 6000)["precip"][0]
    assert rain[0] == pytest.approx(50, rel=0.01) and rain[2] / rain[1] == pytest.approx(
        np.exp(0.4), rel=0.01
    )
    assert rain[3] == pytest.approx(rain[4])


def test_the_papers_interpolation_ignores_height():
    features = on_slope(network(height_aware=False), 200, 1800)
    for name in ("tmean", "precip", "pressure"):
        assert features[name][0, 0] == features[name][0, 1]
