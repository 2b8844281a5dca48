"""A station table as a Dataset of (time, station), ready for the indices."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.completeness import reanalysis_notes
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError
from gridet.physics import ModelSettings
from gridet.stations import Panel, Readings, WeatherSettings, add_actual_et, prepare_weather
from gridet.stations.origins import FILLED, REANALYSIS
from gridet.tables.limits import described, limits
from gridet.timesteps import period_starts
from gridet.variables import VARIABLES

# Columns that are taken as they are, in mm a row, in place of what gridet would compute.
OWN_COLUMNS = ("eto", "pet", "epa", "et", "balance")


@dataclass
class Gauges:
    """In `data`, `filled` is the share of a month's rain that was filled, and `listed` marks the rows."""

    data: xr.Dataset
    changes: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)


def monthly_gauges(
    readings: Readings,
    settings: DroughtSettings,
    weather: WeatherSettings | None,
    model: ModelSettings | None,
) -> Gauges:
    """Rain, and potential and actual ET where the indices need them, in mm a month."""
    own = _own_columns(readings)
    if "precip" not in readings.table:
        if not {"balance", "et"} & set(own):
            raise InputError("The table has no rain. Name its column with --column precip=NAME.")
        return Gauges(_as_dataset(own), notes=list(readings.notes))
    prepared = prepare_weather(readings, weather)
    if prepared.monthly.empty:
        raise InputError("No station covers half of any month. Drought indices need years of monthly rain.")
    monthly, notes = prepared.monthly, [*readings.notes, *prepared.notes]
    computed = ["precip"]
    if not {"eto", "epa", "balance"} & set(own) and set(settings.indices) != {"spi"}:
        if monthly["eto"].notna().any():
            computed += ["eto", "epa"]
            notes += prepared.estimated.values()
        elif monthly["eto_hargreaves"].notna().any():
            monthly, computed = monthly.assign(eto=monthly["eto_hargreaves"]), ["precip", "eto"]
            notes.append("Without an elevation, potential ET is Hargreaves's.")
    if "epa" in computed and "et" not in own and "esi" in (settings.indices or ["esi"]):
        monthly, computed = add_actual_et(monthly, model or ModelSettings()), [*computed, "et"]
    shares = monthly.reindex(columns=[FILLED, REANALYSIS], fill_value=0.0)
    notes += reanalysis_notes(shares[REANALYSIS].mean())
    table = monthly[["station", "date", "lon", "lat", *computed]].assign(filled=shares[FILLED].fillna(0))
    if len(own.columns) > 2:
        table = table.merge(own, "left", ["station", "date"])
    prepared.changes.attrs["step"] = readings.step
    return Gauges(_as_dataset(table), prepared.changes, notes)


def _own_columns(readings: Readings) -> pd.DataFrame:
    """Their monthly totals; missing for a month that lacks a day."""
    names = [
        name
        for name in OWN_COLUMNS
        if name in readings.table and not (name == "pet" and "eto" in readings.table)
    ]
    table = readings.table[["station", "date", *names]].rename(columns={"pet": "eto"})
    if "balance" in table:  # rain less potential ET
        wettest, thirstiest = (
            limits(described(name) or VARIABLES[name], readings.step == "month")[1]
            for name in ("precip", "eto")
        )
        table["balance"] = table["balance"].where(table["balance"].between(-thirstiest, wettest))
    if readings.step == "month" or not names:
        return table
    firsts = period_starts(table["date"], "month").as_unit("s")
    months = table.assign(date=firsts).groupby(["station", "date"], observed=True)
    counts = months.count()
    whole = counts.eq(counts.index.get_level_values("date").days_in_month, axis=0)
    return months.sum().where(whole).reset_index()


def _as_dataset(table: pd.DataFrame) -> xr.Dataset:
    table = table.assign(
        listed=1, **{name: np.nan for name in ("lon", "lat", "elevation") if name not in table}
    )
    panel = Panel.of(table, "month")
    names = [name for name in table if name not in ("station", "date", "lon", "lat", "elevation")]
    places = {name: ("station", values) for name, values in panel.places().items() if name != "elevation"}
    coords = {"time": panel.times, "station": panel.names.to_numpy(object), **places}
    return xr.Dataset({name: (("time", "station"), panel.spread(name)) for name in names}, coords)
