"""The time of day in a sheet's rows: in their dates, or in columns of its own."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gridet.tables.aliases import compact, parse_heading
from gridet.tables.sheets.sheet import Sheet

DAY_MINUTES = 1440
_CLOCK = (
    r"^\s*(?P<day>\d{8}(?=\d{4})|.*?\d(?=[T\s,]+\d\d?:\d\d))?"
    r"[T\s,]*(?P<hour>\d\d?):?(?P<minute>\d\d)(?P<rest>.*)"
)
_NAMES = {
    "hour": "time hhmm timeutc timelst 时间 hora horautc horamedicao heure uhrzeit hour hr hh 时",
    "minute": "minute 分",
}


def clock_columns(sheet: Sheet, taken: Collection[int]) -> dict[str, int]:
    """The columns that hold the "hour", perhaps as 13:30, and the "minute", other than those `taken`."""
    names = {compact(parse_heading(name).name): at for at, name in enumerate(sheet.names) if at not in taken}
    return {key: names[name] for key, known in _NAMES.items() for name in known.split() if name in names}


def minutes_in(key: str, cells: pd.Series) -> np.ndarray:
    """What a text column of `clock_columns` adds to the minutes since midnight."""
    texts = cells.cat.categories.str.strip()
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(float)
    highest = np.fmax.reduce(numbers, initial=0)
    if key == "hour" and not 0 < highest <= 24:
        minutes = _split(texts.str.zfill(4))[1]
    else:  # a spreadsheet counts a day as 1
        minutes = np.nan_to_num(numbers) * (1 if key == "minute" else DAY_MINUTES if highest < 1 else 60)
    return minutes.round()[cells.cat.codes]


def split_stamps(stamps: pd.Series) -> tuple[pd.Series, np.ndarray | None]:
    """A text column's days, and its minutes since midnight: None unless they vary."""
    texts, codes = stamps.cat.categories.str.strip(), stamps.cat.codes.to_numpy()
    digits = texts.str.replace(r"[.,]0$|\W(\d{3})", r"\1", regex=True)  # as a spreadsheet formats them
    if digits.str.fullmatch(r"\d{10}(\d\d)?").all():  # FLUXNET's stamps, by the hundred thousand
        days, clock = np.divmod(digits.str.ljust(12, "0").astype("int64[pyarrow]").to_numpy(int), 10_000)
        minutes = clock // 100 * 60 + clock % 100
    elif texts.str.fullmatch(r"\d{5}([.,]\d+)?").all():  # a spreadsheet's count of days
        serials = (texts.str.replace(",", ".").astype(float).to_numpy() * DAY_MINUTES).round().astype(int)
        days, minutes = np.divmod(serials, DAY_MINUTES)
    elif texts[texts.str.contains(":")].str.replace(r"^.*?(\d\d?:\d\d)", r"\1", regex=True).nunique() > 1:
        days, minutes = _split(texts)
    else:
        return stamps, None
    merged, distinct = pd.Index(days).factorize()
    return pd.Series(pd.Categorical.from_codes(merged[codes], distinct.astype("str"))), minutes[codes]


def _split(texts: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The day in each text, and the minutes. A date without a time is at midnight."""
    found = texts.str.extract(_CLOCK)
    timed = found["day"].notna() | (not found["day"].notna().any())
    hours, noon = found["hour"].astype(float), found["rest"].str.lower()
    hours = hours.where(~noon.str.contains("[ap]m"), hours % 12 + 12 * noon.str.contains("pm"))
    minutes = (hours * 60 + found["minute"].astype(float)).where(timed).fillna(0)
    return np.where(found["day"].notna(), found["day"], texts), minutes.to_numpy()
