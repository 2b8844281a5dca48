"""The main job, from the command line and from Python, on the bundled sample."""

import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from click.testing import CliRunner
from pyproj import Transformer

import gridet
from gridet.config import load_config
from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.regions import DATA
from gridet.mapping.run.provenance import fingerprint, provenance
from gridet_cli.main import main

SMALL = {"region": "imsyrb", "resolution": 20000, "years": "2011-2018"}
SMALL_FLAGS = ("--region", "imsyrb", "--resolution", 20000, "--years", "2011-2018")


@pytest.fixture(scope="module")
def run(sample_run):
    return Run.open(sample_run)


@pytest.fixture(scope="module")
def maps(run):
    return run.dataset.compute()


def within(run, west, south, east, north):
    grid = run.grid
    return grid.inside & (grid.lon > west) & (grid.lon < east) & (grid.lat > south) & (grid.lat < north)


def test_the_maps_have_the_documented_layout(run, maps):
    assert maps["et"].dims == ("time", "y", "x") and maps["et"].dtype == np.float32
    assert maps.indexes["time"].equals(pd.date_range("1982-01", "2018-12", freq="MS"))
    assert maps.rio.resolution() == (5000, -5000)
    assert run.grid.inside.sum() * 25 == pytest.approx(150_000, rel=0.01)
    for name in maps.data_vars:
        assert (maps[name].notnull() == xr.DataArray(run.grid.inside, dims=("y", "x"))).all(), name
    assert "reanalysis" in maps.attrs["comment"] and "static" in maps.attrs["comment"]
    assert {"precip", "tmean", "rh", "wind", "pressure", "radiation", "ndvi", "et"} <= set(
        run.stations.dropna(axis=1)
    )


def test_gdal_finds_the_same_values_at_a_place_in_every_file(run, maps):
    def at_hohhot(path):
        with rasterio.open(path) as source:
            place = Transformer.from_crs(4326, source.crs, always_xy=True).transform(111.5, 40.7)
            return next(source.sample([place])), source.descriptions

    nearest = np.unravel_index(
        np.hypot((run.grid.lon - 111.5) * 0.76, run.grid.lat - 40.7).argmin(), run.grid.shape
    )
    series = maps["et"].values[:, *nearest]
    monthly, labels = at_hohhot(run.folder / "geotiff/et_monthly.tif")
    np.testing.assert_array_equal(monthly, series)
    np.testing.assert_array_equal(at_hohhot(f'NETCDF:"{run.folder / "et.nc"}":et')[0], series)
    assert labels[13] == "1983-02"
    years = series.reshape(-1, 12)
    np.testing.assert_allclose(at_hohhot(run.folder / "geotiff/et_annual.tif")[0], years.sum(1), rtol=1e-5)
    np.testing.assert_allclose(
        at_hohhot(run.folder / "geotiff/et_mean.tif")[0], years.sum(1).mean(), rtol=1e-5
    )
    np.testing.assert_allclose(
        at_hohhot(run.folder / "geotiff/et_jja.tif")[0], years[:, 5:8].sum(1).mean(), rtol=1e-5
    )


def test_the_record_has_true_checksums_and_what_was_estimated(run, maps):
    dem = next(entry for entry in run.record["inputs"] if entry["role"] == "dem")
    assert dem["sha256"] == hashlib.sha256((DATA / "imsyrb/dem.tif").read_bytes()).hexdigest()
    assert {"wind", "radiation"} <= set(run.record["estimated"])
    assert run.record["summary"]["mean_et"] == pytest.approx(
        12 * np.nanmean(maps["et"].values, dtype=float), rel=1e-4
    )


def test_a_change_beside_a_raster_makes_it_another_job(tmp_path):
    dem = shutil.copy(DATA / "imsyrb/dem.tif", tmp_path)
    jobs = set()
    for offset in (None, 0, 100):
        if offset is not None:
            band = f'<PAMRasterBand band="1"><Offset>{offset}</Offset></PAMRasterBand>'
            (tmp_path / "dem.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
        jobs.add(fingerprint(provenance(Inputs.read(load_config(**SMALL | {"years": 2018}, dem=dem)))))
    assert len(jobs) == 3


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("stations.csv", lambda content: content.replace(b",", b";")),
        ("stations.csv", lambda content: content.replace(b"2011-01", b"Jan-11")),
        ("baseline.nc", lambda content: content[:5000]),
        ("training.npz", lambda content: content[:5000]),
    ],
)
def test_a_run_file_that_was_saved_over_is_named(cli, small_run, tmp_path, name, spoil):
    folder = shutil.copytree(small_run, tmp_path / "run")
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    command = {"stations.csv": "report", "baseline.nc": "validate", "training.npz": "explain"}[name]
    assert f"{name} is damaged" in cli(command, folder, expect=2).output


def test_output_in_a_narrow_code_page_does_not_stop_a_command(tmp_path):
    result = CliRunner(charset="cp1252").invoke(main, ["init", str(tmp_path / "河套")])
    assert result.exit_code == 0 and "??" in result.output


def test_the_map_keeps_its_physical_bounds(run, maps):
    et, lower, upper, rain, extra = (
        maps[name].values[:, run.grid.inside]
        for name in ("et", "et_lower", "et_upper", "precip", "extra_water")
    )
    assert (lower >= 0).all() and (lower <= et).all() and (et < upper).all()
    assert (et.sum(0) <= 1.001 * (rain + extra).sum(0)).all()  # each is rounded
    dry = extra.sum(0) < 0.02 * rain.sum(0)
    annual = [values[:, dry].reshape(37, -1).sum(1) for values in (et, rain)]
    assert np.corrcoef(*annual)[0, 1] > 0.8


