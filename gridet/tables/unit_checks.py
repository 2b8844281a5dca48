"""What a column's values say of its unit. Where they leave a doubt, users are asked."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gridet.physics.fao56 import extraterrestrial_radiation, pressure_at, saturation_pressure
from gridet.tables.codes import is_measurement, without_codes
from gridet.tables.dates import days_in_month
from gridet.tables.limits import limits
from gridet.variables import Variable

SAMPLE_ROWS = 5_000
_HOTTEST = {"tmean": 45, "tmax": 55, "tmin": 38, "dewpoint": 33}
_IMPERIAL = re.compile(r"(?i)(?:\b|deg(?:rees?)?)(?:f|fahrenheit|in|inch(?:es)?|mp/?h|miles?|ft|feet)\b|℉")


class UnitDoubt(ValueError):
    """The values do not fit the usual unit. The arguments are the units that they may have."""


@dataclass(frozen=True)
class Context:
    """A sample of a table's rows: their dates, and the columns that are already in gridet's units."""

    dates: np.ndarray
    monthly: bool
    settled: dict[str, np.ndarray]
    units: dict[str, str]


@lru_cache(maxsize=16)
def sample_rows(count: int) -> np.ndarray:
    """The rows, of `count`, by which units are judged."""
    # Random, because a regular stride can fall on one season.
    return (
        np.arange(count)
        if count <= SAMPLE_ROWS
        else np.random.default_rng(0).integers(count, size=SAMPLE_ROWS)
    )


def _quantile(values: np.ndarray, share: float) -> float:
    """A value that a few wild ones cannot move."""
    rank = (math.floor if share >= 0.5 else math.ceil)(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def is_possible(values: np.ndarray, variable: Variable, monthly: bool) -> bool:
    """Whether most of the values, in gridet's unit, lie within the variable's physical limits."""
    (low, high), known = limits(variable, monthly), values[np.isfinite(values)]
    return len(known) < 3 or low <= _quantile(known, 0.7) <= 1.1 * high


def is_imperial(units: dict[str, str]) -> bool:
    """Whether some of the stated `units`, by variable, are imperial, and none is metric."""
    telling = [unit for name, unit in units.items() if name in (*_HOTTEST, "precip", "wind", "elevation")]
    imperial = [bool(_IMPERIAL.search(unit)) for unit in telling if not re.match(r"(?i)k[nt]", unit)]
    return bool(imperial) and all(imperial)


def shows_metric(raw: np.ndarray, meaning: str, context: Context) -> bool:
    """In an imperial table, whether a column without a unit is metric after all, as its values may show.

    Raises `UnitDoubt` where they fit both.
    """
    known = without_codes(raw)
    if not known.any() or meaning not in (*_HOTTEST, "precip", "wind"):
        return False
    if meaning == "wind":
        raise UnitDoubt("mph", "knots", "m/s")
    if meaning == "precip":
        # As inches, this would be over 4,400 mm a year, or a flood of record.
        if known.mean() / (30.4 if context.monthly else 1) > 0.48 or known.max() > 20 + 40 * context.monthly:
            return True
        raise UnitDoubt("inches", "mm")
    # A year in °F is too warm to pass for °C, unless it is polar: far below 0, and thawing in summer.
    months = np.unique(context.dates[np.isfinite(raw)].astype("datetime64[M]").astype(int) % 12)
    if len(months) < 10 or (_quantile(known, 0.1) < 0 and _quantile(known, 0.9) > 32):
        raise UnitDoubt("°F", "°C")
    return True


def may_be_feet(context: Context, imperial: bool) -> bool:
    """Whether the pressure shows the elevation in feet or, in an `imperial` table, not in metres."""
    elevation, measured = context.settled["elevation"], context.settled.get("pressure", np.nan)
    metres, feet = (np.abs(pressure_at(elevation * scale) - measured) for scale in (1, 0.3048))
    if imperial:
        return bool((elevation > 50).any()) and np.nansum(metres) >= np.nansum(feet)
    # Only high stations count. At low ones, sea-level pressure would fit an elevation in feet too.
    high = np.isfinite(feet) & (elevation > 1200)
    return high.sum() >= 6 and np.mean(feet[high] < 12) > 0.6


def infer_unit(raw: np.ndarray, meaning: str, context: Context) -> str | None:
    """The unit of a column that states none, or None for gridet's own."""
    measured = is_measurement(raw)
    known, raw = raw[measured], np.where(measured, raw, np.nan)
    if not len(known):
        return None
    middle, high = _quantile(known, 0.5), _quantile(known, 0.9)
    whole = bool((known == np.round(known)).all())
    if meaning in _HOTTEST:
        if not whole and 200 < middle < 330:
            return "K"
        if high > _HOTTEST[meaning] or _quantile(known, 0.1) < -90:
            raise UnitDoubt("°F", "0.1 °C")
    elif meaning in ("rh", "rhmax", "rhmin"):
        if not whole and high <= 1.05:
            return "fraction"
        if high > 110 or (meaning != "rhmin" and middle < 5):
            raise UnitDoubt("%", "0.1 %")
    elif meaning == "pressure":
        return _pressure_unit(middle)
    elif meaning == "vapour_pressure":
        return _vapour_unit(raw, high, context)
    elif meaning == "wind" and middle > (10 if len(known) >= 12 else 40):
        raise UnitDoubt("km/h", "knots", "mph", "0.1 m/s", "m/s")
    elif meaning == "precip":
        _check_rain(known, whole, context)
    elif meaning == "sunshine":
        return sunshine_unit(raw, context)
    elif meaning == "radiation":
        return _radiation_unit(raw, high, context)
    elif meaning == "ndvi" and high > 1.05:
        if 255 < high <= 10_000:
            return "0.0001"
        raise UnitDoubt("0.0001", "0.004")
    return None


