"""Decompose one column of a station table, station by station."""

from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
import pandas as pd

from gridet.analysis.completeness import filled_notes
from gridet.analysis.measured_tables import without_filled
from gridet.analysis.periods import MOST_FILLED, too_filled
from gridet.decompose.arrays import choose, component_count, component_names
from gridet.decompose.gaps import positions, split_with_gaps, steps_a_year, too_sparse
from gridet.decompose.yearly import read_years
from gridet.errors import InputError
from gridet.parallel import thread_map
from gridet.physics import ModelSettings
from gridet.settings import suggestion
from gridet.stations import add_actual_et, prepare_weather
from gridet.stations.origins import FILLED
from gridet.tables import read_stations
from gridet.tables.frames import as_table
from gridet.tables.reading import Readings, Source, TableSettings
from gridet.tables.sheets.delimited import NoTableError


def decompose_table(
    source: Any,
    method: str,
    variable: str | None = None,
    *,
    station: str | None = None,
    table: TableSettings | None = None,
    gaps: str = "fill",
    most_filled: float = MOST_FILLED,
    workers: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Decompose one column of a table, station by station.

    Parameters
    ----------
    source
        Paths, a DataFrame, a Series, a GeoDataFrame, or an xarray object of (time) or (time, station).
    method
        One of `METHODS`, such as "emd".
    variable
        By default the table's only column, else `et` or `eto`. Those two are computed from the weather
        where the table lacks them.
    station, table
        One station in place of all, and what the files leave unsaid.
    gaps
        "fill" bridges gaps for the decomposition, and "refuse" stops at them.
    most_filled
        A month is a gap if more than this share (0 to 1) of its rain was filled.
    workers, **options
        Threads, and fields of `DecomposeSettings`.

    Returns
    -------
    `station`, `date`, the variable, then `mode_1`... and `residual` in its unit, for each date that has a
    value. `attrs` holds the time `step`, and `notes` for the user.
    """
    chosen, settings = choose(method, gaps=gaps, **options)
    frame, variable, step, notes = _read_series(
        as_table(source, variable or "value"), variable, table, most_filled
    )
    if station is not None:
        names = [str(name) for name in frame["station"].unique()]
        if str(station) not in names:
            raise InputError(f"The table has no station '{station}'. {suggestion(str(station), names[:200])}")
        frame = frame[frame["station"] == str(station)]
    frame = frame.loc[np.isfinite(frame[variable]), ["station", "date", variable]].reset_index(drop=True)
    values, dates = _as_typed(frame[variable].to_numpy()), frame["date"].to_numpy()
    series_rows = []
    for name, rows in frame.groupby("station", observed=True).indices.items():
        slots = positions(dates[rows])
        if too_sparse(slots):
            notes.append(f"Station {name} is left out: most of its dates have no {variable}.")
        elif slots[-1] >= len(rows) and gaps == "refuse":
            before = dates[rows[np.argmax(np.diff(slots) > 1)]].astype("datetime64[D]")
            raise InputError(
                f"Station {name} has a gap in {variable} after {before}. Fill it, or use --gaps fill."
            )
        else:
            series_rows.append((rows, slots))
    if not series_rows:
        raise InputError(
            f"No station has {variable} on at least half of its dates. A decomposition needs evenly spaced "
            "values: choose another --variable, or give monthly values."
        )
    if bridged := sum(slots[-1] + 1 - len(rows) for rows, slots in series_rows):
        notes.append(f"{bridged:,} missing values were bridged. Their dates have no rows.")
    count = component_count(chosen, settings, max(int(slots[-1]) + 1 for _, slots in series_rows))
    settings = settings.model_copy(update={"components": count})
    names = component_names(count)
    if variable in names:
        frame = frame.rename(columns={variable: (variable := "series")})

    def split(own: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        rows, slots = own
        series = np.full(slots[-1] + 1, np.nan)
        series[slots] = values[rows]
        return split_with_gaps(series, chosen, settings, steps_a_year(dates[rows]), None)[:, slots]

    parts = np.concatenate(list(thread_map(split, series_rows, workers)), axis=1)
    frame[variable] = values
    result = frame.iloc[np.concatenate([rows for rows, _ in series_rows])].reset_index(drop=True)
    result[names] = parts.T
    result.attrs = {"step": step, "notes": notes}
    return result


def _read_series(
    source: Source, variable: str | None, settings: TableSettings | None, most_filled: float
) -> tuple[pd.DataFrame, str, str, list[str]]:
    wanted = [variable] if variable else ["et", "eto"]
    settings = (settings or TableSettings()).holding(variable)
    try:
        readings = read_stations(source, settings, keep=[*wanted, "*"], need_place=False)
    except InputError as error:
        # If a date column was found, the first error names the real fault, so a second one is dropped.
        years = None
        with nullcontext() if isinstance(error, NoTableError) else suppress(InputError):
            years = read_years(source, variable, settings)
        if years is None:
            raise
        return years, years.columns[2], "year", years.attrs["notes"]
    readings = without_filled(readings, most_filled)
    columns = readings.series
    if variable is None and len(columns) == 1:
        wanted = columns
    for name in wanted:
        if name in columns:
            return readings.table, name, readings.step, list(readings.notes)
    known = [*columns, *readings.unused]
    if readings.has_temperature and wanted[-1] in ("et", "eto"):
        return _evaporation(read_stations(source, settings, keep=()), wanted[-1], most_filled)
    if variable is None:
        raise InputError(f"Name the column to decompose with --variable. The table has: {', '.join(known)}.")
    raise InputError(f"The table has no values of '{variable}'. {suggestion(variable, known)}")


def _evaporation(
    readings: Readings, variable: str, most_filled: float
) -> tuple[pd.DataFrame, str, str, list[str]]:
    """What `gridet stations` gives: reference ET at the table's own step, or monthly actual ET."""
    weather = prepare_weather(readings, daily=variable == "eto" and readings.step == "day")
    frame = weather.monthly if weather.daily is None else weather.daily
    notes = [*readings.notes, *weather.notes, *weather.estimated.values()]
    if variable == "et":
        frame = add_actual_et(frame, ModelSettings())
        filled = too_filled(frame.reindex(columns=[FILLED])[FILLED], most_filled)
        frame, notes = frame[~filled], [*notes, *filled_notes(int(filled.sum()), most_filled)]
    step = "month" if weather.daily is None else "day"
    computed = f"{variable} was computed from the checked and filled weather, as by `gridet stations`."
    return frame, variable, step, [*notes, computed]


def _as_typed(values: np.ndarray) -> np.ndarray:
    """Turn float32 back into the decimals that were typed, so the components add up to the file's."""
    if values.dtype != np.float32:
        return values.astype(float)
    distinct, index = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(float)[index]
