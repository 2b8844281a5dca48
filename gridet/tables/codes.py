"""Numbers that stand for a missing value or a trace."""

from collections import Counter

import numpy as np

from gridet.tables.settings import TableSettings
from gridet.tables.values import as_number
from gridet.units import Conversion
from gridet.variables import PLACE, VARIABLES

# No quantity that gridet reads takes these values, in any unit.
CERTAIN = (
    -999.9, -6999, -7777, -8888, -9999, -9999.9, -9999.99, -99999, -999999, -32767, -32768, 32744, 32766,
    999999,
)  # fmt: skip
# These are real values of some variables in some units: 999.9 hPa, or -99 tenths of a degree.
LIKELY = (-999, -99.99, -99.9, -99, 99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 32767, 99999)
CMA_TRACE = 32700


def stated_codes(values: np.ndarray, meaning: str, settings: TableSettings) -> None:
    """Apply --missing and --trace in place. Places keep a code such as 0 or 99, which may be real there."""
    for code in map(as_number, settings.trace if meaning in ("precip", "sunshine") else []):
        if code is not None:
            values[values == code] = 0
    for code in map(as_number, settings.missing):
        if code is not None and not (meaning in PLACE and -180 <= code < 999):
            values[values == code] = np.nan


def is_measurement(values: np.ndarray) -> np.ndarray:
    """Which values are surely not codes."""
    known, large = np.abs(values) < 1e19, np.abs(values) >= 99
    if large.any():
        suspects, codes = values[large], np.array([*CERTAIN, *LIKELY, CMA_TRACE], values.dtype)
        known[large] &= ~np.isin(suspects, codes[(codes >= suspects.min()) & (codes <= suspects.max())])
    return known


def without_codes(values: np.ndarray) -> np.ndarray:
    """The values that are surely not codes."""
    return values[is_measurement(values)]


def remove_codes(values: np.ndarray, meaning: str, unit: Conversion, monthly: bool) -> Counter[float]:
    """Turn the usual codes for a missing value into NaN, in place. Returns how often each was met."""
    removed: Counter[float] = Counter()
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if max(-low, high) >= 1e19:  # NetCDF's fill values, and infinity
        values[np.abs(values) >= 1e19] = np.nan
    if meaning == "precip" and high >= 30000 and np.isclose(unit.scale, 0.1):
        values[:] = decode_cma_rain(values)
    elif meaning == "precip" and high >= CMA_TRACE:
        values[values == CMA_TRACE] = 0
    for code in (*CERTAIN, *LIKELY):
        if not (low <= code <= high and (found := values == code).any()):
            continue
        if code in CERTAIN or not _is_measured(code, values, found, meaning, unit, monthly):
            values[found] = np.nan
            removed[code] = int(found.sum())
    return removed


def _is_measured(
    code: float, values: np.ndarray, found: np.ndarray, meaning: str, unit: Conversion, monthly: bool
) -> bool:
    """Whether a usual missing-value code is a real value here: possible, and like the values around it."""
    variable = VARIABLES.get(meaning)
    if variable is not None:
        days = 31 if monthly and variable.is_total else 1
        value = (code * unit.scale + unit.offset) * 30.0**unit.days
        if not variable.low <= value <= variable.high * days:
            return False
        if meaning in PLACE or meaning == "pressure" or (variable.unit == "%" and code != 99.99):
            return True
    if abs(code) == 99 and (variable or code > 0):
        return True
    near = values[~found & (np.abs(values - code) <= 0.1 * abs(code))]
    if found.sum() > max(2, len(near)):
        return False
    if code == 99.9:
        return True
    # A value with more decimals than those near it, such as 99.99 among tenths, is a code.
    coarser = 10.0 ** (len(str(code).partition(".")[2]) - 1)
    return bool((np.abs(near * coarser - np.round(near * coarser)) > 0.01).any())


def decode_cma_rain(values: np.ndarray) -> np.ndarray:
    """Tenths of a mm: 32700 is a trace, and 30XXX, 31XXX and 32XXX are snow, sleet and dew of amount XXX."""
    coded = (values >= 30000) & (values < CMA_TRACE)
    return np.where(values == CMA_TRACE, 0, np.where(coded, values % 1000, values))
