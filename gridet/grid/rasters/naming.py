"""What the names of files and bands say: dates, calendar months, minimum and maximum."""

import datetime
import re
from collections.abc import Sequence

import numpy as np

from gridet.timesteps import Step

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_YEAR = r"(?<!\d)(?P<year>(?:18|19|20|21)\d\d)"
_NAME = (
    "(?<![a-z])(?P<name>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + "|sept)(?![a-z])"
)
_END = r"(?!\d)"
# Where two match at the same place, the earlier one here wins.
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}[-_. /]?(?P<month>\d\d)[-_.]?(?P<half>[ab])(?![a-z0-9])",
        rf"{_YEAR}[-_. /年](?P<month>\d\d?)[-_. /月](?P<day>\d\d?){_END}(?!k?m\b)",
        rf"{_YEAR}[-_]?(?P<month>\d\d)(?P<day>\d\d)(?:\d\d){{0,3}}{_END}",
        rf"{_YEAR}(?P<month>\d\d){_END}",
        rf"{_YEAR}[-_. /年]m?(?P<month>\d\d?){_END}(?!k?m\b|-?day)",
        rf"{_YEAR}m(?P<month>\d\d?){_END}",
        rf"{_YEAR}[-_./]?(?:doy)?(?P<ordinal>\d\d\d){_END}(?!k?m)",
        rf"{_YEAR}[-_. /]?{_NAME}",
        rf"{_NAME}[-_. ]?{_YEAR}{_END}",
        rf"(?<![a-z\d])(?<!\d[-_.])(?P<month>\d\d)[-_]{_YEAR}{_END}(?![-_.]\d)",
    )
]
_LONE_YEAR = re.compile(_YEAR + _END + "(?!k?m(?![a-z]))")
_PKU = re.compile(r"pku_gimms.*_(\d{4})(\d\d)0([12])(?!\d)")
_STAR_WEEK = re.compile(r"(?<![a-z])vh[a-z]*\..*\.p(\d{4})0([0-5]\d)(?!\d)")
# Composites in a year, and the days between them.
_DAYS_APART = {23: 16, 46: 8}


def is_pku_gimms(name: str) -> bool:
    return "pku_gimms" in name.lower()


def date_in(name: str) -> tuple[np.datetime64, Step] | None:
    """The first date in a name, and whether it names a day, a month or a year."""
    name = name.lower()
    if half := _PKU.search(name):  # its last two digits count half months, not days
        name = f"{half[1]}{half[2]}{'ab'[int(half[3]) - 1]}"
    if week := _STAR_WEEK.search(name):  # NOAA STAR counts weeks from 1 January
        return np.datetime64(f"{week[1]}-01-01") + 7 * (int(week[2]) - 1), "day"
    matches = (match for pattern in _DATES for match in pattern.finditer(name))
    for match in sorted(matches, key=lambda match: match.start()):
        try:
            return _date(match.groupdict())
        except ValueError:
            continue
    years = years_in(name)
    return (np.datetime64(f"{years[0]}-01-01"), "year") if len(years) == 1 else None


def years_in(name: str) -> list[int]:
    return [int(year) for year in _LONE_YEAR.findall(name.lower())]


def dates_of_layers(name: str, count: int) -> np.ndarray | None:
    """Dates for undated layers that fill the month or the years in their file's name."""
    found = date_in(name)
    if found and count == 1:
        return np.array([found[0]])
    if found and found[1] == "month":
        days = np.arange(found[0], found[0].astype("datetime64[M]") + 1, dtype="datetime64[D]")
        return days if len(days) == count else None
    years = years_in(name)
    if len(years) not in (1, 2) or years[0] > years[-1] or (found and found[1] == "day"):
        return None
    starts = np.arange(str(years[0]), str(years[-1] + 1), dtype="datetime64[Y]")
    days = np.arange(starts[0], starts[-1] + 1, dtype="datetime64[D]")
    each = count / len(starts)
    if count == len(days):
        return days
    if each in (12, 24, 36):
        months = np.unique(days.astype("datetime64[M]")).astype(days.dtype)
        return (months[:, None] + np.arange(0, 30, 360 // int(each))).ravel()
    if each in _DAYS_APART:
        return (starts.astype(days.dtype)[:, None] + np.arange(0, 365, _DAYS_APART[int(each)])).ravel()
    return starts.astype(days.dtype) if each == 1 else None


def calendar_months(names: Sequence[str]) -> list[int] | None:
    """The month, 1 to 12, that each name stands for, if between them they name all twelve."""
    named = [re.search(_NAME, name.lower()) for name in names]
    if all(named):
        options = [[_month_number(match["name"]) for match in named if match]]
    else:
        numbers = [[int(number) for number in re.findall(r"\d+", name)] for name in names]
        options = [list(place) for place in zip(*numbers, strict=False)]
    return next((months for months in options if set(months) == set(range(1, 13))), None)


def extreme_in(name: str) -> str | None:
    """Which extreme a name speaks of, "min" or "max", if just one."""
    found = set(re.findall("(?<![a-z])(min|max)(?:imum)?(?![a-z])", name.lower().replace("ndvi", " ")))
    return found.pop() if len(found) == 1 else None


def _month_number(name: str) -> int:
    return [month[:3] for month in MONTH_NAMES].index(name[:3]) + 1


def _date(parts: dict[str, str]) -> tuple[np.datetime64, Step]:
    year = int(parts["year"])
    if "ordinal" in parts:
        return np.datetime64(datetime.datetime.strptime(f"{year}{parts['ordinal']}", "%Y%j"), "D"), "day"
    month = _month_number(parts["name"]) if "name" in parts else int(parts["month"])
    day = 16 if parts.get("half") == "b" else int(parts.get("day", 1))
    step: Step = "day" if "day" in parts or "half" in parts else "month"
    return np.datetime64(datetime.date(year, month, day)), step
