"""One tower table's records, as rates of ET in mm a day."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.physics.fao56 import LATENT_HEAT
from gridet.tables.aliases import compact, parse_heading
from gridet.tables.columns import DATE_PARTS, Column, find_heading, match_columns, named_columns
from gridet.tables.dates import days_in_month
from gridet.tables.rows import date_columns, read_rows
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet
from gridet.units import UnitError, conversion
from gridet.wording import listing

DAY_MINUTES = 1440
# In mm a day, wider than any half hour's. Outside lie only codes for a missing value.
LOWEST_RATE, HIGHEST_RATE = -20, 55

# What may follow a flux's name: a word for measured, and a unit. "ET ref" or "ET pot" is something else.
_SUFFIX = r"([ _.-]?(obs(erved)?|measured|actual))?(_?mm|\s*[(\[（,/].*|\W+(in )?(mm|w|kg|mj)(?![a-z]).*)?"
# Each kind of flux column, best first, with its closure-corrected twin. AmeriFlux adds a position to LE.
_FLUXES = (
    ("le", "LE_F_MDS", "LE_CORR"),
    ("le", r"LE_PI_F(_\d+)*|LE_F", None),
    ("et", r"(a?et|et_?a|(actual.)?evapotranspiration|蒸散量?)" + _SUFFIX, "et_closed"),
    ("le", r"(le|latent.heat(.flux)?|潜热通量)" + _SUFFIX, None),
    ("le", r"LE(_PI)?(_\d+)*(_A)?", None),
)
_CLOCK = (
    r"^\s*(?P<day>\d{8}(?=\d{4})|.*?\d(?=[T\s,]+\d\d?:\d\d))?"
    r"[T\s,]*(?P<hour>\d\d?):?(?P<minute>\d\d)(?P<rest>.*)"
)
_CLOCK_NAMES = {"time": ("time", "hhmm", "时间"), "hour": ("hour", "hr", "时"), "minute": ("minute", "分")}


class _Clocked(Sheet):
    """A sheet whose dates lose their time of day, which becomes a last column, in minutes."""

    def __init__(self, sheet: Sheet, date: int | None) -> None:
        self.sheet, self.date = sheet, date
        self.label, self.title = sheet.label, sheet.title
        self.names, self.units = [*sheet.names, "time of day"], [*sheet.units, ""]
        found = {
            key: [at for name in names for at in find_heading(sheet, name)]
            for key, names in _CLOCK_NAMES.items()
        }
        self.clock = {key: places[0] for key, places in found.items() if places and places[0] != date}

    def cells(self, types: dict[int, str]) -> dict[int, pd.Series]:
        last = len(self.sheet.names)
        wanted = {index: kind for index, kind in types.items() if index != last}
        cells = self.sheet.cells(wanted | dict.fromkeys(self.clock.values(), "text"))
        minutes = np.zeros(len(next(iter(cells.values()))))
        if self.date is not None:
            cells[self.date], minutes = _split_stamps(cells[self.date], dated=True)
        for key, index in self.clock.items():
            numbers = pd.to_numeric(cells[index].cat.categories.str.replace(",", "."), errors="coerce")
            numbers = np.nan_to_num(numbers.to_numpy(float))[cells[index].cat.codes]
            if key == "time" or (key == "hour" and not 0 < numbers.max() <= 24):
                minutes = _split_stamps(cells[index], dated=False)[1] + (0 if key == "hour" else minutes)
            else:
                minutes = minutes + numbers * (60 if key == "hour" else 1)
        return {index: cells[index] for index in wanted} | {last: pd.Series(minutes)}

    def locate(self, column: int, text: str) -> str:
        return self.sheet.locate(column, text)


def _split_stamps(stamps: pd.Series, dated: bool) -> tuple[pd.Series, np.ndarray]:
    """The days as text, and the minutes since midnight."""
    texts, codes = stamps.cat.categories.str.strip(), stamps.cat.codes.to_numpy()
    if dated and texts.str.fullmatch(r"\d{12}").all():  # FLUXNET's stamps, by the hundred thousand
        days, clock = np.divmod(texts.astype("int64[pyarrow]").to_numpy(int), 10_000)
        minutes = clock // 100 * 60 + clock % 100
    elif dated and texts.str.fullmatch(r"\d{5}([.,]\d+)?").all():  # a spreadsheet's count of days
        serials = (texts.str.replace(",", ".").astype(float).to_numpy() * DAY_MINUTES).round().astype(int)
        days, minutes = np.divmod(serials, DAY_MINUTES)
    else:
        parts = (texts if dated else texts.str.zfill(4)).str.extract(_CLOCK)
        timed = parts["day" if dated else "hour"].notna()
        days = pd.Index(parts["day"].where(timed, texts.to_numpy()))
        hours = parts["hour"].astype(float)
        noon = parts["rest"].str.lower()
        hours = hours.where(~noon.str.contains("[ap]m"), hours % 12 + 12 * noon.str.contains("pm"))
        minutes = (hours * 60 + parts["minute"].astype(float)).where(timed, 0).to_numpy()
    if not dated:
        return stamps, minutes[codes]
    merged, distinct = pd.Index(days).factorize()
    by_day = pd.Categorical.from_codes(merged[codes], distinct.astype("str"))
    return pd.Series(by_day), minutes[codes].astype(float)


def read_records(sheet: Sheet, settings: TableSettings) -> tuple[pd.DataFrame, str]:
    """The records (station, date, minute, et, et_closed; quality, lon and lat if known), and their step."""
    named = named_columns(settings, ("le", "et"))
    kind, flux, closed = _flux_columns(sheet, named)
    columns = match_columns(sheet, named, ["station", "date", *DATE_PARTS, "lon", "lat"])
    dating = date_columns(columns)
    if not dating:
        raise InputError(
            f"{sheet.label} has no dates among {listing(sheet.names, 12)}. Name them with --column date=NAME."
        )
    if dating != ["date"] and columns.get("date") and columns["date"].heading.lower() in _CLOCK_NAMES["time"]:
        del columns["date"]
    clocked = _Clocked(sheet, columns["date"].index if dating == ["date"] else None)
    wanted = {
        "flux": flux.heading,
        "closed": closed,
        "quality": f"{parse_heading(flux.heading).name}_QC",
        "minute": clocked.names[-1],
    }
    for name, heading in wanted.items():
        if heading and (found := _alike(clocked, heading)):
            columns[name] = Column(found[-1], heading, None, None, True)
    batch = read_rows(clocked, columns, settings.model_copy(update={"unit": {}}))
    site = re.search(r"(?:^|_)([A-Z]{2}-\w{3})(?:_|$)", sheet.title)
    stations = batch.stations.rename_categories([site[1]]) if site and not batch.has_ids else batch.stations
    records = pd.DataFrame({**batch.columns, "station": stations, "date": batch.dates})
    gaps = np.diff(np.sort(records["minute"].unique()))
    timed = len(gaps) > 0 and records.duplicated(["station", "date"]).any()
    step = "record" if timed else batch.step
    days = days_in_month(batch.dates) if step == "month" else np.median(gaps) / DAY_MINUTES if timed else 1.0
    unit = {name.lower(): value for name, value in settings.unit.items()}.get(kind) or flux.unit
    if unit and "mon" in unit.lower() and step != "month":
        raise InputError(
            f"{sheet.label}: '{flux.heading}' is in {unit}, but its rows are not months. Check its unit."
        )
    scale = _daily_scale(sheet.label, flux, kind, unit, days)
    for name, source in {"et": "flux", "et_closed": "closed"}.items():
        rates = records.pop(source) * scale if source in records else pd.Series(np.nan, records.index)
        records[name] = rates.where(rates.between(LOWEST_RATE, HIGHEST_RATE))
    if unit is None and flux.heading.upper() != "LE_F_MDS":
        _refuse_doubtful_unit(sheet.label, flux, kind, records)
    return records.assign(minute=records["minute"] * timed), step


def _alike(sheet: Sheet, heading: str) -> list[int]:
    """The columns called `heading`, in any case or punctuation, with or without a unit."""
    return find_heading(sheet, heading) or [
        index
        for index, name in enumerate(sheet.names)
        if compact(parse_heading(name).name) == compact(heading)
    ]


def _flux_columns(sheet: Sheet, named: dict[str, str]) -> tuple[str, Column, str | None]:
    """Whether the flux is `le` or `et`, its column, and the name that its corrected twin would have."""
    stated = [(kind, named[kind], None) for kind in ("le", "et") if named.get(kind)]
    usual = [
        (kind, name, twin)
        for kind, form, twin in _FLUXES
        for name in sheet.names
        if re.fullmatch(form, name, re.IGNORECASE)
    ]
    for kind, heading, twin in stated or usual:
        if found := match_columns(sheet, {"flux": heading}, ["flux"]):
            return kind, replace(found["flux"], named=bool(stated)), twin
    lacking = f"column '{stated[0][1]}'" if stated else "column of latent heat or ET"
    raise InputError(
        f"{sheet.label} has no {lacking} among {listing(sheet.names, 12)}. Name it with --column le=NAME "
        "(W m-2) or --column et=NAME (mm in each row)."
    )


def _daily_scale(
    label: str, flux: Column, kind: str, unit: str | None, days: np.ndarray | float
) -> np.ndarray | float:
    """The factor from the column's unit to mm a day, for rows of `days` each."""
    unit = unit or ("W m-2" if kind == "le" else "mm")
    # Read as a month's row, a conversion's `days` tells an amount in the row from a rate.
    for variable, factor, amount in (("et", 1.0, 0), ("radiation", 1 / LATENT_HEAT, -1)):
        try:
            rate = conversion(
                "MJ m-2 month-1" if re.fullmatch(r"(?i)mj\W*(m\W*2|m²)?", unit) else unit, variable, True
            )
        except UnitError:
            continue
        return factor * rate.scale / (days if rate.days == amount else 1)
    raise InputError(
        f"{label}: '{unit}' is not a unit of ET or latent heat. State that of '{flux.heading}', as in "
        f"--unit {kind}=W/m2, --unit {kind}=MJ/m2 or --unit {kind}=mm/day."
    )


def _refuse_doubtful_unit(label: str, flux: Column, kind: str, records: pd.DataFrame) -> None:
    """Half a year with next to no evaporation is far more often a wrong unit than a true record."""
    known = records.dropna(subset="et")
    if len(known) and np.ptp(known["date"].to_numpy()) > np.timedelta64(180, "D") and known["et"].max() < 0.5:
        assumed, other = ("W/m2", "MJ/m2") if kind == "le" else ("mm", "mm/day")
        raise InputError(
            f"{label}: read as {assumed}, '{flux.heading}' never reaches 0.5 mm a day. State its unit, as in "
            f"--unit {kind}={other}, or confirm it with --unit {kind}={assumed}."
        )
