import numpy as np
import pandas as pd
import pytest
import xarray as xr
from affine import Affine

from gridet.analysis.periods import annual_totals, regional_mean, seasonal_totals
from gridet.grid.geometry import Geometry, parse_crs
from gridet.mapping.run import averaging
from gridet.mapping.run.averaging import mean_maps, read_sums


@pytest.mark.parametrize(("first", "count"), [("2001-01", 48), ("2001-05", 51), ("2001-10", 12)])
def test_sums_by_tile_give_what_the_analyses_give_for_the_whole_map(first, count, monkeypatch):
    monkeypatch.setattr(averaging, "READ_SIDE", 2)
    random, months = np.random.default_rng(count), pd.date_range(first, periods=count, freq="MS")
    geometry = Geometry.from_transform(parse_crs(4326).to_wkt(), Affine(1, 0, 0, 0, -1, 60), (11, 13))
    inside, shape = random.random((11, 13)) < 0.8, (count, 11, 13)
    reported = inside & (random.random(shape) < np.where(np.arange(count) == 7, 0.5, 0.99)[:, None, None])

    def layer(values, known):
        return geometry.wrap(np.where(known, values, np.nan).astype("f4"), ("time",), coords={"time": months})

    depths = ("et", "et_lower", "et_upper", "extra_water", "precip")
    maps = xr.Dataset({name: layer(random.gamma(3, 15, shape), reported) for name in depths})
    maps["filled"] = filled = layer(random.random(shape) < 0.1, inside)
    maps["elevation"] = geometry.wrap(np.where(inside, 0, np.nan))
    means, annual = mean_maps(maps, read_sums(maps))

    years = annual_totals(maps["et"], filled=filled)
    np.testing.assert_allclose(annual, years.sel(time=annual["time"]), rtol=1e-5)
    assert annual.count() == years.count() == means["et_count"].sum()
    cycle = maps["et"].groupby("time.month").mean().sum("month", min_count=1)
    np.testing.assert_allclose(means["et"], years.mean("time").fillna(cycle), rtol=1e-5)
    seasons = seasonal_totals(maps["et"], filled=filled).mean("time")
    np.testing.assert_allclose(means["seasons"], seasons.sel(season=means["season"]), rtol=1e-5)
    np.testing.assert_allclose(means["region_precip"], regional_mean(maps["precip"]), rtol=1e-5)
    assert means["region_precip"][7].isnull() and means["missing"][7] == pytest.approx(0.5, abs=0.15)
