"""Make the bundled map of deserts from the bundled land cover.

python scripts/build_deserts.py
"""

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

from gridet.physics.greenness import ramp
from gridet.physics.surface import BUNDLED_COVER
from gridet.stations.land import BUNDLED_DESERTS
from gridet.variables import COVERS

COARSER = 5  # than the land cover, which makes pixels of 0.25°
SPREAD = 1.5  # pixels, or about 40 km
# Between these shares of barren land, the surroundings go from no desert to a desert.
BARREN = 0.02, 0.12
# Beside forest or ice, barren land is bare rock in wet mountains.
WET = ("ENF", "EBF", "DNF", "DBF", "MF", "WSA", "SNO")


def main() -> None:
    with rasterio.open(BUNDLED_COVER) as source:
        classes, transform = source.read(1) - 1, source.transform

    def around(chosen: np.ndarray) -> np.ndarray:
        blocks = chosen.reshape(len(chosen) // COARSER, COARSER, -1, COARSER)
        return gaussian_filter(blocks.mean(axis=(1, 3)), SPREAD)

    wet = np.isin(classes, [COVERS.index(code) for code in WET])
    barren = around(classes == COVERS.index("BSV")) - around(wet)
    percent = np.round(100 * ramp(barren, *BARREN)).astype(np.uint8)
    height, width = percent.shape
    layout = {"crs": "EPSG:4326", "transform": transform * transform.scale(COARSER), "compress": "deflate"}
    with rasterio.open(BUNDLED_DESERTS, "w", "GTiff", width, height, 1, dtype="uint8", **layout) as bundled:
        bundled.write(percent, 1)


if __name__ == "__main__":
    main()
