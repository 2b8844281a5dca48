"""Zones on a grid, from polygons or a raster of classes, and the means of layers over them.

zones = zones_on(run.grid, "districts.gpkg")
means, areas = zone_means(run.dataset[["et", "precip"]], zones)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import dask
import numpy as np
import pandas as pd
import xarray as xr
from geopandas import GeoDataFrame

from gridet.disk import batches
from gridet.errors import InputError
from gridet.grid import Grid, RasterSettings, read_zones
from gridet.grid.geometry import Geometry
from gridet.grid.layers.layering import single_map
from gridet.grid.overlap import Footprints
from gridet.grid.pixel_weights import PixelWeights, sum_pixels
from gridet.grid.polygons import window_of
from gridet.grid.rasters.opening import Rasters, describe, open_sources
from gridet.grid.rasters.source import Source
from gridet.grid.vectors.boundary import outline_in
from gridet.grid.vectors.features import Vectors, feature_names, is_vector
from gridet.grid.zones import Weights, polygon_weights

ZoneSource: TypeAlias = Vectors | Rasters

REGION, PART_OF = "region", " / "
# Of a larger raster of classes, only the part over the grid is read.
_MOST_PIXELS_MEASURED = 10**8
_CLASS_NAMES = ("zone", "zones", "class", "id")


@dataclass(frozen=True)
class Zones:
    """Named parts of a grid. `weights` holds the m2 that each has in each cell, in the order of the zones.

    `sizes` are the zones' whole areas in m2, with any part that lies off the grid.
    """

    geometry: Geometry
    names: pd.Index
    weights: Weights
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.names)

    def cropped(self) -> tuple["Zones", slice, slice]:
        """The same zones on the least window of the grid that holds them, with its rows and columns."""
        place, row, column, area = self.weights
        rows, columns = _window(self.weights) if len(place) else (slice(0, 1), slice(0, 1))
        weights = Weights(place, row - rows.start, column - columns.start, area)
        return Zones(self.geometry.window(rows, columns), self.names, weights, self.sizes), rows, columns

    def split(self, shares: Mapping[str, np.ndarray]) -> "Zones":
        """Each zone's part in each class, named "zone / class". `shares` are (y, x), from 0 to 1.

        Parts without area are left out, and those of the whole region take the class's name alone.
        """
        place, row, column, area = self.weights
        parts = []
        for number, share in enumerate(shares.values()):
            held = np.flatnonzero((own := share[row, column]) > 0)
            parts.append(
                (place[held] * len(shares) + number, row[held], column[held], area[held] * own[held])
            )
        pair, *rest = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(pair, kind="stable")
        pairs, part = np.unique(pair[order], return_inverse=True)
        names = pd.Index(list(shares))[pairs % len(shares)]
        if list(self.names) != [REGION]:
            names = self.names[pairs // len(shares)] + PART_OF + names
        weights = Weights(part, *(entries[order] for entries in rest))
        return Zones(self.geometry, names, weights, np.bincount(part, weights.weight))


def zones_on(
    like: Grid | xr.DataArray | xr.Dataset,
    source: ZoneSource | None = None,
    *,
    name_field: str | None = None,
    select: str | None = None,
    encoding: str | None = None,
) -> Zones:
    """The zones of `source` on the cells of `like`. A cell counts by the exact share that lies in a zone.

    Args:
        like: A run's grid, or an array on the grid.
        source: Polygons, or a raster of whole numbers. Without one, all cells are one zone, "region".
        name_field: The attribute that names the polygons. Those of one name are one zone.
        select: Which polygons to take, as FIELD=VALUE.
        encoding: That of a shapefile's attributes.
    """
    geometry = like.geometry if isinstance(like, Grid) else Geometry.of(like)
    if is_vector(source):
        return _of_polygons(geometry, _named_polygons(source, select, name_field, encoding))
    if name_field or select:
        raise InputError("--name-field and --select are for --zones of polygons. Leave them out.")
    if source is not None:
        return _of_classes(geometry, open_sources(source, _CLASS_NAMES, RasterSettings()))
    row, column = np.nonzero(like.inside if isinstance(like, Grid) else np.ones(geometry.shape, bool))
    areas = geometry.areas()[row, column]
    weights = Weights(np.zeros_like(row), row, column, areas)
    return Zones(geometry, pd.Index([REGION]), weights, areas.sum(keepdims=True))


def zone_means(layers: Mapping[Any, xr.DataArray], zones: Zones) -> tuple[xr.Dataset, xr.Dataset]:
    """Each layer's area-weighted mean over each zone, and the area in m2 that had a value.

    A layer is (..., y, x) on the zones' grid, and gives (zone, ...). Lazy layers are computed together, so
    what they share is read or worked out once, and only in the chunks that a zone meets.
    """
    windows = [PixelWeights.of(_window(zones.weights), *zones.weights)] if len(zones.weights.place) else []
    maps = {name: layer.transpose(..., "y", "x") for name, layer in layers.items()}
    stacks = (layer.data.reshape(-1, *zones.geometry.shape) for layer in maps.values())
    sums = dask.compute(*(sum_pixels(stack, [(windows, len(zones))], np.float64)[0] for stack in stacks))
    means, areas = {}, {}
    for (name, layer), both in zip(maps.items(), sums, strict=True):
        total, area = np.moveaxis(both, -1, 1).reshape(2, len(zones), *layer.shape[:-2])
        axes = {"zone": zones.names} | {dim: layer[dim].values for dim in layer.dims[:-2]}
        means[name] = xr.DataArray(
            total / np.where(area > 0, area, np.nan), axes, list(axes), attrs=layer.attrs
        )
        areas[name] = xr.DataArray(area, axes, list(axes))
    return xr.Dataset(means), xr.Dataset(areas)


def zone_table(maps: xr.Dataset, zones: Zones | None = None) -> pd.DataFrame:
    """The means of (y, x) `maps` over the region and then each zone, with the first map's `area_km2`."""
    tables = []
    for part in (zones_on(maps), *([zones] if zones else [])):
        means, areas = zone_means(maps, part)
        table = means.to_dataframe().reset_index()
        table.insert(1, "area_km2", next(iter(areas.values())).values / 1e6)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _window(weights: Weights) -> tuple[slice, slice]:
    return window_of(np.array([weights.row, weights.row + 1, weights.column, weights.column + 1]))


