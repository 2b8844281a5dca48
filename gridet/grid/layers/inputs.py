"""Elevation, gridded rain and a water mask, on a run's grid."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.disk import batches
from gridet.errors import InputError
from gridet.grid.cells import Grid
from gridet.grid.layers.gathering import Gathered
from gridet.grid.layers.layering import SPARE_MONTHS, RunPeriod, series, single_map
from gridet.grid.layers.placing import finish, gather_on_grid, require_cover
from gridet.grid.layers.points import gather_at_places
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.stack import LEAST_SHARE, RAIN_NAMES, refuse_evaporation
from gridet.grid.settings import RasterSettings
from gridet.grid.vectors.boundary import ANY_ENCODING, outline_in, read_zones
from gridet.grid.vectors.features import Vectors, is_vector
from gridet.units import to_millimetres
from gridet.variables import VARIABLES, WETTEST_MONTH

ELEVATION_NAMES = ("elevation", "dem", "elev", "height", "altitude", "orog", "topo", "z")
MASK_NAMES = ("mask", "water")
METRES_PER_FOOT = 0.3048
DRIEST_PEAK = 0.5  # mm in the wettest month anywhere: less is a rate or metres without a unit
MOST_MONTHS_ABSENT = 0.05
MOST_WATER = 0.6
MASK_POINTS = 5


def read_elevation(rasters: Rasters, grid: Grid, settings: RasterSettings | None = None) -> xr.DataArray:
    """Mean height in metres as (y, x), from one file or tiles, with holes filled; NaN outside the region."""
    sources = open_sources(rasters, ELEVATION_NAMES, settings or RasterSettings())
    layering = single_map(sources)
    gathered = gather_on_grid(sources, layering, grid, prepare=_land_in_metres)
    require_cover(sources, gathered, grid)
    return finish("elevation", sources, layering, _checked_heights(gathered), grid)


def sample_elevation(
    rasters: Rasters, lon: Any, lat: Any, settings: RasterSettings | None = None
) -> np.ndarray:
    """The height at each place, else of the nearest valid pixel within `settings.reach` km, else NaN."""
    settings = settings or RasterSettings()
    sources = open_sources(rasters, ELEVATION_NAMES, settings)
    gathered = gather_at_places(
        sources, single_map(sources), lon, lat, settings.reach, prepare=_land_in_metres
    )
    return _checked_heights(gathered)[0]


def _land_in_metres(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
    values[(values == 32767) | (values == 65535)] = np.nan
    if str(source.attrs.get("units")).lower() in ("ft", "foot", "feet", "us survey foot"):
        values *= METRES_PER_FOOT
    values[values < VARIABLES["elevation"].low] = np.nan  # the sea floor, or a fill
    return values


def _checked_heights(gathered: Gathered) -> Any:
    for source, (_, high) in gathered.ranges.items():
        if high > VARIABLES["elevation"].high + 50:
            raise InputError(
                f"{source.name} has heights of up to {high:g} m. State its unit if that is ft, "
                "its scale, or the fill that means no data."
            )
    return gathered.values


def read_rain(
    rasters: Rasters,
    grid: Grid,
    months: pd.DatetimeIndex,
    settings: RasterSettings | None = None,
    *,
    required: pd.DatetimeIndex | None = None,
    baseline: tuple[int, int] | None = None,
) -> xr.DataArray:
    """Rain in mm a month as a lazy (time, y, x) array, from amounts or rates for days, dekads or months."""
    settings = settings or RasterSettings()
    sources = open_sources(rasters, RAIN_NAMES, settings)
    refuse_evaporation(sources[0], settings)
    period = RunPeriod.of(months, required, baseline)
    layering = series(sources, period, settings.repeat)
    absent = layering.labels[layering.shares.sum(axis=1) < LEAST_SHARE].intersection(period.required)
    if len(absent) > max(SPARE_MONTHS, MOST_MONTHS_ABSENT * len(period.required)) and not settings.repeat:
        raise InputError(
            f"{describe(sources)} lacks {len(absent)} of the run's {len(period.required)} months, the "
            f"first being {absent[0]:%Y-%m}. Give the missing files, use other --years, or set repeat = true "
            "among its settings to fill them with its mean seasonal cycle."
        )
    days = np.asarray(layering.days)
    units = {source.attrs.get("units"): source.name for source in sources}
    to_rates = {
        unit: (to_millimetres(unit, days, name) / days).astype(np.float32) for unit, name in units.items()
    }

    def mm_a_day(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        values *= to_rates[source.attrs.get("units")][slots, None, None]
        values[values < -0.01] = np.nan  # a fill; packing can leave a true zero just below 0
        return np.maximum(values, 0, out=values)

    gathered = gather_on_grid(sources, layering, grid, prepare=mm_a_day, least_share=LEAST_SHARE)
    require_cover(sources, gathered, grid)
    totals, lengths, peak = gathered.values, layering.labels.days_in_month.to_numpy(np.float32), np.nan
    for batch in batches(*totals.shape):
        totals[batch] = block = totals[batch] * lengths[batch, None]
        peak = np.fmax(peak, np.fmax.reduce(block, None))
    if peak > 1.02 * WETTEST_MONTH or (None in units and peak < DRIEST_PEAK):
        raise InputError(
            f"{describe(sources)} gives {peak:.3g} mm for the wettest month, which cannot be right. "
            "State its unit (such as mm/month, mm/day or kg m-2 s-1), its scale, or its fill."
        )
    notes = (
        [f"{units[None]} has no unit, and was read as mm in each layer's period."] if None in units else []
    )
    rain = finish("precip", sources, layering, totals, grid, notes, extend=settings.repeat)
    return rain.sel(time=months) if len(layering.labels) > len(months) else rain


def read_mask(source: Rasters | Vectors, grid: Grid, settings: RasterSettings | None = None) -> xr.DataArray:
    """True, as (y, x), where water covers more than half a cell. `Grid.without` leaves those cells out.

    The mask is polygons of water, or a raster that is 0 or no data on land, and 1 or 100 (%) on water.
    """
    settings = settings or RasterSettings()
    if is_vector(source):
        shares = _polygon_shares(source, grid, settings)
    else:
        shares = _raster_shares(source, grid, settings)
    water = grid.inside & (shares > 0.5)
    if water.sum() > MOST_WATER * grid.inside.sum():
        raise InputError(
            f"The mask marks {water.sum() / grid.inside.sum():.0%} of the region as water. It should be 1 on "
            "water and 0 on land, or polygons of water; for a raster of land, set scale = -1 and offset = 1."
        )
    notes = [f"The mask leaves out {water.sum():,} of {grid.inside.sum():,} cells as open water."]
    return grid.wrap(water, name="mask", attrs={"long_name": "open water", "notes": notes})


def _polygon_shares(polygons: Vectors, grid: Grid, settings: RasterSettings) -> np.ndarray:
    import shapely
    from affine import Affine
    from rasterio.features import rasterize

    zones, (height, width) = read_zones(polygons, crs=settings.crs, encoding=ANY_ENCODING), grid.shape
    # Far parts of a global layer would be torn by the projection.
    lon, lat = grid.lon[grid.inside], grid.lat[grid.inside]
    near = shapely.box(lon.min() - 3, lat.min() - 3, lon.max() + 3, lat.max() + 3)
    zones = zones.clip(near, keep_geom_type=True)
    points = np.zeros(grid.shape)
    if zones.empty:
        return points
    shapes = outline_in(zones, grid.crs)
    for row in batches(height, width * MASK_POINTS**2):
        transform = grid.transform @ Affine.translation(0, row.start) @ Affine.scale(1 / MASK_POINTS)
        shape = ((row.stop - row.start) * MASK_POINTS, width * MASK_POINTS)
        fine = rasterize(shapes, shape, transform=transform, dtype="uint8")
        points[row] = fine.reshape(-1, MASK_POINTS, width, MASK_POINTS).mean(axis=(1, 3))
    return points


def _raster_shares(rasters: Rasters, grid: Grid, settings: RasterSettings) -> np.ndarray:
    sources = open_sources(rasters, MASK_NAMES, settings)

    def land_where_missing(source: Source, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(values, copy=False)

    gathered = gather_on_grid(sources, single_map(sources), grid, prepare=land_where_missing)
    if not gathered.reached.any():
        require_cover(sources, gathered, grid)
    high = max(span[1] for span in gathered.ranges.values())
    if min(span[0] for span in gathered.ranges.values()) < 0 or (high > 1.001 and high != 100):
        raise InputError(
            f"{describe(sources)} has values of up to {high:g}, so it is not a water mask. Make it 1 "
            "on water and 0 on land, or state its fill, or the scale that makes it a share of water."
        )
    shares = np.zeros(grid.shape)
    shares[grid.inside] = np.nan_to_num(gathered.values[0]) / max(high, 1)
    return shares
