"""NDVI after 2022, land cover and rain normals."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from rasterio.io import MemoryFile
from sources import fake_maps as maps
from sources import fake_recent
from sources.fake_services import status

from gridet.sources import SourceError, gimms, ndvi, terraclimate, worldcover
from gridet.sources.area import Area, Box
from gridet.sources.zenodo import Archive

VALLEY = Area(shapely.box(108.5, 39.5, 108.8, 39.8))


@pytest.fixture
def quick_pku(monkeypatch):
    """One year of it, since its global images are slow to read."""
    monkeypatch.setattr(gimms, "years_for", lambda years: (2022, 2022))
    monkeypatch.setattr(ndvi.modis, "FIRST_MONTH", pd.Timestamp("2022-01-01"))


@pytest.mark.parametrize(
    ("down", "last", "lacking", "note"),
    [
        (None, "2026-12", 0, "STAR NDVI, brought to the level"),
        pytest.param("/star/", "2025-06", 0, "no NDVI for 2025-07", marks=pytest.mark.slow),
        ("/planetary/", "2026-12", 12, "too few months"),
        ("/planetary/|/star/", "2022-12", 0, "no NDVI for 2023-01"),
    ],
)
def test_later_ndvi_keeps_the_scale_and_shows_droughts(
    services, client, tmp_path, quick_pku, down, last, lacking, note
):
    if down:
        services.fail(down, status(503), times=999)
    data, notes = ndvi.monthly_ndvi(client, VALLEY, VALLEY.box, (2022, 2026), tmp_path)
    found = data["ndvi"].sel(x=108.6, y=39.6, method="nearest").to_series()
    assert f"{found.index[-1]:%Y-%m}" == last and found.isna().sum() == lacking
    # A composite that spans two months blurs them.
    np.testing.assert_allclose(
        found.dropna(), list(map(fake_recent.true_ndvi, found.dropna().index)), atol=0.03
    )
    assert note in " ".join(notes) and bool(client.failures) == bool(down)
    assert ("MODIS NDVI" in client.used) == ("planetary" not in (down or ""))


def test_cloud_and_passing_snow_are_left_out_of_a_month(client, tmp_path, monkeypatch):
    # The QC code of each half month that shows 0.01.
    doubtful = {"20030701": 993, "20030801": 993, "20030802": 993, "20031101": 992, "20030901": 994}
    doubtful |= {"20030101": 992, "20040101": 992, "20030102": 992, "20040102": 992}

    def read(self, member, crop):
        with MemoryFile(maps.ndvi_image(7, 1)) as memory, memory.open() as image:
            profile = image.profile | {"sparse_ok": True}
        code = doubtful.get(member[-12:-4], 990)
        with MemoryFile() as memory:
            with memory.open(**profile) as image:
                values = np.full((2, 48, 48), [[[400 if code == 990 else 10]], [[code]]], np.uint16)
                image.write(values, window=((580, 628), (3440, 3488)))
            return crop(memory.read())

    monkeypatch.setattr(Archive, "read", read)
    data = gimms.monthly_ndvi(client, VALLEY, VALLEY.box, (2003, 2004), tmp_path)
    here = data.sel(x=108.6, y=39.6, method="nearest").isel(time=[0, 5, 6, 7, 8, 10])
    np.testing.assert_allclose(here["ndvi"], [0.01, 0.4, 0.4, np.nan, 0.205, 0.4], rtol=1e-5)
    np.testing.assert_allclose(here["flagged"], [1, 0, 0.5, 1, 0.5, 0.5])


def test_land_cover_keeps_a_lakes_area_and_leaves_the_sea_empty(services, client, tmp_path):
    worldcover.write_classes(client, Box(108.5, 39.5, 111.5, 39.8), tmp_path / "cover.tif")
    with rasterio.open(tmp_path / "cover.tif") as image:
        classes, sea = image.read(1, masked=True), image.index(111.001, 40)[1]
        lon, lat = image.xy(*np.nonzero(classes == 80))
    np.testing.assert_allclose([lon.min(), lat.min(), lon.max(), lat.max()], fake_recent.LAKE, atol=0.002)
    assert classes.mask[:, sea:].all() and not classes.mask[:, :sea].any() and len(classes) == 2250
    with pytest.raises(SourceError, match="no tile"):
        worldcover.write_classes(client, Box(10, 10, 11, 11), tmp_path / "sea.tif")


def test_rain_normals_are_thirty_years_means(client):
    normals = terraclimate.rain_normals(client, VALLEY.box)["precip"]
    rain = maps.reference_et(pd.date_range("1991-01", "2020-12", freq="MS"))
    assert normals.dims == ("month", "y", "x") and normals.attrs["units"] == "mm"
    np.testing.assert_allclose(normals.mean(["y", "x"]), rain.reshape(30, 12).mean(axis=0), atol=0.051)
