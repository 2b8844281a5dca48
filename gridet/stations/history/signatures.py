"""Faults that a record shows by its own shape: running totals, blanks for zeros, and zeros for gaps.

Each function gives the evidence of every (station, month), on the scale of `faulty_months`.
"""

import numpy as np

from gridet.stations.history.months import Months, by_year, median
from gridet.stations.records import TEMPERATURES

RUNNING_TOTALS = "running totals, where each row should have its own amount"
BLANKS_FOR_ZEROS = "blanks written for zeros (write 0 where no rain fell)"
ZEROS_FOR_GAPS = "zeros written for gaps (leave a gap blank)"
PROOF, DISPROOF = 1.5, -2.0
# With fewer hours of daylight a month can pass without sun.
SUNLESS_DAYLIGHT = 8.5


def signatures(months: Months, name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """The evidence for each cause that can spoil `name`, whose monthly means are `values`."""
    if name != "precip":
        return {ZEROS_FOR_GAPS: _zeros(months, name, values)}
    if months.records.step == "month":
        return {RUNNING_TOTALS: _rising_months(months)}
    return {RUNNING_TOTALS: _rising_days(months), BLANKS_FOR_ZEROS: _no_dry_days(months)}


def _zeros(months: Months, name: str, values: np.ndarray) -> np.ndarray:
    """Evidence of zeros written for gaps: a whole month without wind or sun, or several at 0 °C."""
    if name in (*TEMPERATURES, "dewpoint"):
        weight = np.full(values.shape, 0.55 if months.records.step == "day" else 0.35)
    else:
        weight = np.where(
            (months.sky[1] < SUNLESS_DAYLIGHT) & (name in ("sunshine", "radiation")), 0.02, PROOF
        )
    return np.select([values == 0, np.isnan(values)], [weight, 0], DISPROOF)


def _rising_days(months: Months) -> np.ndarray:
    """Evidence of running totals in daily rain, which never fall back within the month."""
    records, rain = months.records, months.records.values["precip"]
    change = np.diff(rain, prepend=np.float32("nan"))
    change[records.month_offsets[:-1]] = np.nan
    wet = months.count(lambda rows: rain[rows] > 0)
    rises, falls = months.count(lambda rows: change[rows] > 0), months.count(lambda rows: change[rows] < 0)
    stays = months.count(lambda rows: (change[rows] == 0) & (rain[rows] > 0))
    # A total that starts afresh on another day of the month falls once.
    rising = (falls <= 1) & (wet >= 15) & (rises >= 4 + 2 * falls) & (stays >= 2)
    return np.select(
        [falls > 1, rising, (falls == 0) & (rises > 0) & (stays >= 4), falls == 1],
        [DISPROOF, PROOF, 0.4, -0.2],
    )


def _rising_months(months: Months) -> np.ndarray:
    """Evidence of running totals in monthly rain, which fall back only to start afresh."""
    rain = months.column("precip")
    before = np.pad(rain[:, :-1], ((0, 0), (1, 0)), constant_values=np.nan)
    # A running total soon grows far beyond its first month, and a gentle seasonal rise does not.
    steps = np.arange(rain.shape[1])
    starts = np.maximum.accumulate(np.where(rain >= before, 0, steps), axis=1)
    gentle = rain < np.take_along_axis(rain, starts, axis=1) * (1 + 0.08 * (steps - starts))
    cases = [rain < before / 2, rain < before, before == 0, gentle, rain > 2.5 * before, rain > before]
    return np.select(cases, [-0.3, DISPROOF, -0.02, 0, 0.04, 0.115])


def _no_dry_days(months: Months) -> np.ndarray:
    """Evidence that dry days were left blank: wet days lie scattered among blanks, with hardly a zero."""
    rain = months.records.values["precip"]
    blank = np.isnan(rain)
    opens_gap = np.r_[False, blank[1:] & ~blank[:-1]]
    opens_gap[months.records.offsets[:-1]] = False
    blanks, gaps = months.count(blank.__getitem__), months.count(opens_gap.__getitem__)
    zeros = months.count(lambda rows: rain[rows] == 0)
    # Traces may still be written as 0.
    scattered = (blanks >= 6) & (gaps >= 1) & (zeros <= blanks / 6)
    return np.select([scattered & (zeros == 0), scattered, zeros > 0], [0.1 * gaps.clip(0, 4), 0, -0.5])


def blank_dry_months(months: Months) -> np.ndarray:
    """Monthly rain that is never 0, and is blank in the dry season of a station that went on reporting.

    This takes the whole record to see. Winter is left out, as some gauges close for it.
    """
    rain = months.column("precip")
    blank = np.isnan(rain) & (np.fmin(months.column("tmean"), months.column("tmax")) > 5)
    usual, count = np.nan_to_num(median(by_year(rain).swapaxes(1, 2))), by_year(blank).sum(axis=1)
    dry = (usual * count).sum(axis=1) < 0.6 * usual.mean(axis=1) * count.sum(axis=1)
    often = (blank[:, 1:] & ~np.isnan(rain[:, :-1])).sum(axis=1) >= 6
    return blank * (dry & often & ~(rain == 0).any(axis=1))[:, None] * PROOF
