"""One tower table's rows, as rates of ET in mm a day."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.physics.fao56 import LATENT_HEAT
from gridet.tables.aliases import compact, parse_heading
from gridet.tables.clock import DAY_MINUTES
from gridet.tables.columns import DATE_PARTS, Column, date_columns, find_heading, match_columns, named_columns
from gridet.tables.dates import days_in_month
from gridet.tables.rows import read_rows
from gridet.tables.services.fluxnet import site_id
from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet
from gridet.units import UnitError, conversion
from gridet.wording import listing

# The lowest and highest rates in mm a day, by the rows' step. Outside lie only codes and faults.
RATES = {"part of a day": (-20, 55), "day": (-5, 25), "month": (-2, 20)}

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


def read_fluxes(sheet: Sheet, settings: TableSettings) -> tuple[pd.DataFrame, str]:
    """The rows (station, date, minute, et, et_closed; quality, lon and lat if known), and their step."""
    named = named_columns(settings, ("le", "et"))
    kind, flux, closed = _flux_columns(sheet, named)
    columns = match_columns(sheet, named, ["station", "date", *DATE_PARTS, "lon", "lat"])
    dating = date_columns(columns)
    if not dating:
        raise InputError(
            f"{sheet.label} has no dates among {listing(sheet.names, 12)}. Name them with --column date=NAME."
        )
    wanted = {
        "flux": flux.heading,
        "closed": closed,
        "quality": f"{parse_heading(flux.heading).name}_QC",
    }
    for name, heading in wanted.items():
        if heading and (found := _alike(sheet, heading)):
            columns[name] = Column(found[-1], heading, None, None, True)
    batch = read_rows(sheet, columns, settings.model_copy(update={"unit": {}}), gather=False)
    site = site_id(sheet.title)
    stations = batch.stations.rename_categories([site]) if site and not batch.has_ids else batch.stations
    fluxes = pd.DataFrame({**batch.columns, "station": stations, "date": batch.dates})
    gaps = np.diff(np.sort(fluxes["minute"].unique()))
    timed = len(gaps) > 0 and fluxes.duplicated(["station", "date"]).any()
    step = "part of a day" if timed else batch.step
    days = days_in_month(batch.dates) if step == "month" else np.median(gaps) / DAY_MINUTES if timed else 1.0
    unit = {name.lower(): value for name, value in settings.unit.items()}.get(kind) or flux.unit
    if unit and "mon" in unit.lower() and step != "month":
        raise InputError(
            f"{sheet.label}: '{flux.heading}' is in {unit}, but its rows are not months. Check its unit."
        )
    scale = _daily_scale(sheet.label, flux, kind, unit, days)
    for name, source in {"et": "flux", "et_closed": "closed"}.items():
        rates = fluxes.pop(source) * scale if source in fluxes else pd.Series(np.nan, fluxes.index)
        fluxes[name] = rates.where(rates.between(*RATES[step]))
        if fluxes[name].count() < rates.count() / 2 and name == "et":
            raise InputError(
                f"{sheet.label}: most values of '{flux.heading}' are impossible, at {rates.median():.3g} mm "
                f"a day. State its unit with --unit {kind}=UNIT, or its code for a gap with --missing."
            )
    if unit is None and flux.heading.upper() != "LE_F_MDS":
        _refuse_doubtful_unit(sheet.label, flux, kind, fluxes)
    return fluxes.assign(minute=fluxes["minute"] * timed), step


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
    # The unit is converted as for a monthly row, since its `days` then tell an amount from a rate.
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


def _refuse_doubtful_unit(label: str, flux: Column, kind: str, fluxes: pd.DataFrame) -> None:
    """Refuse half a year with next to no evaporation, which is far more often a wrong unit than true."""
    known = fluxes.dropna(subset="et")
    if len(known) and np.ptp(known["date"].to_numpy()) > np.timedelta64(180, "D") and known["et"].max() < 0.5:
        assumed, other = ("W/m2", "MJ/m2") if kind == "le" else ("mm", "mm/day")
        raise InputError(
            f"{label}: read as {assumed}, '{flux.heading}' never reaches 0.5 mm a day. State its unit, as in "
            f"--unit {kind}={other}, or confirm it with --unit {kind}={assumed}."
        )