def _named_polygons(source: Any, select: str | None, field: str | None, encoding: str | None) -> GeoDataFrame:
    """One row for each name, so that a district drawn as several features is one zone."""
    zones = read_zones(source, select, encoding=encoding)
    named = GeoDataFrame({"name": feature_names(zones, field)}, geometry=zones.geometry)
    return named if named["name"].is_unique else named.dissolve("name", as_index=False, sort=False)


def _of_polygons(geometry: Geometry, polygons: GeoDataFrame) -> Zones:
    shares, cells = polygon_weights(geometry, outline_in(polygons, geometry.crs))
    areas = shares.weight * geometry.areas()[shares.row, shares.column]
    on_grid, in_cells = (np.bincount(shares.place, part, len(polygons)) for part in (areas, shares.weight))
    sizes = cells * on_grid / np.where(in_cells > 0, in_cells, np.nan)
    order = np.argsort(shares.place, kind="stable")
    weights = Weights(*(part[order] for part in shares._replace(weight=areas)))
    return Zones(geometry, pd.Index(polygons["name"].to_numpy()), weights, sizes)


def _of_classes(geometry: Geometry, sources: list[Source]) -> Zones:
    single_map(sources)
    parts = [
        _class_shares(source, window)
        for source in sources
        for window in Footprints(geometry, source.geometry).pixel_weights(source.geometry)
    ]
    if not sum(map(len, parts)):
        raise InputError(
            f"{describe(sources)} has no class within the maps, which span {geometry.describe()}. "
            "Check its coordinate system and its no-data value."
        )
    shares = pd.concat(parts).groupby(level=["value", "cell"]).sum()
    place, values = pd.factorize(shares.index.get_level_values("value"))
    row, column = np.divmod(shares.index.get_level_values("cell").to_numpy(), geometry.shape[1])
    areas = shares.to_numpy() * geometry.areas()[row, column]
    names = values.astype(np.int64).astype("str")
    sizes = np.fmax(np.bincount(place, areas), sum(_class_areas(source, values) for source in sources))
    return Zones(geometry, names, Weights(place, row, column, areas), sizes)


def _class_areas(source: Source, values: pd.Index) -> np.ndarray:
    """The m2 of each value in the whole raster, so that a zone that runs off the grid is known to."""
    (height, width), areas = source.geometry.shape, np.zeros(len(values))
    if height * width > _MOST_PIXELS_MEASURED:
        return areas
    row_areas = source.geometry.window(slice(0, height), slice(width // 2, width // 2 + 1)).areas()
    for rows in batches(height, width):
        found = values.get_indexer(_classes(source, rows, slice(0, width)))
        areas += np.bincount(found + 1, row_areas[rows].repeat(width), len(values) + 1)[1:]
    return areas


def _classes(source: Source, rows: slice, columns: slice) -> np.ndarray:
    """A window's pixels in a row. Single precision would merge long identifiers."""
    return source.packing.decode(source.fetch([0], rows, columns), np.float64).ravel()


def _class_shares(source: Source, window: PixelWeights) -> pd.Series:
    """The share of each cell that each value covers."""
    values = _classes(source, window.rows, window.columns)[window.indices]
    if (fractions := values[values % 1 > 0]).size:
        raise InputError(
            f"{source.name} has values such as {fractions[0]:g}, so it is not a raster of zones. "
            "Give whole numbers, one for each zone, or polygons."
        )
    cells = window.cells.repeat(np.diff(window.starts))
    table = pd.DataFrame({"value": values, "cell": cells, "share": window.weights})
    return table.groupby(["value", "cell"])["share"].sum()
