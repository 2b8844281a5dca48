"""The run's station rows, with those that have arrived."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gridet.config import Config
from gridet.errors import InputError
from gridet.grid import sample_elevation
from gridet.mapping import Run
from gridet.mapping.inputs.stations import near_region
from gridet.mapping.places import nearest_cells
from gridet.tables.coordinates import complete_places
from gridet.tables.reading import Readings, read_stations
from gridet.tables.spellings import loose_id
from gridet.update.changes import month_of
from gridet.update.sources import GivenInput, located
from gridet.variables import LAND, PLACE, WEATHER
from gridet.wording import listing

KEYS = ["station", "date"]
# What a row passes on to its station's later rows, where they state none.
LASTING = (*PLACE, "wind_height", *LAND)
# A table with this share of the run's rows is the whole one again, so the rows that it lacks were deleted.
WHOLE_SHARE = 0.9
STEPS = {"day": "days", "month": "months"}


def stored_rows(run: Run, config: Config) -> Readings | None:
    """The rows that the run was made from. Format 1 kept its checked months, and what the checks changed."""
    if run.readings is not None or not config.stations:
        return run.readings
    paths = located(run, config.stations)
    if paths and (source := GivenInput.of("stations", paths)).among(run.record["inputs"]):
        return read_rows(source, None, run, config)
    if run.record["used"]["station_step"] == "day":
        return None
    table = run.stations.set_index(KEYS)
    table = table[[name for name in table if name in (*PLACE, "wind_height", *WEATHER)]].astype(float)
    for (station, name), rows in run.changes.iloc[::-1].groupby(["station", "variable"]):
        if name in table:
            dated = rows.dropna(subset="date").drop_duplicates("date", keep="last").set_index(KEYS)["old"]
            table.loc[dated.index.intersection(table.index), name] = dated
            if rows["date"].isna().any():
                table.loc[station, name] = np.nan
    return Readings(_ordered(table.dropna(axis=1, how="all").reset_index()), "month", pd.DataFrame(), [], [])


def read_rows(source: GivenInput, stored: Readings | None, run: Run, config: Config) -> Readings:
    """The table of `source`, with the ids, units and places that its stations have in `stored`."""
    step = run.record["used"]["station_step"]
    settings = config.table.of_months() if step == "month" else config.table
    given = read_stations(source.content, settings, need_place=False)
    where = listing([path.name for path in given.files], 1) or "The table"
    if given.step != step:
        raise InputError(
            f"{where} holds {STEPS[given.step]}, and {run} was made from {STEPS[step]}. Give {STEPS[step]}."
        )
    if stored is not None and (units := _learned_units(stored, given)):
        settings = settings.model_copy(update={"unit": units | settings.unit})
        given = read_stations(source.content, settings, need_place=False)
    table = given.table.assign(**{name: np.nan for name in PLACE if name not in given.table})
    known = table.iloc[:0] if stored is None else stored.table
    ids = {loose_id(name): name for name in known["station"].unique()}
    exact = set(ids.values())
    table["station"] = table["station"].map(
        lambda name: name if name in exact else ids.get(loose_id(name), name)
    )
    table = _ordered(table.drop_duplicates(KEYS))
    new = ~table["station"].isin(exact)
    if (unplaced := new & (table["lon"].isna() | table["lat"].isna())).any():
        raise InputError(
            f"{where}: station {listing(list(table['station'][unplaced].unique()))} is new, and has "
            "no place. Give its lon, lat and elevation as columns."
        )
    if (low := new & table["elevation"].isna()).any():
        table.loc[low, "elevation"] = _heights(table[low], run, config)
    return replace(given, table=table)


def merged(
    stored: Readings, given: Readings, since: pd.Timestamp, run: Run, config: Config
) -> tuple[Readings, pd.DataFrame]:
    """`stored` with what `given` says of the months from `since`, and every value in which the two differ."""
    old, new = (each.table.astype({"station": str}).set_index(KEYS) for each in (stored, given))
    rows = old.index.union(new.index)
    dates = rows.get_level_values("date")
    spoken = rows.isin(new.index)
    if old.index.isin(new.index).mean() >= WHOLE_SHARE:
        spoken |= (dates >= given.table["date"].min()) & (dates <= given.table["date"].max())
    kept = np.where(spoken & (dates >= since), rows.isin(new.index), rows.isin(old.index))
    was_there = rows.isin(old.index)
    table, new, changes = old.reindex(rows), new.reindex(rows), []
    for name in new:
        before = table[name] if name in table else pd.Series(np.nan, rows).astype(new[name].dtype)
        stated = spoken & new[name].notna() if name in LASTING else spoken
        table[name] = before.mask(stated & (dates >= since), new[name])
        if before.dtype.kind == "f":
            differs = stated & ~np.isclose(before, new[name], rtol=1e-5, atol=1e-4, equal_nan=True)
            differs &= was_there | (name not in LASTING)
            changes.append(
                pd.DataFrame({"variable": name, "old": before[differs], "new": new[name][differs]})
            )
    table = _ordered(table[kept].reset_index())
    complete_places(table, [name for name in LAND if name in table], True, "The station table")
    readings = replace(given, table=table, columns=stored.columns, accepted=stored.accepted)
    readings = near_region(readings, run.grid, config)
    found = pd.concat(changes).reset_index().assign(input="stations")
    return readings, found[
        found["station"].isin([*readings.table["station"].unique(), *stored.table["station"].unique()])
    ]


def whole_months(readings: Readings, after: pd.Timestamp) -> tuple[Readings, list[str]]:
    """Without the last months `after` the run's, while most stations have yet to finish them; and a note."""
    table = readings.table
    recent = table[table["date"] >= after]
    recent = recent[recent[[name for name in WEATHER if name in table]].notna().any(axis=1)]
    reporting = recent.groupby(month_of(recent["date"]))["station"].nunique()
    reached = recent.groupby("station", observed=True)["date"].max()
    last = after
    for month in reporting.index[reporting.index > after][::-1]:
        end = month + pd.offsets.MonthEnd() if readings.step == "day" else month
        before = reporting.get(month - pd.offsets.MonthBegin(), reporting[month])
        if 2 * (reached >= end).sum() >= before:
            last = month
            break
    waiting = last + pd.offsets.MonthBegin()
    note = (
        f"{waiting:%Y-%m} waits until half of the stations have reported all of it. "
        "Its rows so far are kept, and need not be given again."
    )
    cut = replace(readings, table=_ordered(table[table["date"] < waiting]))
    return cut, [note] * bool((reporting.index >= waiting).any())


