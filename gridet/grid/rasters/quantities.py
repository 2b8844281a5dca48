"""What a raster holds, as its names and unit tell, and the values that such a quantity can take."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.naming import is_pku_gimms
from gridet.grid.rasters.source import Source
from gridet.grid.settings import RasterSettings
from gridet.units import parse_water_unit, to_millimetres
from gridet.variables import VARIABLES

# "water" is a flux of unknown kind, which may have either sign.
Quantity = Literal["evaporation", "rain", "water", "ndvi", "other"]

ET_NAMES = ("et", "E", "Evap_tavg", "aet", "eta", "ET_500m", "evap", "evspsbl", "eto")
PET_NAMES = ("eto", "pet", "et0", "epa", "Ep", "PotEvap_tavg", "pev")
RAIN_NAMES = (
    "precip",
    "precipitation",
    "Rainf_f_tavg",
    "pr",
    "pre",
    "prcp",
    "prec",
    "ppt",
    "tp",
    "rr",
    "rain",
)

MODIS_FILL, MODIS_SCALE = -3000.0, 1e-4
PKU_SCALE = 1e-3
NDVI_LIMIT = 1.001

# The most in mm that `days` can bring is a x days ** b. Rain follows the envelope of the world's records:
# 1,830 mm in a day, and 9,300 in a month. The others leave room for potential rates in windy deserts.
_MOST_RAIN = (VARIABLES["precip"].high, 0.48)
_MOST_EVAPORATION = (50, 0.82)
_MOST_DEW = (10, 0.5)
_PACKING_ERROR = 0.01  # mm a day by which packing can leave no rain below 0
_LIMITS_BY_UNIT = {
    r"k|kelvin": (170, 360),
    r"(deg(rees?)?[ _]?|°)?c(elsius)?": (-100, 90),
    r"%|percent": (0, 110),
    r"m ?(/s|s(\*\*|\^)?-1)": (-120, 120),
    r"hpa|mbar|mb": (0, 1100),
    r"w ?(/m\^?2|m(\*\*|\^)?-2)": (-1000, 1500),
}

_EVAPORATION = re.compile(r"evap|latent.heat|(?<![a-z])([ap]?et[ao0]?|pev|mod16)(?![a-z])")
_RAIN = re.compile(r"precip|rainf|chirps|(?<![a-z])(rain|prcp|ppt)(?![a-z])")
_DIFFERENCE = re.compile(r"anomal|change|(?<!ed.)diff|trend|slope|bias|minus|deficit|residual|(?<!n.)index")


def quantity_of(source: Source, sought: Quantity | None = None) -> Quantity:
    """What a raster holds, by its variable's names or else its file's. Water counts as what is `sought`."""
    unnamed = source.variable.lower() in ("", "values", "band_data", "band1")
    title = f"{Path(source.name).stem} {source.labels[0]}" if unnamed else source.variable
    words = f"{title} {source.attrs.get('long_name', '')} {source.attrs.get('standard_name', '')}".lower()
    unit = source.attrs.get("units")
    water = parse_water_unit(str(unit)) if unit else None
    if "ndvi" in words and water is None:
        return "other" if _DIFFERENCE.search(words) else "ndvi"
    if unit and water is None:
        return "other"
    if sought:
        return sought
    if not _DIFFERENCE.search(words):
        if _is_one_of(source.variable, RAIN_NAMES):
            return "rain"
        if _is_one_of(source.variable, (*ET_NAMES, *PET_NAMES)):
            return "evaporation"
        if bool(_EVAPORATION.search(words)) != bool(_RAIN.search(words)):
            return "rain" if _RAIN.search(words) else "evaporation"
    is_rate = water is not None and water[1] is not None and not re.match(r"w|m ?[/s]", str(unit).lower())
    return "water" if is_rate or (unnamed and water == (1, None)) else "other"


def physical_limits(quantity: Quantity, unit: str | None, days: int) -> tuple[float, float]:
    """The least and the most that a layer of `days` can hold, in `unit`. Water without one is in mm.

    >>> [round(limit) for limit in physical_limits("evaporation", "mm/day", 31)]
    [-2, 27]
    """
    if quantity == "ndvi":
        return -NDVI_LIMIT, NDVI_LIMIT
    if quantity == "other":
        known = (
            limits for units, limits in _LIMITS_BY_UNIT.items() if re.fullmatch(units, str(unit).lower())
        )
        return next(known, (-np.inf, np.inf))
    rain, evaporation, dew = (a * days**b for a, b in (_MOST_RAIN, _MOST_EVAPORATION, _MOST_DEW))
    low, high = {
        "rain": (-_PACKING_ERROR * days, rain),
        "evaporation": (-dew, evaporation),
        "water": (-rain, rain),
    }[quantity]
    # Bare metres may be a day's mean or a total, and a total has the wider limits.
    millimetres = (
        1000
        if parse_water_unit(unit or "mm") == (1000, None)
        else to_millimetres(unit, np.array([days]), "")[0]
    )
    return float(low / millimetres), float(high / millimetres)


def with_ndvi_packing(source: Source, settings: RasterSettings) -> Source:
    """With the scale and the fills that NDVI products use, and seldom tag."""
    packing, scale, whole = source.packing, source.packing.scale, source.dtype.kind in "iu"
    if scale is None and is_pku_gimms(source.name) and whole:
        scale = PKU_SCALE
    elif scale is not None and scale >= 100 and (whole or settings.scale is None):
        scale = 1 / scale  # MODIS's own files give the divisor
    usual = (255.0,) * (source.dtype == np.uint8) if whole else (MODIS_FILL * MODIS_SCALE,)
    fills = (*packing.fills, MODIS_FILL, -5000.0, -10_000.0, *usual)
    return replace(source, packing=replace(packing, scale=scale, fills=fills))


def count_zeros(ndvi: np.ndarray) -> np.ndarray:
    """How often NDVI is exactly 0, and how often it takes the commonest value beside 0, scaled or not."""
    near = 0.01 / MODIS_SCALE if np.fmax.reduce(ndvi, None, initial=0) > NDVI_LIMIT else 0.01
    values, counts = np.unique(ndvi[np.abs(ndvi) <= near], return_counts=True)
    return np.array([counts[values == 0].sum(), counts[values != 0].max(initial=0)])


def zeros_are_masked(counts: np.ndarray) -> bool:
    """Whether `count_zeros` shows a spike. Snow and water scatter about 0; masked pixels are exactly 0."""
    return bool(counts[0] > 3 * counts[1])


def refuse_evaporation(source: Source, settings: RasterSettings) -> None:
    """Refuse a file that is given as rain if its variable's name says that it is ET."""
    if not settings.variable and _is_one_of(source.variable, (*ET_NAMES, *PET_NAMES)):
        raise TagError(
            f"{source.name} holds '{source.variable}', which is evaporation, and rain is needed. Give a "
            f"file of rain or, if this is one, state that its variable is {source.variable}.",
            "variable",
        )


def _is_one_of(variable: str, names: Sequence[str]) -> bool:
    return variable.lower() in map(str.lower, names)
