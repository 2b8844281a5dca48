"""Totals over whole years, so that a gap in one season never biases them. Arrays are (month, place)."""

import numpy as np
import pandas as pd

from gridet.compiled import kernel

YEAR = 12

# The first and the last year of a span.
Years = tuple[int, int]


class _EndingEarly(tuple[int, int]):
    last_month: int


def years_between(first: pd.Timestamp, last: pd.Timestamp) -> Years:
    """The years from that of `first`, as a span that ends with the month of `last`.

    >>> span = years_between(pd.Timestamp("1991-01"), pd.Timestamp("2020-06"))
    >>> span, within(pd.DatetimeIndex(["2020-06-30", "2020-07-01"]), span).tolist()
    ((1991, 2020), [True, False])
    """
    span = _EndingEarly((first.year, last.year))
    span.last_month = last.month
    return span


def after(times: pd.DatetimeIndex, span: Years | None) -> np.ndarray:
    """Whether each of `times` is later than `span`."""
    if span is None:
        return np.zeros(len(times), bool)
    months = span.last_month if isinstance(span, _EndingEarly) else YEAR
    return times.to_numpy().astype("datetime64[M]") >= np.datetime64(span[1] - 1970, "Y") + np.timedelta64(
        months, "M"
    )


def within(times: pd.DatetimeIndex, span: Years | None) -> np.ndarray:
    """Whether each of `times` falls in `span`. No span means all years."""
    return np.asarray(times.year >= (span[0] if span else 0)) & ~after(times, span)


def baseline_months(known: np.ndarray, months: pd.DatetimeIndex, baseline: Years | None) -> np.ndarray:
    """The `known` (month, place) values that fix each place's climate.

    A place whose baseline years do not cover the seasons takes the first of each calendar month, once it has
    all twelve. Later months then change its climate no more than any other's.
    """
    chosen = known & within(months, baseline)[:, None]
    if baseline is None:
        return chosen
    late = np.isnan(mean_year(np.zeros(known.shape, np.float32), months, chosen)).any(axis=0)
    seen = by_year(np.where(known, 1.0, np.nan), months) == 1
    firsts = (seen & (seen.cumsum(axis=0) == 1) & seen.any(axis=0).all(axis=0)).reshape(-1, known.shape[1])
    return np.where(late, firsts[months[0].month - 1 :][: len(months)], chosen)


def mean_year(values: np.ndarray, months: pd.DatetimeIndex, chosen: np.ndarray) -> np.ndarray:
    """The mean of the `chosen` values in each calendar month, as (12, place), with short gaps bridged."""
    values, chosen = map(np.ascontiguousarray, np.broadcast_arrays(values, chosen))
    sums, counts = np.zeros((2, YEAR, values.shape[1]))
    _add_by_month(values, chosen, months[0].month - 1, sums, counts)
    means = sums / np.where(counts > 0, counts, np.nan)
    return (means if counts.all() else bridged(means)).astype(np.float32)


@kernel()
def _add_by_month(
    values: np.ndarray, chosen: np.ndarray, first: int, sums: np.ndarray, counts: np.ndarray
) -> None:
    """One pass where numpy takes five, which saves seconds on a large map."""
    for step in range(len(values)):
        month = (first + step) % YEAR
        for place in range(values.shape[1]):
            taken = chosen[step, place] & ~np.isnan(values[step, place])
            sums[month, place] += values[step, place] if taken else 0.0
            counts[month, place] += taken


def by_year(values: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    """As (year, 12, place), with NaN before the first month and after the last."""
    before = months[0].month - 1
    behind = -(before + len(values)) % YEAR
    if before or behind:
        values = np.pad(values, ((before, behind), (0, 0)), constant_values=np.nan)
    return values.reshape(len(values) // YEAR, YEAR, values.shape[1])


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """The mean along the first axis, without NaN; NaN where nothing is known."""
    known = ~np.isnan(values)
    if len(values) and known.all():
        return values.mean(axis=0, dtype=float)
    count = known.sum(axis=0)
    return np.sum(values, axis=0, where=known, dtype=float) / np.where(count > 0, count, np.nan)


def calendar_means(values: np.ndarray, calendar_months: np.ndarray | pd.Index) -> np.ndarray:
    """Each calendar month's mean, as (12, ...) from January. `calendar_months` are 1 to 12, in any order."""
    calendar_months = np.asarray(calendar_months)
    return np.stack([mean_of_known(values[calendar_months == month]) for month in range(1, YEAR + 1)])


def bridged(cycle: np.ndarray) -> np.ndarray:
    """A mean cycle whose unknown months take the mean of the known months beside them."""
    beside = mean_of_known(np.stack([np.roll(cycle, 1, axis=0), np.roll(cycle, -1, axis=0)]))
    return np.where(np.isnan(cycle), beside, cycle)


def long_term_total(values: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    """The mean total of the whole calendar years, or without one the total of the mean cycle; (place,)."""
    years = by_year(values, months)
    total = mean_of_known(years.sum(axis=1))
    lacking = np.isnan(total)
    total[lacking] = mean_of_known(years[:, :, lacking]).sum(axis=0)
    return total


def yearly_totals(values: np.ndarray, months: pd.DatetimeIndex) -> np.ndarray:
    """Each calendar year's total, as (year, place).

    A partial year takes the nearest 12 months in a row, or the long-term total where there are none.
    """
    years = by_year(values, months)
    totals = years.sum(axis=1)
    partial = np.isnan(totals).any(axis=0) & ~np.isnan(values).all(axis=0)
    if partial.any():
        padded = years[:, :, partial].reshape(-1, partial.sum())
        nearest = _nearest_spans(padded, YEAR)[::YEAR]
        totals[:, partial] = np.where(np.isnan(nearest), long_term_total(values[:, partial], months), nearest)
    return totals


def running_totals(values: np.ndarray, months: pd.DatetimeIndex, window: int) -> np.ndarray:
    """For each month, the mean yearly total of the `window` years that end with it.

    Near a gap or the start, the nearest unbroken window serves; without one, the long-term total.
    """
    span = window * YEAR
    starts = np.maximum(np.arange(len(values)) - span + 1, 0)
    totals = _nearest_spans(values, span)[starts] / window if len(values) >= span else values * np.nan
    return np.where(np.isnan(totals), long_term_total(values, months), totals)


def _nearest_spans(values: np.ndarray, span: int) -> np.ndarray:
    """For each start, the total of the unbroken `span` months that start nearest to it."""
    totals = np.lib.stride_tricks.sliding_window_view(values, span, axis=0).sum(axis=-1)
    whole = ~np.isnan(totals)
    last = len(totals) - 1
    start = np.arange(len(totals), dtype=np.int32)[:, None]
    earlier = np.maximum.accumulate(np.where(whole, start, -2 * len(totals)), axis=0)
    later = np.minimum.accumulate(np.where(whole, start, 3 * len(totals))[::-1], axis=0)[::-1]
    nearest = np.where(start - earlier <= later - start, earlier, later)
    return np.take_along_axis(totals, nearest.clip(0, last), axis=0)