def _pressure_unit(middle: float) -> str | None:
    for unit, scale in [(None, 1), ("kPa", 10), ("0.1 hPa", 0.1), ("Pa", 0.01)]:
        if 450 <= middle * scale <= 1100:
            return unit
    raise UnitDoubt("inHg", "kPa", "hPa")


def _vapour_unit(raw: np.ndarray, high: float, context: Context) -> str | None:
    """The unit of vapour pressure, judged by the share of saturation that the air would reach."""
    temperatures = [context.settled[name] for name in ("tmean", "tmax", "tmin") if name in context.settled]
    temperature = np.clip(np.mean(temperatures, axis=0), -90, 60) if temperatures else np.nan
    share = raw / saturation_pressure(temperature)
    share = share[np.isfinite(share)]
    if not len(share):
        if not 4 < high <= 60:
            raise UnitDoubt("kPa", "hPa", "Pa")
        return None
    if _quantile(share, 0.9) <= 0.11:
        if _quantile(share, 0.5) < 0.05 and len(share) < (6 if context.monthly else 180):
            raise UnitDoubt("kPa", "hPa")  # a desert's dry season, perhaps
        return "kPa"
    if _quantile(share, 0.5) > 12:
        return "Pa"
    if high > 60 or _quantile(share, 0.5) > 1.5:
        raise UnitDoubt("0.1 hPa", "Pa")
    return None


def _check_rain(known: np.ndarray, whole: bool, context: Context) -> None:
    daily = known / (30.4 if context.monthly else 1)
    # A mean of 12 mm a day is 4,400 mm a year. The cap keeps a few wild values out of it.
    rate = np.minimum(daily, 60 if context.monthly else 200).mean()
    tenths = any(unit.startswith("0.1") for unit in context.units.values())
    year = len(known) >= (12 if context.monthly else 300)
    if whole and known.any() and (tenths or (year and rate > 12)):
        raise UnitDoubt("0.1 mm", "mm")
    hundredths = bool((np.abs(known * 10 - np.round(known * 10)) > 0.01).any())
    # Even deserts have a storm now and then.
    stormless = year and rate < 0.25 and known.max() < (25 if context.monthly else 8)
    # A real desert has rainless months. If every month has a little, the unit is more likely mm a day.
    if stormless and (hundredths or (context.monthly and not whole and np.mean(known == 0) < 0.3)):
        raise UnitDoubt("inches", *(["mm/day"] if context.monthly else []), "mm")


def sunshine_unit(raw: np.ndarray, context: Context) -> str | None:
    """The unit of sunshine. A monthly table may give the mean day's hours in place of the total."""
    known = without_codes(raw)
    if len(known) and _quantile(known, 0.9) > (550 if context.monthly else 24):
        raise UnitDoubt("0.1 h", "minutes")
    if context.monthly and known.any() and _quantile(known, 0.9) <= 16:
        if len(np.unique(context.dates[np.isfinite(raw)])) < 4:
            raise UnitDoubt("h/day", "h")
        return "h/day"
    return None


def _radiation_unit(raw: np.ndarray, high: float, context: Context) -> str | None:
    """The unit of radiation, judged by the share of the sunlight that would reach the ground."""
    others = ("W/m2", "J/cm2", "MJ/m2/month" if context.monthly else "langley", "kWh/m2/day")
    day = (context.dates - context.dates.astype("datetime64[Y]")) / np.timedelta64(1, "D") + 1
    if context.monthly:
        day = day + days_in_month(context.dates) / 2
    above = extraterrestrial_radiation(context.settled.get("lat", np.nan), day)
    lit = np.isfinite(raw) & (above > 3)
    if not lit.any():
        if high > 50:
            raise UnitDoubt(*others)
        return None
    clear = _quantile(raw[lit] / above[lit], 0.9)
    if high <= 50 and raw[lit].sum() < 2.5 * above[lit].sum():
        if clear < 0.25 and high < 10 and lit.sum() >= (6 if context.monthly else 28):
            raise UnitDoubt("kWh/m2/day", "MJ/m2/day")
        return None
    tenths = any(unit.startswith("0.1") for unit in context.units.values())
    if 0.3 <= clear * 0.0864 <= 0.9 and not tenths:
        return "W/m2"
    raise UnitDoubt(*others)
