"""The physical range of each amount that a table may give."""

from dataclasses import replace

import numpy as np

from gridet.variables import VARIABLES, WETTEST_MONTH, Variable

# In mm a day. Dew and frost make evaporation a little negative, and no desert pan loses more.
_EVAPORATION = Variable("et", "evaporation", "mm", -10, 35, is_total=True)
_LEAST_IN_MONTH = -60
_AMOUNTS = {
    **dict.fromkeys(["et", "aet", "eta", "eto", "et0", "eto_hargreaves", "pet", "ee", "epa"], _EVAPORATION),
    "extra_water": _EVAPORATION,
    "runoff": replace(VARIABLES["precip"], long_name="runoff"),
}


def described(meaning: str) -> Variable | None:
    """The variable whose unit and range hold for a column of this `meaning`, if one does."""
    return _AMOUNTS.get(meaning.lower()) or VARIABLES.get(meaning)


def limits(variable: Variable, monthly: bool) -> tuple[float, float]:
    """The lowest and highest value, in the variable's unit, in a row of a month or of a day.

    >>> limits(described("pet"), monthly=True)
    (-60, 900)
    """
    if not (monthly and variable.is_total):
        # Hygrometers overshoot a little in fog.
        return variable.low, variable.high * (1.1 if variable.unit == "%" else 1)
    if variable is _EVAPORATION:
        return _LEAST_IN_MONTH, 900
    return variable.low, min(31 * variable.high, WETTEST_MONTH)


def drop_impossible(values: np.ndarray, low: float, high: float) -> int:
    """Turn what lies outside `low` to `high` into NaN, in place. Returns how many values did."""
    impossible = (values < low) | (values > high)
    values[impossible] = np.nan
    return int(impossible.sum())
