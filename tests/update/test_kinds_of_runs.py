import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from update.comparing import assert_continues, fresh, maps_of

import gridet
from gridet.mapping import Run
from gridet.mapping.regions import DATA
from gridet.update import update_run

SAMPLE = {"region": "imsyrb", "resolution": 100000}


@pytest.mark.slow
def test_ndvi_that_comes_late(shared, spain, table, tmp_path):
    ndvi, run = xr.load_dataset(shared / "spain/ndvi_2007_2014.nc"), tmp_path / "run"
    ndvi.sel(time=slice("2013-12")).to_netcdf(tmp_path / "ndvi.nc")
    ndvi.sel(time=["2014-01-01"]).to_netcdf(tmp_path / "january.nc")
    spain, table = spain | {"ndvi": tmp_path / "ndvi.nc"}, table[table["date"] <= "2014-02"]
    gridet.simulate(stations=table[table["date"] < "2014"], **spain, out=run)
    before = maps_of(run)
    assert "no NDVI yet for 2014-02" in " ".join(
        update_run(run, stations=table, ndvi=tmp_path / "january.nc").notes
    )
    late = spain | {"ndvi": ndvi.sel(time=slice("2014-01"))}
    # The usual greenness is a mean of rounded months in one and of exact months in the other.
    assert_continues(
        maps_of(run), before, fresh(run, stations=table, **late).dataset, rounding_may_differ=True
    )

    before = maps_of(run)
    assert list(update_run(run, ndvi=ndvi).left["date"]) == [pd.Timestamp("2014-02")]
    update_run(run, ndvi=ndvi, from_month="2014-02")
    assert_continues(
        maps_of(run), before, fresh(run, stations=table, **spain | {"ndvi": ndvi}).dataset, "2014-02"
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", [{"format": "zarr"}, {"preset": "paper", "forest": {"trees": 4}}], ids=str)
def test_a_run_cut_by_years_goes_on_through_its_record(kind, spain, table, tmp_path):
    settings = spain | kind | {"stations": table, "baseline": "2007-2011"}
    gridet.simulate(**settings, years="2012-2013", out=tmp_path)
    before = maps_of(tmp_path)
    assert update_run(tmp_path).run.settings.years == (2012, 2014)
    assert_continues(maps_of(tmp_path), before, gridet.simulate(**settings, years="2012-2014"))


@pytest.mark.slow
def test_days_wait_until_their_month_is_whole(tmp_path):
    days = pd.read_csv(DATA / "imsyrb/stations.csv.gz")
    days = days[days["station"].isin(days["station"].unique()[:5]) & days["date"].between("2016", "2018-04")]
    settings = SAMPLE | {"daily": True, "layers": ("transpiration", "soil_water")}
    gridet.simulate(stations=days[days["date"] < "2018-03"], **settings, out=tmp_path)
    before, daily = maps_of(tmp_path), {"et": maps_of(tmp_path, "et_daily"), "eto": maps_of(tmp_path, "eto")}
    assert update_run(tmp_path, stations=days[days["date"].between("2018-03", "2018-03-20")]).added.empty
    update_run(tmp_path, stations=days[days["date"] > "2018-03-20"])
    expected = fresh(tmp_path, stations=days, **settings)
    assert_continues(maps_of(tmp_path), before, expected.dataset)
    for name, stem in (("et", "et_daily"), ("eto", "eto")):
        assert_continues(maps_of(tmp_path, stem), daily[name], expected.daily[[name]])


def weather_grid(months):
    """Made-up weather over Spain, without radiation."""
    lat, lon, random = np.arange(45, 34, -1.0), np.arange(-11, 6.0), np.random.default_rng(0)
    shape, season = (len(months), len(lat), len(lon)), np.cos((months.month.to_numpy() - 7) * np.pi / 6)
    tmean = 14 + 8 * season[:, None, None] + random.normal(size=shape)
    layers = {
        "precip": (random.gamma(3, 18, shape), "mm/month"),
        "tmax": (tmean + 6, "degC"),
        "tmin": (tmean - 6, "degC"),
        "rh": (random.uniform(55, 75, shape), "%"),
    }
    variables = {
        name: (("time", "lat", "lon"), values, {"units": unit}) for name, (values, unit) in layers.items()
    }
    return xr.Dataset(variables, {"time": months, "lat": lat, "lon": lon})


@pytest.mark.slow
@pytest.mark.parametrize("gauged", [False, True])
def test_gridded_weather(gauged, spain, table, tmp_path):
    weather = weather_grid(pd.date_range("2011-01", "2014-02", freq="MS"))
    rows = table[table["date"].between("2011", "2014-02")]
    early, late = (rows[part] if gauged else None for part in (rows["date"] < "2014", rows["date"] > "2014"))
    gridet.simulate(weather=weather.sel(time=slice("2013")), stations=early, **spain, out=tmp_path)
    before, given = maps_of(tmp_path), weather.sel(time=slice("2013-12", None)).copy(deep=True)
    given["precip"][0] += 10
    left = update_run(tmp_path, weather=given, stations=late).left
    assert left[["date", "variable"]].to_numpy().tolist() == [[pd.Timestamp("2013-12"), "precip"]]
    expected = fresh(tmp_path, weather=weather, stations=rows if gauged else None, **spain)
    assert_continues(maps_of(tmp_path), before, expected.dataset)


@pytest.mark.parametrize("release", ["0.1.0", pytest.param("0.2.0", marks=pytest.mark.slow)])
def test_a_run_of_an_earlier_release(release, cli, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / f"{release}.zip", tmp_path)
    run, rows = tmp_path / "run", pd.read_csv(tmp_path / "inputs/monthly.csv")
    if release == "0.1.0":
        shutil.rmtree(tmp_path / "inputs")
    before = maps_of(run)
    again = rows[rows["date"].between("2018-06", "2018-08")].replace({"date": {"^2018": "2019"}}, regex=True)
    spring = rows[rows["date"].between("2018-01", "2018-05")].replace({"date": {"^2018": "2019"}}, regex=True)
    for later in (pd.concat([rows, spring]), again):
        assert update_run(run, stations=later).left.empty
    maps = maps_of(run)
    assert_continues(maps, before)
    # The same weather a year later gives much the same ET.
    this, last = (
        maps["et"].sel(time=slice(f"{year}-01", f"{year}-08")).sum().item() for year in (2019, 2018)
    )
    assert this == pytest.approx(last, rel=0.2)
    assert f"begun by gridet {release}" in " ".join(Run.open(run).record["caveats"])
    cli("report", run)
