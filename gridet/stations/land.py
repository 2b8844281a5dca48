"""The land at stations: what their table states, and else what the bundled land cover shows."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from gridet.physics import Surface, fao56, open_water_evaporation
from gridet.physics.surface import BUNDLED_COVER, WATER, cover_shares
from gridet.physics.years import Years
from gridet.stations.panel import Panel
from gridet.variables import COVERS

REACH = 4  # pixels, or about 20 km
BUNDLED_DESERTS = Path(__file__).parents[1] / "data" / "deserts" / "deserts.tif"


def mapped_cover(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """The bundled class of the dry land nearest to each place, as its position in `COVERS`, or -1.

    A station in a pixel of water stands on its shore far more often than on a raft.
    """
    classes = np.full(len(lon), -1)
    with rasterio.open(BUNDLED_COVER) as raster:
        columns, rows = ~raster.transform @ ((lon + 180) % 360 - 180, lat)
        for place in np.flatnonzero(np.isfinite(rows + columns)):
            top, left = (max(int(axis[place]) - REACH, 0) for axis in (rows, columns))
            near = raster.read(1, window=Window(left, top, 2 * REACH + 1, 2 * REACH + 1)).astype(int) - 1
            down, across = np.nonzero(near < WATER)
            if len(down):
                nearest = np.hypot(
                    top + down + 0.5 - rows[place], left + across + 0.5 - columns[place]
                ).argmin()
                classes[place] = near[down[nearest], across[nearest]]
    return classes


def desert_around(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """`Surface.desert`, from the bundled map; 0 where the place is unknown.

    >>> desert_around(np.array([31.2, 5.0]), np.array([28.0, 52.0]))
    array([1., 0.], dtype=float32)
    """
    percent, transform = _deserts()
    columns, rows = ~transform @ ((lon + 180) % 360 - 180, lat)
    found = map_coordinates(percent, np.nan_to_num([rows, columns]) - 0.5, np.float32, 1, "nearest")
    return np.where(np.isfinite(rows + columns), found / 100, 0)


@cache
def _deserts() -> tuple[np.ndarray, rasterio.Affine]:
    with rasterio.open(BUNDLED_DESERTS) as raster:
        return raster.read(1), raster.transform


def cover_of(panel: Panel, baseline: Years | None = None) -> np.ndarray:
    """Each station's class as its position in `COVERS`: the first that its rows state, or else the map's."""
    classes = np.full(len(panel.names), -1)
    if "cover" in panel.table:
        stated = panel.table["cover"].groupby(panel.stations).first()
        classes = pd.Index(COVERS).get_indexer(pd.Index(stated, dtype=object))
    if (unknown := classes < 0).any():
        lon, lat, _ = panel.places(baseline).values()
        classes[unknown] = mapped_cover(lon[unknown], lat[unknown])
    return classes


def surface_of(panel: Panel, baseline: Years | None = None) -> Surface:
    """What the station model needs to know of the stations of a monthly table."""
    classes, (lon, lat, elevation) = cover_of(panel, baseline), panel.places(baseline).values()
    # A share that is stated once holds until another is.
    irrigated = pd.DataFrame(panel.spread("irrigated")).ffill().to_numpy(np.float32)
    lake = np.full(irrigated.shape, np.nan, np.float32)
    if (classes == WATER).any():
        days = panel.times.days_in_month.to_numpy(np.float32)[:, None]
        weather = ("tmean", "tmax", "tmin", "vapour_pressure", "pressure", "radiation")
        lake = days * open_water_evaporation(
            **{name: panel.spread(name) for name in weather},
            wind2=fao56.wind_at_2m(panel.spread("wind"), panel.spread("wind_height")),
            lat=lat,
            elevation=elevation,
            day_of_year=panel.times.day_of_year.to_numpy()[:, None] + (days - 1) // 2,
        )
    return Surface(cover_shares(classes), elevation, irrigated, lake, desert_around(lon, lat))
