"""Drought classes (McKee et al. 1993; WMO-No. 1090), and the share of an area in each."""

import numpy as np
import xarray as xr

from gridet.output.styles import Classes

THRESHOLDS = (1.0, 1.5, 2.0)
NAMES = (
    *("extremely dry", "severely dry", "moderately dry", "near normal"),
    *("moderately wet", "very wet", "extremely wet"),
)
CODES = range(-3, 4)
NO_CLASS = -128
STYLE = Classes(dict(zip(CODES, NAMES, strict=True)), ramp="dry-wet")


def class_codes(index: np.ndarray) -> np.ndarray:
    """-3 (extremely dry) to 3 (extremely wet), and `NO_CLASS`. A threshold belongs to the rarer class.

    >>> class_codes(np.array([-2.0, -1.2, 0.5, 1.5])).tolist()
    [-3, -1, 0, 2]
    """
    codes = np.isnan(index).view(np.int8) * np.int8(NO_CLASS)
    for threshold in THRESHOLDS:
        codes += (index >= threshold).view(np.int8)
        codes -= (index <= -threshold).view(np.int8)
    return codes


def classify(index: xr.DataArray) -> xr.DataArray:
    """The class codes with their CF flags. Lazy if `index` is."""
    codes = xr.apply_ufunc(class_codes, index, dask="parallelized", output_dtypes=[np.int8])
    codes.attrs = {
        "long_name": f"class of the {index.attrs['long_name']}",
        "flag_values": list(CODES),
        "flag_meanings": " ".join(name.replace(" ", "_") for name in NAMES),
        "_FillValue": np.int8(NO_CLASS),
    }
    return codes


def class_areas(index: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """The area in each class, as (month, class), for an index of (month, place) and areas that broadcast."""
    # Modulo 256, the classes come first and `NO_CLASS` after them. Each month has 256 bins of its own.
    bins = (class_codes(index) - np.int8(CODES[0])).view(np.uint8) + 256 * np.arange(len(index))[:, None]
    sums = np.bincount(bins.ravel(), np.broadcast_to(areas, index.shape).ravel(), 256 * len(index))
    return sums.reshape(-1, 256)[:, : len(CODES)].astype(float)
