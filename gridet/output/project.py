"""A QGIS project that opens a run's maps, wherever the folder is moved."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import rasterio
from pyproj import CRS
from rasterio.errors import RasterioError

from gridet.errors import InputError
from gridet.output.qml import QGIS_VERSION, add, write_xml
from gridet.output.styles import INK

MAIN_GROUP = "geotiff"
MAIN_MAP = "et_mean.tif"
MARGIN = 0.05

# By file: the layer's name, its geometry, and its symbol's type, class and properties.
_VECTORS: dict[str, tuple[str, str, str, str, dict[str, Any]]] = {
    "stations.geojson": (
        "Stations",
        "Point",
        "marker",
        "SimpleMarker",
        {"color": "255,255,255,255", "size": 2.2},
    ),
    "boundary.geojson": ("Boundary", "Polygon", "fill", "SimpleFill", {"style": "no"}),
}


def write_project(
    folder: Path | str, path: Path | str, include: Iterable[str] | None = None, title: str | None = None
) -> Path:
    """Write a project with a group for each sub-folder of GeoTIFFs, under the boundary and stations.

    `include` names the sub-folders, in order; by default all. Layers are found relative to `folder`,
    so that is where the project must end up. Only the mean map is switched on.
    """
    folder, path = Path(folder), Path(path)
    groups = _groups(folder, include)
    images = [image for group in groups.values() for image in group]
    if not images:
        raise InputError(f"{folder} holds no GeoTIFFs for a QGIS project. Give the folder of a run.")
    shown = next((image for image in images if image.name == MAIN_MAP), images[0])
    root = Element("qgis", version=QGIS_VERSION)
    add(root, "title", title or "gridet")
    _add_view(root, shown)
    tree, layers = add(root, "layer-tree-group"), add(root, "projectlayers")
    for name, (label, geometry, kind, drawer, look) in _VECTORS.items():
        if (folder / name).is_file():
            layer = _add_layer(tree, layers, name, label, "ogr", CRS("EPSG:4326"), shown=True)
            layer.attrib |= {"type": "vector", "geometry": geometry}
            _add_symbol(layer, kind, drawer, look)
    for name, group in groups.items():
        label, holds_shown = "Maps" if name == MAIN_GROUP else name.capitalize(), shown in group
        branch = add(tree, "layer-tree-group", name=label, checked="Qt::Checked", expanded=int(holds_shown))
        for image in sorted(group, key=lambda image: image != shown):
            _add_image(branch, layers, image, image.relative_to(folder).as_posix(), image == shown)
    properties = add(root, "properties")
    add(add(properties, "Paths"), "Absolute", "false", type="bool")
    add(add(properties, "SpatialRefSys"), "ProjectionsEnabled", "1", type="int")
    write_xml(root, path)
    return path


def _groups(folder: Path, include: Iterable[str] | None) -> dict[str, list[Path]]:
    if include is None:
        visible = (path.name for path in folder.glob("[!.]*") if path.is_dir())
        include = sorted(visible, key=lambda name: (name != MAIN_GROUP, name))
    groups = {name: sorted((folder / name).rglob("[!.]*.tif")) for name in include}
    return {
        name: shown
        for name, images in groups.items()
        if (shown := [image for image in images if ".gridet" not in image.relative_to(folder).parts])
    }


def _read(image: Path) -> tuple[CRS, Any, str]:
    """The CRS, bounds and title."""
    try:
        with rasterio.open(image) as file:
            crs = CRS.from_wkt(file.crs.to_wkt(version="WKT2_2019"))
            return crs, file.bounds, file.tags().get("long_name", "")
    except (RasterioError, AttributeError) as error:
        raise InputError(
            f"{image} is not a georeferenced GeoTIFF. Move it away, or write it again."
        ) from error


def _add_crs(parent: Element, crs: CRS) -> None:
    system = add(parent, "spatialrefsys", nativeFormat="Wkt")
    add(system, "wkt", crs.to_wkt())
    add(system, "description", crs.name)


def _add_view(root: Element, image: Path) -> None:
    crs, (west, south, east, north), _ = _read(image)
    margin = MARGIN * max(east - west, north - south)
    view = {"xmin": west - margin, "ymin": south - margin, "xmax": east + margin, "ymax": north + margin}
    _add_crs(add(root, "projectCrs"), crs)
    canvas = add(root, "mapcanvas", name="theMapCanvas")
    add(canvas, "units", "degrees" if crs.is_geographic else "meters")
    extent = add(canvas, "extent")
    for side, value in view.items():
        add(extent, side, str(value))
    _add_crs(add(canvas, "destinationsrs"), crs)
    _add_crs(add(add(root, "ProjectViewSettings"), "DefaultViewExtent", **view), crs)


def _add_layer(
    tree: Element, layers: Element, source: str, name: str, provider: str, crs: CRS, shown: bool
) -> Element:
    key, source = "layer_" + hashlib.sha256(source.encode()).hexdigest()[:16], f"./{source}"
    state = {"checked": "Qt::Checked" if shown else "Qt::Unchecked", "expanded": int(shown)}
    add(tree, "layer-tree-layer", id=key, name=name, source=source, providerKey=provider, **state)
    layer = add(layers, "maplayer")
    for tag, text in {"id": key, "datasource": source, "layername": name, "provider": provider}.items():
        add(layer, tag, text)
    _add_crs(add(layer, "srs"), crs)
    return layer


def _add_image(tree: Element, layers: Element, image: Path, source: str, shown: bool) -> None:
    crs, _, title = _read(image)
    layer = _add_layer(
        tree, layers, source, f"{image.stem}: {title}" if title else image.stem, "gdal", crs, shown
    )
    layer.set("type", "raster")
    style = image.with_suffix(".qml")
    if style.is_file():
        try:
            layer.extend(
                part for part in ElementTree.parse(style).getroot() if part.tag in ("temporal", "pipe")
            )
        except ElementTree.ParseError as error:
            raise InputError(
                f"{style} is not a QGIS style ({error}). Delete it, or write it again."
            ) from error


def _add_symbol(layer: Element, kind: str, drawer: str, properties: dict[str, Any]) -> None:
    symbols = add(add(layer, "renderer-v2", type="singleSymbol"), "symbols")
    part = add(add(symbols, "symbol", type=kind, name="0", alpha=1), "layer", enabled=1, **{"class": drawer})
    options = add(part, "Option", type="Map")
    for name, value in {"outline_color": INK, "outline_width": 0.35, **properties}.items():
        add(options, "Option", type="QString", name=name, value=value)
