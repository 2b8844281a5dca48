"""Land cover, irrigation and towers, from the options to the maps."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from pytest import approx

import gridet
from gridet import InputError
from gridet.mapping import Run
from gridet.physics import TowerForest
from gridet.stations import station_et

SPAIN_KM2 = 495_000
SAMPLE = {"region": "imsyrb", "resolution": 40_000}


@pytest.fixture(scope="module")
def spain(shared):
    files = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
    return {key: shared / "spain" / name for key, name in files.items()} | {"resolution": 20_000}


@pytest.fixture(scope="module")
def maps(spain):
    return gridet.simulate(**spain)


def yearly(layer):
    return 12 * layer.mean("time")


def test_spains_other_water_lies_on_its_farmland(maps):
    other, cover = yearly(maps["extra_water"]), maps["landcover"]
    assert 6 < float(other.mean()) * SPAIN_KM2 / 1e6 < 18
    assert other.where(cover == 12).sum() > 0.6 * other.sum()
    assert other.where((cover <= 8) & (maps["elevation"] > 800)).mean() < 10
    assert (
        (maps["extra_water_lower"] - maps["extra_water"]).max()
        <= 0
        <= (maps["extra_water_upper"] - maps["extra_water"]).min()
    )


def test_a_tenth_less_rain_raises_no_cells_et(spain, maps):
    table = pd.read_csv(spain["stations"])
    drier = gridet.simulate(**spain | {"stations": table.assign(precip=0.9 * table["precip"])})
    assert yearly(drier["et"] - maps["et"]).max() < 0


def test_one_drought_year_alone_invents_no_irrigation(spain, maps):
    table = pd.read_csv(spain["stations"])
    alone = gridet.simulate(**spain | {"stations": table[table["date"].str.startswith("2005")]})
    assert alone["extra_water"].sum() < maps["extra_water"].sel(time="2005").sum()
    assert yearly(alone["extra_water"]).where(maps["landcover"] <= 5).max() < 1


def test_a_station_and_a_cell_with_equal_inputs_agree(maps):
    run, point = Run.of(maps), {"y": 12, "x": 35}
    names = (
        "precip",
        "tmean",
        "tmax",
        "tmin",
        "vapour_pressure",
        "wind",
        "pressure",
        "radiation",
        "ndvi",
        "lon",
        "lat",
        "elevation",
    )
    one_class = maps["elevation"].copy(data=np.full(maps["elevation"].shape, 12))
    given = {key: run.settings.source(key) for key in ("stations", "boundary", "dem", "ndvi")}
    cropland = gridet.simulate(**given, resolution=20_000, landcover=one_class).sel(time=slice("2018"))
    table = Run.of(cropland).features(names=names).isel(point).to_dataframe()[list(names)]
    table = table.rename_axis("date").reset_index().assign(station="A", cover="CRO", wind_height=2)
    at_station = station_et(table, years=(1982, 2018))
    assert at_station["extra_water"].sum() > 1000
    np.testing.assert_allclose(at_station["et"], cropland["et"].isel(point), rtol=0.01, atol=0.3)


def test_declared_land_reaches_the_files(cli, tmp_path):
    fields = gpd.GeoDataFrame(geometry=[shapely.box(106, 37, 113, 39)], crs=4326)
    fields.to_file(tmp_path / "fields.geojson")
    x, y = np.arange(105, 114, 0.1), np.arange(43, 36, -0.1)
    classes = np.tile(np.where(x > 111.5, 2, 1), (len(y), 1)).astype("uint8")
    xr.DataArray(classes, {"y": y, "x": x}).rio.write_crs(4326).rio.to_raster(tmp_path / "cover.tif")
    land = ("--irrigated", tmp_path / "fields.geojson", "--landcover", tmp_path / "cover.tif")
    options = ("--region", "imsyrb", "--resolution", 40_000, "--years", 2018, "--out", tmp_path / "run")
    cli("simulate", *options, *land, "--landcover-classes", "1=GRA,2=WAT")
    run = Run.open(tmp_path / "run")
    maps, lon, lat = (
        run.dataset.compute(),
        *(np.where(run.grid.inside, axis, np.nan) for axis in (run.grid.lon, run.grid.lat)),
    )
    lake, watered, dry = lon > 111.8, lat < 38.7, (lat > 39.3) & (lon < 111)
    assert set(maps["landcover"].values[lake]) == {17} and yearly(maps["et"]).values[lake].min() > 900
    assert (maps["irrigated"].values[watered] == 1).all() and not maps["extra_water"].values[:, dry].any()
    assert set(run.stations["irrigated"]) == {0, 1}
    np.testing.assert_allclose(run.features(names=("model_et",))["model_et"], maps["et"], atol=0.063)
    assert "irrigated share was as declared" in (run.folder / "report.html").read_text(encoding="utf-8")
    assert {"irrigated.tif", "landcover.tif"} <= {path.name for path in run.folder.glob("geotiff/*")}


def test_a_users_towers_teach_the_forest_of_the_map_and_of_the_stations(cli, tmp_path):
    before = Run.of(gridet.simulate(**SAMPLE))
    rows = before.stations[
        before.stations["extra_water"].groupby(before.stations["station"]).transform("sum") == 0
    ]
    towers = rows[["station", "date"]].assign(et=0.7 * rows["et"])[rows["date"].dt.year > 2012]
    towers.to_csv(tmp_path / "towers.csv", index=False)
    (tmp_path / "config.toml").write_text("[forest]\ntrees = 12\n")
    after = Run.of(gridet.simulate(tmp_path / "config.toml", **SAMPLE, towers=tmp_path / "towers.csv"))
    assert 0.7 < after.dataset["et"].mean() / before.dataset["et"].mean() < 0.9
    assert isinstance(after.forest, TowerForest) and set(towers["station"]) < set(after.training_rows.station)

    after.forest.save(tmp_path / "forest.npz")
    given = (*before.settings.stations, *(f"--ndvi={path}" for path in before.settings.ndvi))
    own = ("--tower", tmp_path / "towers.csv", "--config", tmp_path / "config.toml")
    for number, options in enumerate([own, ("--forest", tmp_path / "forest.npz")]):
        cli("stations", *given, *options, "--out", tmp_path / f"{number}.csv")
        assert pd.read_csv(tmp_path / f"{number}.csv")["et"].to_numpy() == approx(
            after.stations["et"], abs=0.01
        )
    with pytest.raises(InputError, match="cannot go with"):
        gridet.simulate(**SAMPLE, towers=towers, preset="paper")
