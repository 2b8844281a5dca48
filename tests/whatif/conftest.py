import geopandas as gpd
import pytest
import shapely

import gridet


@pytest.fixture(scope="session")
def spain(shared):
    """Measured humidity, sunshine and wind with real gaps, and a real series of NDVI."""
    folder = shared / "spain"
    inputs = {"stations": "stations.csv", "boundary": "boundary.geojson", "dem": "dem.tif"}
    return gridet.simulate(
        **{key: folder / name for key, name in inputs.items()},
        ndvi=folder / "ndvi_2007_2014.nc",
        years="2007-2014",
        baseline="2007-2014",
        resolution=50000,
    )


@pytest.fixture(scope="session")
def hetao():
    return gpd.GeoDataFrame({"name": ["Hetao"]}, geometry=[shapely.box(107.2, 40.8, 108.4, 41.15)], crs=4326)
