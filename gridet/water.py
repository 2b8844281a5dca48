"""Water as an amount or a rate, in the spellings that gridded products use."""

import re

import numpy as np

from gridet.errors import InputError
from gridet.physics.fao56 import LATENT_HEAT

_MILLIMETRES = {
    "mm|millimet(?:er|re)s?|kgm-?2|kg/m2|l/m2": 1.0,
    "cm": 10.0,
    "inch(?:es)?|in": 25.4,
    "mofwaterequivalent|met(?:er|re)s?|m": 1000.0,
}
# Periods in days. None is the step of the data itself.
_PERIODS = {
    "s|sec|second": 1 / 86400,
    "h|hr|hour": 1 / 24,
    "d|day|daily": 1.0,
    "m|mo|mon|month|monthly|y|yr|a|year|annum|(?:8|16)days?|dekad|pentad|step": None,
}


def parse_water_unit(unit: str) -> tuple[float, float | None] | None:
    """Millimetres in one unit, and the days that it is per (None for an amount). None if it is not water."""
    text = re.sub(r"\bper\b|\ba(?= )", "/", unit.lower().translate(str.maketrans("²⁻¹−", "2-1-")))
    text = re.sub(r"[\s.*^·(){}_]", "", text)
    if text in ("wm-2", "w/m2"):
        return 86400 / (1e6 * LATENT_HEAT), 1.0
    for depth, millimetres in _MILLIMETRES.items():
        if re.fullmatch(depth, text):
            return millimetres, None
        for period, days in _PERIODS.items():
            if re.fullmatch(f"(?:{depth})(?:/(?:{period})|/?(?:{period})-1)", text):
                return millimetres, days
    return None


def to_millimetres(unit: str | None, days: np.ndarray, name: str) -> np.ndarray:
    """The factor that turns each value into mm in its period of `days`. No unit means just that."""
    parsed = parse_water_unit(unit or "mm")
    if parsed is None:
        raise InputError(
            f"{name} is in '{unit}', which is not an amount of water. Choose another variable, "
            "or state its unit, such as mm/month, mm/day or kg m-2 s-1."
        )
    millimetres, per_days = parsed
    if millimetres == 1000 and per_days is None and "/" not in str(unit) and days.max() > 1:
        raise InputError(
            f"{name} is in '{unit}', which may be a day's mean, as in ERA5's monthly files, or a total. "
            "State its unit as m/day or m/month."
        )
    if per_days is None and days.max() < 360:
        if re.search(r"(/|\b)(y|yr|a|year|annum)(-1)?$", str(unit)):
            per_days = 365.25
        elif re.search(r"mo(n|nth)?(-1)?$", str(unit)) and days.max() < 28:
            per_days = 365.25 / 12
    return millimetres * (np.ones(len(days)) if per_days is None else days / per_days)
