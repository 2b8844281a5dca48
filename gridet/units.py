"""Units as people write them, converted to gridet's own."""

import re
import threading
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import pint

from gridet.errors import InputError
from gridet.physics.fao56 import LATENT_HEAT
from gridet.variables import VARIABLES

# For each of gridet's units: pint's name for it, then other units with the spellings (letters and
# digits only) that pint would refuse or misread, such as C, mb or kt. All else goes to pint as it is.
_SPELLINGS = {
    "degC": {
        "degC": "c degc degreec degreesc celsius degreescelsius degreecelsius oc centigrade",
        "degF": "f degf degreef degreesf fahrenheit degreesfahrenheit",
        "K": "k degk kelvin",
    },
    "mm": {"mm": "毫米"},  # and all that `parse_water_unit` reads
    "%": {"percent": "% pct percent perc", "dimensionless": "1 01 fraction frac"},
    "hPa": {
        "hPa": "hpa mb mbar millibar millibars",
        "kPa": "kpa",
        "Pa": "pa",
        "mmHg": "mmhg",
        "inHg": "inhg",
    },
    "m s-1": {
        "m/s": "ms ms1 mps msec",
        "km/hour": "kmh kmh1 kph kmph kmhr",
        "knot": "kt kts kn knot knots",
        "mph": "mph",
        "km/day": "kmd kmd1 kmday kmday1",
    },
    "h": {
        "hour": "h hr hrs hour hours 小时",
        "minute": "min mins minutes",
        "second": "s sec seconds",
        "hour/day": "hd hd1 hday hday1",
    },
    "MJ m-2 day-1": {
        "MJ/m^2/day": "mjm2d mjm2day mjm2d1 mjm2day1",
        "MJ/m^2": "mj mjm2",
        "W/m^2": "wm2",
        "J/cm^2": "jcm2",
        "kJ/m^2": "kjm2",
        "Wh/m^2": "whm2",
        "MJ/m^2/hour": "mjhr mjm2h mjm2hr",
        "kWh/m^2": "kwh kwhm2",
        "kWh/m^2/day": "kwhm2d kwhm2day kwhm2d1 kwhm2day1 kwhrm2day",
        "langley": "ly langley langleys",
    },
    "m": {"m": "m masl mamsl meters metres 米", "foot": "ft feet"},
    "degrees_east": {"degree": "deg degree degrees dd e east degreeseast dege decimaldegrees wgs84 x 度"},
    "degrees_north": {"degree": "deg degree degrees dd n north degreesnorth degn decimaldegrees wgs84 y 度"},
    "1": {"dimensionless": "1"},
}
_MILLIMETRES = {
    "mm|millimet(?:er|re)s?|kgm-?2|kg/m2|l/m2|lm-?2": 1.0,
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
_FACTOR = re.compile(r"(\d+(?:\.\d+)?(?:e-?\d)?)(?:/([1-9]\d*))?[\s*x×]*(?![\d.-])")
_TERM = re.compile(r"(/)?\s*([^\W\d_]+|%)(?:\^|\*\*)?(-?\d)?[\s.*·_]*")


class UnitError(ValueError):
    """The text is not a unit of the variable."""


@dataclass(frozen=True)
class Conversion:
    """value × `scale` + `offset`, and in a monthly row × (days of the month) to the power `days`."""

    scale: float = 1.0
    offset: float = 0.0
    days: int = 0

    def apply(self, values: np.ndarray, month_days: np.ndarray | None = None) -> np.ndarray:
        """The converted `values`, in their own type. `month_days` is the length of each one's month."""
        if self == Conversion():
            return values
        converted = values.astype(np.float64) * self.scale + self.offset
        if self.days and month_days is not None:
            converted *= month_days.astype(np.float64) ** self.days
        # Rounding removes the noise of float32 inputs, so that 58 tenths is exactly the 5.8 of a plain file.
        return converted.round(4 if self.offset else 6).astype(values.dtype)


def _spelled(unit: str, variable: str) -> str | None:
    compact = re.sub(r"[^\w%]|_", "", re.sub(r"(?i)\bper\b", "", unit)).casefold()
    spellings = _SPELLINGS[VARIABLES[variable].unit]
    return next((name for name, forms in spellings.items() if compact in forms.split()), None)


def _split_factor(unit: str) -> tuple[float, str]:
    unit = unicodedata.normalize("NFKC", unit.replace("º", "°")).replace("−", "-").strip()
    unit = re.sub(r"(?i)^tenths?( of)?( an?)?\b", "0.1", unit).replace(",", ".")
    found = _FACTOR.match(unit)
    return (float(found[1]) / float(found[2] or 1), unit[found.end() :]) if found else (1.0, unit)


def _depth(unit: str) -> tuple[float, float | None] | None:
    """As `parse_water_unit`, for a table's column: neither a flux of heat nor a year's total."""
    unit = re.sub(r"(?i)^(mm|cm|in)_?(?=d|mo|h)", r"\1/", unit)
    return None if re.search(r"(?i)^w|\b(y|yr|a|year|annum)\b", unit) else parse_water_unit(unit)


def is_unit_of(text: str, variable: str) -> bool:
    """Whether `text` is a common unit of the variable."""
    if variable not in VARIABLES:
        return False
    rest = _split_factor(text)[1]
    if VARIABLES[variable].unit == "mm" and rest != "m" and _depth(rest):  # an m may be for month
        return True
    return bool(_spelled(rest, variable)) or (text == "°" and variable in ("lon", "lat"))


@cache
def conversion(unit: str, variable: str, monthly: bool = False) -> Conversion:
    """From `unit` to the variable's own. A bare number, such as 0.1, scales the own unit.

    `monthly` says that each row is a month. Raises `UnitError` if `variable` cannot have that unit.

    >>> conversion("mm/day", "precip", monthly=True)
    Conversion(scale=1.0, offset=0.0, days=1)
    """
    own = next(iter(_SPELLINGS[VARIABLES[variable].unit]))
    factor, rest = _split_factor(unit)
    if VARIABLES[variable].unit == "%" and unit.strip() in ("1", "0-1"):
        return Conversion(100)
    spelled = _spelled(rest, variable) or (own if rest in ("", "°") else None)
    if not 1e-12 < factor < 1e12:
        raise UnitError(unit)
    if spelled == own:
        return Conversion(factor)
    if own == "mm" and (depth := _depth(rest)):
        millimetres, per_days = depth
        if per_days is None and not monthly and "mo" in rest.lower():
            raise UnitError(unit)
        return Conversion(factor * millimetres / (per_days or 1), days=int(monthly and bool(per_days)))

    terms = _terms((spelled or rest).replace(" per ", "/"))
    per_month = terms.get("month") == -1
    if per_month:
        del terms["month"]
    # Each way to read the unit: what it converts to, and how the length of the month then enters.
    targets = [(own, 0)]
    if VARIABLES[variable].is_total and not per_month and len(terms) > 1:
        targets.append((f"{own}/day", 1))
    if variable == "radiation":
        targets = [("MJ/m^2", -1)] if per_month else [(own, 0), ("MJ/m^2", -1)]
    for target, days in targets if monthly or not per_month else []:
        if line := _line(terms, target):
            return Conversion(factor * line[0], line[1], days if monthly else 0)
    raise UnitError(unit)


def _terms(text: str) -> dict[str, int]:
    """Names and powers. Reading them here admits `m s-1`, and keeps expressions away from pint."""
    text = text.replace("(", "").replace(")", "").replace("°", "deg")
    terms, sign = {}, 1
    if _TERM.sub("", text):
        raise UnitError(text)
    for slash, name, power in _TERM.findall(text):
        sign = -1 if slash else sign
        terms[{"d": "day", "h": "hour", "mo": "month"}.get(name, name)] = sign * int(power or 1)
    return terms


# Threads that arrive together would each build a registry, at half a second each.
_LOADING = threading.Lock()


@cache
def _registry() -> pint.UnitRegistry:
    return pint.UnitRegistry()


def _line(terms: dict[str, int], target: str) -> tuple[float, float] | None:
    """Slope and intercept of the conversion, or None where there is none."""
    unit = "*".join(name if power == 1 else f"{name}**{power}" for name, power in terms.items())
    with _LOADING:
        registry = _registry()
    try:
        zero, many = registry.Quantity(np.array([0.0, 1000.0]), unit).to(target).magnitude
    except (pint.PintError, ValueError, TypeError, KeyError, ArithmeticError):
        return None
    return float(many - zero) / 1000, float(zero)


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
