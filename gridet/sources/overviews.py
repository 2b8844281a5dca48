"""A coarse copy of a cloud-optimised GeoTIFF, which starts with its directories and its coarsest overview."""

from pathlib import Path

import rasterio
from rasterio.errors import RasterioError
from rasterio.io import MemoryFile

from gridet.sources.cache import Store
from gridet.sources.service import Broken

HEADER_BYTES, WHOLE_FILE = 2**14, 2**25


def save_overview(store: Store, url: str, path: Path, width: int = 0, header: int = HEADER_BYTES) -> None:
    """Write to `path` the coarsest overview of at least `width` pixels. Directories fit in `header`."""
    start = store.client.read_range(store.service, url, 0, header)
    if not start.startswith((b"II", b"MM")):
        raise Broken("the reply is not a TIFF file")
    level, end = _overview(start, width)
    if len(start) == header < end:
        start = store.client.read_range(store.service, url, 0, end)
    try:
        with MemoryFile(start) as memory, memory.open(**level) as image:
            values = image.read(1)
            profile = {
                key: image.profile[key] for key in ("width", "height", "dtype", "crs", "transform", "nodata")
            }
    except RasterioError as error:
        raise Broken("the tile is damaged") from error
    with rasterio.open(path, "w", driver="GTiff", count=1, compress="deflate", **profile) as saved:
        saved.write(values, 1)


def _overview(header: bytes, width: int) -> tuple[dict[str, int], int]:
    """How to open the overview, and where its bytes end. Without one, the whole file serves."""
    try:
        with MemoryFile(header) as memory:
            with memory.open() as image:
                level = sum(image.width / factor >= width for factor in image.overviews(1)) - 1
            if level >= 0:
                with memory.open(overview_level=level) as image:
                    ends = [
                        sum(
                            int(image.get_tag_item(f"BLOCK_{part}_{column}_{row}", "TIFF", 1) or 0)
                            for part in ("OFFSET", "SIZE")
                        )
                        for (row, column), _ in image.block_windows(1)
                    ]
                return {"overview_level": level}, max(ends) + 8  # GDAL reads a few bytes past each block
    except RasterioError:
        pass
    return {}, WHOLE_FILE
