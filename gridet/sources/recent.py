"""Where the record ends, and which of its months the services may still revise."""

import pandas as pd

from gridet.sources.service import Years

# NASA POWER replaces its quick estimates within about three months, and late reports reach NOAA sooner.
SETTLING = pd.DateOffset(months=4)


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").tz_localize(None)


def last_day() -> pd.Timestamp:
    """The end of the last whole month."""
    return now().normalize().replace(day=1) - pd.Timedelta(days=1)


def first_provisional() -> pd.Timestamp:
    """The start of the first month that may still be revised."""
    return (now() - SETTLING).normalize().replace(day=1)


def last_settled_year() -> int:
    """Levels are learned up to this year only, so that a new month does not move the earlier ones."""
    return first_provisional().year - 1


def end_of(year: int) -> pd.Timestamp:
    return pd.Timestamp(year, 12, 31)


def calendar(years: Years) -> pd.DatetimeIndex:
    """The days of `years`, up to the end of the last whole month."""
    return pd.date_range(f"{years[0]}-01-01", min(end_of(years[1]), last_day()), unit="s")


def months(years: Years) -> pd.DatetimeIndex:
    """The first day of each whole month of `years` so far."""
    return pd.date_range(f"{years[0]}-01-01", min(end_of(years[1]), last_day()), freq="MS")