def test_irrigated_hetao_uses_far_more_water_than_the_kubuqi_desert(run, maps):
    mean = maps["et"].values.mean(0)
    hetao, kubuqi = within(run, 107.2, 40.8, 108.4, 41.15), within(run, 107.4, 40.3, 108.5, 40.65)
    assert mean[hetao].mean() > 1.6 * mean[kubuqi].mean()


def test_the_rebuilt_features_give_the_map_again(run, maps):
    features = run.features(["1999-07-01"], ("model_et", *run.forest.feature_names)).compute()
    np.testing.assert_allclose(features["model_et"][0], maps["et"].sel(time="1999-07-01"), atol=0.063)
    assert np.isfinite(features.to_dataarray().values[..., run.grid.inside]).all()


def test_python_gives_the_same_maps_for_any_tiles_and_workers(small_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    maps = gridet.simulate(**SMALL, workers=1, map={"tile": 7})
    xr.testing.assert_equal(maps, Run.open(small_run).dataset.compute())
    assert not list(tmp_path.iterdir())


def test_a_saved_forest_is_applied_without_training(cli, small_run, tmp_path, monkeypatch):
    monkeypatch.setattr("gridet.pipeline.train_forest", None)
    forest = ("--forest", small_run / "forest.npz")
    cli("simulate", *SMALL_FLAGS, *forest, "--out", tmp_path / "a", "--format", "zarr")
    np.testing.assert_array_equal(Run.open(tmp_path / "a").dataset["et"], Run.open(small_run).dataset["et"])
    refused = cli("simulate", *SMALL_FLAGS, *forest, "--out", tmp_path / "b", "--preset", "paper", expect=2)
    assert "--preset" in refused.output


def test_the_paper_preset_agrees_with_a_plain_script_of_the_method(tmp_path):
    """That script gave 284 mm a year, lowest in 1986, +1.4 mm a year and half in summer."""
    maps = gridet.simulate(
        region="imsyrb", preset="paper", resolution=20000, forest={"trees": 40}, out=tmp_path
    )
    run = Run.open(tmp_path)
    summary = run.record["summary"]
    assert len(run.forest.feature_names) == 12 and {"lon", "year", "radiation"} <= set(
        run.forest.feature_names
    )
    assert summary["mean_et"] == pytest.approx(284, rel=0.04)
    assert min(summary["annual_et"], key=summary["annual_et"].get) == "1986"
    assert summary["trend"] == pytest.approx(1.4, abs=0.3)
    assert maps["et"].sel(time=maps["time.season"] == "JJA").sum() / maps["et"].sum() == pytest.approx(
        0.5, abs=0.03
    )


def test_daily_reference_et_matches_the_station_in_its_cell(cli, tmp_path):
    cli("simulate", *SMALL_FLAGS[:4], "--years", "2017-2018", "--daily", "--out", tmp_path)
    returned = gridet.simulate(**SMALL | {"years": "2017-2018"}, daily=True)["eto"]
    run = Run.open(tmp_path)
    station = run.stations[run.stations["station"] == "C210"]
    nearest = np.hypot(run.grid.lon - station["lon"].iloc[0], run.grid.lat - station["lat"].iloc[0])
    with xr.open_dataset(tmp_path / "eto.nc") as daily:
        series = daily["eto"][:, *np.unravel_index(nearest.argmin(), nearest.shape)].to_series()
        np.testing.assert_array_equal(returned, daily["eto"])
    assert len(series) == returned.sizes["day"] == 730
    np.testing.assert_allclose(series.resample("MS").sum(), station["eto"], rtol=0.05)


def test_gridded_rain_replaces_interpolated_rain_and_water_is_left_out(small_run, tmp_path):
    before = Run.open(small_run).dataset.compute()
    (1.5 * before["precip"]).assign_attrs(units="mm/month").to_netcdf(tmp_path / "rain.nc")
    lake = {"type": "Polygon", "coordinates": [[[108, 39], [109, 39], [109, 40], [108, 40], [108, 39]]]}
    (tmp_path / "lake.geojson").write_text(json.dumps(lake))
    after = gridet.simulate(**SMALL, rain=tmp_path / "rain.nc", mask=tmp_path / "lake.geojson")
    land = after["et"][0].notnull()
    assert (before["et"][0].count() - land.sum()) * 400 == pytest.approx(9550, rel=0.25)
    np.testing.assert_allclose(after["precip"], 1.5 * before["precip"].where(land), rtol=2**-8, atol=0.004)
    assert after["et"].mean() > 1.15 * before["et"].mean()


def test_a_users_file_in_the_run_folder_is_never_overwritten(cli, tmp_path):
    shutil.copy(DATA / "imsyrb/README.md", tmp_path / "stations.csv")
    assert "did not write it" in cli("simulate", *SMALL_FLAGS, "--out", tmp_path, expect=2).output
    assert (tmp_path / "stations.csv").read_bytes() == (DATA / "imsyrb/README.md").read_bytes()


def test_twelve_months_that_are_no_calendar_year_still_give_a_mean(cli, small_run, tmp_path):
    table = pd.read_csv(small_run / "stations.csv")
    table[table["date"].between("2015-10", "2016-09")].to_csv(tmp_path / "water-year.csv", index=False)
    output = cli(
        "simulate", *SMALL_FLAGS[:4], "--stations", tmp_path / "water-year.csv", "--out", tmp_path / "run"
    ).output
    total = 12 * float(Run.open(tmp_path / "run").dataset["et"].mean())
    assert f"{total:.0f} mm a year" in output and "needs three whole years" in output
    assert not (tmp_path / "run/geotiff/et_annual.tif").exists()
