"""Dates as people write them. The order of day, month and year is settled from the whole column."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from gridet.errors import InputError
from gridet.tables.aliases import parse_heading, plain
from gridet.timesteps import Step, infer_step

ORDERS = ("dmy", "mdy", "ymd")
FIRST_YEAR, LAST_YEAR = 1700, 2300
DAY = np.timedelta64(1, "D")
DATE_TYPES = {"day": "datetime64[D]", "month": "datetime64[M]"}

_MONTH_NAMES = (
    "jan ene gen, feb fev, mar maa mrz mrt, apr abr avr, may mai mei mag, jun juin giu, jul juil lug, "
    "aug ago aou, sep set, oct okt ott out, nov, dec dez dic"
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_FILLERS = re.compile(r"st|nd|rd|th|of|de|m|[年月日]|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?")
_TIME = re.compile(r"[t\s,]+\d\d?:\d\d.*|(?<=\d{8})t\d+z?|(?<=^\d{5})[.,]\d+$|(?<=\d{6})[.,]0+$")
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30).toordinal()
_INVALID = -(10**9)


def full_year(year: np.ndarray | int) -> np.ndarray:
    """Two-digit years are the latest that are not in the future."""
    now = datetime.date.today().year
    return np.asarray(year + (year < 100) * (now - now % 100 - 100 * (year > now % 100)))


def month_number(token: str) -> int:
    """From a number, or a name in lower case in a western European language; else 0."""
    return int(token[:9]) if token.isdecimal() else _MONTHS.get(token[:4]) or _MONTHS.get(token[:3], 0)


def month_in_heading(heading: str) -> int:
    """The month that a column called Jan, janvier, 01, M1 or 1月 is for; else 0."""
    name = parse_heading(heading).name
    if number := re.fullmatch(r"(?:[mx]|month)?[ _]?(0?[1-9]|1[0-2])月?", name):
        return int(number[1])
    return month_number(name) if re.fullmatch(r"[a-z]{3,9}\.?", name) else 0


def _day_number(year: str, month: str, day: str = "1") -> int:
    """Days since 1970, or `_INVALID`."""
    if not (year.isdecimal() and day.isdecimal() and len(year) in (2, 4) and len(day) <= 2):
        return _INVALID
    try:
        date = datetime.date(
            int(year) if len(year) == 4 else int(full_year(int(year))), month_number(month), int(day)
        )
    except (ValueError, OverflowError):
        return _INVALID
    return date.toordinal() - _EPOCH if FIRST_YEAR <= date.year <= LAST_YEAR else _INVALID


def _in_each_order(fields: Sequence[str]) -> list[int]:
    return [_day_number(*(fields[order.index(part)] for part in "ymd")) for order in ORDERS]


@lru_cache(maxsize=1 << 17)
def _readings(text: str) -> tuple[int, ...]:
    """The possible days that `text` names, and last, whether it has a day of the month.

    The first is the day if the order of its parts is certain. One follows for each order.
    """
    text = _TIME.sub("", plain(unicodedata.normalize("NFKC", text[:60])))
    # Spreadsheets format 20140731 as any other number.
    if re.fullmatch(r"\d{1,3}([,. ]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    elif re.fullmatch(r"\d[.,]\d+e\+?0?\d", text):
        text = f"{float(text.replace(',', '.')):.0f}"
    fields = [field for field in re.findall(r"\d+|[^\W\d_]+", text) if not _FILLERS.fullmatch(field)]
    sure, has_day, ordered = _INVALID, True, [_INVALID] * 3
    if len(fields) == 3 and len(fields[0]) == 4 and fields[0].isdecimal():
        sure = _day_number(*fields)
    elif len(fields) == 3:
        ordered = _in_each_order(fields)
        if len(fields[2]) == 4 and not (fields[0] + fields[1]).isdecimal():
            sure = max(ordered)
    elif len(fields) == 2 and not re.fullmatch(r"\d{4}[.,]\d", text):  # 1982.1 may be October, as a number
        has_day = False
        month_first, year_first = _day_number(*fields[::-1]), _day_number(*fields)
        ordered = [month_first, month_first, year_first]
        if any(len(field) == 4 and field.isdecimal() for field in fields) or not fields[0].isdecimal():
            sure = max(ordered)
    elif len(fields) == 1 and fields[0].isdecimal():
        sure, has_day, ordered = _compact(fields[0])
    return sure, *(sure if has_day and max(ordered) == _INVALID else day for day in ordered), has_day


def _compact(digits: str) -> tuple[int, bool, list[int]]:
    sure, ordered = _INVALID, [_INVALID] * 3
    if len(digits) == 5:
        sure = int(digits) + _SPREADSHEET_EPOCH - _EPOCH
    elif len(digits) == 6:
        ordered = _in_each_order([digits[:2], digits[2:4], digits[4:]])
        return _day_number(digits[:4], digits[4:]), False, ordered
    elif len(digits) == 7:
        new_year = _day_number(digits[:4], "1")
        if new_year != _INVALID and 0 < int(digits[4:]) <= _day_number(digits[:4], "12", "31") - new_year + 1:
            sure = new_year + int(digits[4:]) - 1
    elif len(digits) in (8, 10, 12, 14):
        sure = _day_number(digits[:4], digits[4:6], digits[6:8])
    if len(digits) in (7, 8) and (sure == _INVALID or len(digits) == 7):
        ordered = _in_each_order([digits[:-6], digits[-6:-4], digits[-4:]])
    return sure, True, ordered


def parse_dates(
    texts: pd.Series, where: str | Callable[[str], str], order: str | None = None, daily: bool = False
) -> tuple[np.ndarray, Step]:
    """The dates (months on the 1st) and their step, which is a day if they are known to be `daily`.

    `texts` may be whole days already, as datetime64[s]. `where` names the column for messages, or finds a
    text in it.
    """
    if texts.dtype.kind == "M" and _are_sane(dates := texts.to_numpy()) and DAY in np.diff(dates[:1000]):
        return dates, "day"
    column = texts.astype("category").cat
    distinct = column.categories.astype("str")
    locate = where if callable(where) else lambda text: str(where)
    if distinct.empty or (column.codes < 0).any():
        raise InputError(f"{locate('')}: a row has no date. Fill it in, or remove the row.")
    days, has_day = _iso_days(distinct), np.ones(len(distinct), bool)
    if days is None:
        listed = _with_october(distinct).tolist()
        table = np.fromiter(chain.from_iterable(map(_readings, listed)), np.int64).reshape(len(listed), -1)
        days, has_day = table[:, 0], table[:, 4].astype(bool)
        if (days == _INVALID).any():
            days = _settle_order(listed, table, order, locate)
            has_day |= distinct.str.strip().str.isdecimal()
    step = _step(days, bool(has_day.any()), daily)
    if step == "day" and not has_day.all():
        text = distinct[has_day.argmin()]
        raise InputError(
            f"{locate(text)}: '{text}' is a month among days. Keep days and months in separate tables."
        )
    return _starts(days.astype("datetime64[D]"), step)[column.codes.to_numpy()], step


def _with_october(texts: pd.Index) -> pd.Index:
    """Restore October: as a number, 1982.10 becomes 1982.1. That is certain if January is 1982.01."""
    if (
        not texts.str.fullmatch(r"\s*\d{4}[.,](0[1-9]|1[12]?)\s*").all()
        or not texts.str.contains("[.,]0").any()
    ):
        return texts
    return texts.str.replace(r"([.,]1)\s*$", r"\g<1>0", regex=True)


def _iso_days(texts: pd.Index) -> np.ndarray | None:
    """Days since 1970 if every text is like 2014-07-31, which Arrow reads many times faster."""
    try:
        days = pa.array(texts).cast(pa.date32()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return days.astype(np.int64) if _are_sane(days) else None


def _are_sane(dates: np.ndarray) -> bool:
    return np.datetime64(str(FIRST_YEAR)) <= dates.min() and dates.max() < np.datetime64(str(LAST_YEAR))


def _settle_order(
    texts: list[str], table: np.ndarray, order: str | None, locate: Callable[[str], str]
) -> np.ndarray:
    readings = {name: table[:, 1 + ORDERS.index(name)] for name in ([order] if order else ORDERS)}
    fitting = {name: days for name, days in readings.items() if (days != _INVALID).all()}
    if not fitting:
        nearest = max([table[:, 0], *readings.values()], key=lambda days: (days != _INVALID).sum())
        text = texts[nearest.argmin()]
        kind = (
            f"in the order {order}"
            if order
            else "like the others"
            if nearest.max() > _INVALID
            else "of a day or month"
        )
        raise InputError(
            f"{locate(text)}: '{text[:60]}' is not a date {kind}. Write days as 2014-07-31 and months as "
            "2014-07."
        )
    _refuse_half_converted(texts, table, locate)
    if all((days == next(iter(fitting.values()))).all() for days in fitting.values()):
        return next(iter(fitting.values()))
    # A record is a run of days or months. Read in a wrong order, it is scattered over the years.
    cover = {name: _cover(days) for name, days in fitting.items()}
    best, second = sorted(cover, key=cover.__getitem__, reverse=True)[:2]
    if len(texts) > 12 and cover[best] >= 0.5 and cover[best] > 1.5 * cover[second]:
        return fitting[best]
    index = int((fitting[best] != fitting[second]).argmax())
    one, other = (np.datetime64(int(fitting[name][index]), "D") for name in (best, second))
    raise InputError(
        f"{locate(texts[index])}: '{texts[index]}' may be {one} or {other}, and the other dates do not "
        f"settle it. Give --date-order {best} for the first, or --date-order {second} for the second."
    )


def _refuse_half_converted(texts: list[str], table: np.ndarray, locate: Callable[[str], str]) -> None:
    """Refuse dates that a spreadsheet half converted: it misread 03/02, and left 13/02 as text."""
    sure = (table[:, 0] != _INVALID) & (table[:, 0] == table[:, 1]) & (table[:, 0] == table[:, 2])
    days = pd.DatetimeIndex(table[sure, 0].astype("datetime64[D]"))
    if days.month.nunique() > 1 and not sure.all() and 1 < days.day.max() <= 12:
        text = texts[sure.argmin()]
        raise InputError(
            f"{locate(text)}: '{text}' is written differently from '{texts[sure.argmax()]}'. A spreadsheet "
            "has probably converted the first 12 days of each month, swapping day and month. Use the "
            "original file."
        )


def _cover(days: np.ndarray) -> float:
    """The share of the days, or months, between the first date and the last that are present."""
    numbers = np.unique(days.astype("datetime64[D]").astype(DATE_TYPES[_step(days)])).astype(np.int64)
    numbers = numbers[3:-3] if len(numbers) > 24 else numbers  # a stray date would stretch the span
    return len(numbers) / float(numbers[-1] - numbers[0] + 1)


def _step(days: np.ndarray, has_day: bool = True, daily: bool = False) -> Step:
    """Days, counted from 1970, that are a month apart stand for their months, whichever day they are."""
    if daily or not has_day:
        return "day" if daily else "month"
    return "month" if np.ptp(days) and infer_step(days.astype("datetime64[D]")) == "month" else "day"


def _starts(dates: np.ndarray, step: Step) -> np.ndarray:
    return dates.astype(DATE_TYPES[step]).astype("datetime64[s]")


def assemble_dates(
    where: str,
    year: np.ndarray,
    month: np.ndarray | None = None,
    day: np.ndarray | None = None,
    daily: bool = False,
) -> tuple[np.ndarray, Step]:
    """Dates from numbers. Without `month`, `day` counts from the start of the year."""
    given = {"year": year, "month": month, "day": day}
    parts = [np.ones(len(year)) if part is None else part for part in given.values()]
    # One whole number for each row, so that each distinct date is checked once.
    whole = np.all([(part >= 0) & (part < 10_000) & (part == np.floor(part)) for part in parts], axis=0)
    keys = np.where(whole, np.float64(1e8) * parts[0] + np.float64(1e4) * parts[1] + parts[2], 1e8 * 9999)
    codes, keys = pd.factorize(keys.astype(np.int64))
    years, months, days = full_year(keys // 10**8), keys // 10**4 % 10**4, keys % 10**4
    start = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    dates = start.astype("datetime64[D]") + (days - 1)
    valid = (years >= FIRST_YEAR) & (years <= LAST_YEAR) & (months >= 1) & (months <= 12) & (days >= 1)
    valid &= dates < start + (12 if month is None else 1)
    if not valid.all():
        row = int((~valid)[codes].argmax())
        shown = ", ".join(f"{name} {part[row]:g}" for name, part in given.items() if part is not None)
        raise InputError(
            f"{where}: {shown.replace('nan', '(empty)')} is not a date. Correct or remove that row."
        )
    step = _step(dates.astype(np.int64), day is not None, daily)
    return _starts(dates, step)[codes], step


def days_in_month(dates: np.ndarray) -> np.ndarray:
    """The length in days of the month that each of `dates` is in."""
    months = dates.astype("datetime64[M]")
    return ((months + 1).astype("datetime64[D]") - months.astype("datetime64[D]")).astype(np.int8)