def turnover(table: pd.DataFrame, last: pd.Timestamp, end: pd.Timestamp) -> list[str]:
    """Notes on the stations that have opened after the month `last`, or fallen silent by the month `end`."""
    dates = table.groupby("station", observed=True)["date"].agg(["min", "max"])
    groups = {
        "New stations": dates["min"] >= last + pd.offsets.MonthBegin(),
        f"Stations that did not report in {end:%Y-%m}": (dates["max"] >= last) & (dates["max"] < end),
    }
    return [
        f"{title}: {listing(list(dates.index[chosen]), 8)}."
        for title, chosen in groups.items()
        if chosen.any()
    ]


def _ordered(table: pd.DataFrame) -> pd.DataFrame:
    """As `Readings` has it."""
    names = pd.Index(sorted(table["station"].unique()), dtype="str")
    table = table.assign(station=pd.Categorical(table["station"], names), date=table["date"].astype("M8[s]"))
    return table.sort_values(KEYS, ignore_index=True)


def _learned_units(stored: Readings, given: Readings) -> dict[str, str]:
    """The units that the whole record's values showed, where a few rows do not show them."""
    if stored.columns.empty:
        return {}
    both = stored.columns[stored.columns["how"] == "its values"].merge(
        given.columns, on=["column", "meaning"]
    )
    differing = both[both["unit_x"] != both["unit_y"]]
    return dict(zip(differing["meaning"], differing["unit_x"], strict=True))


def _heights(rows: pd.DataFrame, run: Run, config: Config) -> np.ndarray:
    """From the DEM or, where that is gone or does not reach, from the nearest cell."""
    lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()
    nearest = run.dataset["elevation"].values[nearest_cells(run.grid, lon, lat)[1:]]
    sampled = np.asarray(sample_elevation(config.dem, lon, lat, config.dem_raster)) if config.dem else nearest
    return np.where(np.isnan(sampled), nearest, sampled)
