import contextlib
import shutil

import pandas as pd
import pytest

import gridet


@pytest.fixture(scope="session")
def spain(shared):
    folder = shared / "spain"
    files = {"boundary": "boundary.geojson", "dem": "dem.tif", "ndvi": "ndvi.nc"}
    return {key: folder / name for key, name in files.items()} | {"resolution": 50000}


@pytest.fixture(scope="session")
def table(shared):
    rows = pd.read_csv(shared / "spain/stations.csv", dtype={"station": str})
    few = rows["station"].isin(rows["station"].unique()[::4])
    return rows[few & rows["date"].between("2007-01", "2014-12")].reset_index(drop=True)


@pytest.fixture(scope="session")
def begun(spain, table, tmp_path_factory):
    """A run that ends part-way through a year, and so does its baseline."""
    folder = tmp_path_factory.mktemp("begun")
    table[table["date"] <= "2013-06"].to_csv(folder / "stations.csv", index=False)
    with contextlib.chdir(folder):
        gridet.simulate(stations="stations.csv", **spain, out="run")
    return folder


@pytest.fixture
def run(begun, tmp_path):
    """A copy of it, with its table beside it."""
    return shutil.copytree(begun, tmp_path / "project") / "run"
