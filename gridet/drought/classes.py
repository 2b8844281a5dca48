"""Drought classes (McKee et al. 1993; WMO-No. 1090), and the share of an area in each."""

from typing import Any

import numpy as np

from gridet.compiled import kernel
from gridet.output.styles import Classes

THRESHOLDS = (1.0, 1.5, 2.0)
NAMES = (
    *("extremely dry", "severely dry", "moderately dry", "near normal"),
    *("moderately wet", "very wet", "extremely wet"),
)
CODES = range(-3, 4)
NO_CLASS = -128
# Maps of an index are rounded to this. Its sampling error, on 30 years, is over ten times as large.
STEP = 2**-6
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


def class_attributes(index_title: str) -> dict[str, Any]:
    """What a NetCDF file says of the class codes."""
    return {
        "long_name": f"class of the {index_title}",
        "flag_values": list(CODES),
        "flag_meanings": " ".join(name.replace(" ", "_") for name in NAMES),
        "_FillValue": np.int8(NO_CLASS),
    }


def class_areas(index: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """The area in each class, as (month, class), for an index of (month, place) and areas that broadcast."""
    return code_areas(class_codes(index), areas)


def code_areas(codes: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """As `class_areas`, from the class codes."""
    sums = np.zeros((len(codes), len(CODES)))
    _add_areas(np.ascontiguousarray(codes), np.array(areas, float, ndmin=2, order="C"), sums)
    return sums


@kernel(fastmath=True)
def _add_areas(codes: np.ndarray, areas: np.ndarray, sums: np.ndarray) -> None:
    for month in range(len(codes)):
        own = areas[min(month, len(areas) - 1)]
        for rank in range(sums.shape[1]):
            total, code = 0.0, np.int8(rank - sums.shape[1] // 2)
            for place in range(codes.shape[1]):
                area = own[place]
                total += area if codes[month, place] == code else 0.0
            sums[month, rank] = total


def rounded(index: np.ndarray) -> np.ndarray:
    """The index in whole `STEP`s, as maps store it. No value changes its class, nor leaves a drought.

    >>> (rounded(np.array([[0.3, -0.999, -1.001, -0.001]], np.float32)) / STEP).tolist()
    [[19.0, -63.0, -64.0, -1.0]]
    """
    _round(index, out := np.empty(index.shape, np.float32))
    return out


@kernel()
def _round(index: np.ndarray, out: np.ndarray) -> None:
    step, zero = np.float32(STEP), np.float32(0)
    first, second, third = np.float32(THRESHOLDS[0]), np.float32(THRESHOLDS[1]), np.float32(THRESHOLDS[2])
    for month in range(index.shape[0]):
        for place in range(index.shape[1]):
            value = index[month, place]
            size = np.rint(abs(value) / step) * step
            crossed = (abs(value) < size) & ((size == first) | (size == second) | (size == third))
            size = size - step if crossed else size
            out[month, place] = -(step if size == zero else size) if value < zero else size
