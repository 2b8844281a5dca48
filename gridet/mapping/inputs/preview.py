"""What a run would use, as tables, without running it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridet.config import load_config
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.inputs.weather import FROM_GRID
from gridet.mapping.land import LAYERS
from gridet.mapping.regions import BUNDLED
from gridet.stations import StationWeather, prepare_weather
from gridet.tables import Readings, read_stations
from gridet.variables import VARIABLES

LAYERS_SAMPLED = 12

# What a cell takes on disk, compressed.
BYTES_A_MONTH, BASELINE_BYTES = 6.5, 400


def check_inputs(config: Path | str | None = None, **settings: Any) -> dict[str, pd.DataFrame]:
    """Tables of `columns`, `coverage`, `changes`, `flagged` values, `rasters`, the `job` and `notes`.

    It takes what `gridet.simulate` takes, and refuses what it would refuse. Given stations without the
    other inputs, it reports on them alone.
    """
    chosen = load_config(config, **settings)
    lacking = [key for key in BUNDLED if not getattr(chosen, key)]
    if chosen.stations and lacking and not (chosen.region or chosen.gridded_weather):
        readings = read_stations(chosen.source("stations"), chosen.table, need_place=False)
        weather = prepare_weather(readings, chosen.weather, baseline=chosen.baseline, years=chosen.years)
        tables = _station_tables(readings, weather)
        notes = [
            *readings.notes,
            *weather.notes,
            f"Only the stations were checked. A map also needs: {', '.join(lacking)}.",
        ]
    else:
        inputs = Inputs.read(chosen)
        weather, notes = inputs.weather.prepared, inputs.caveats + inputs.notes
        tables = _station_tables(inputs.weather.stations, weather) if inputs.weather.stations else {}
        tables |= {"weather": _gridded(inputs)} if inputs.weather.grid else {}
        tables |= {"rasters": _rasters(inputs), "job": _job(inputs)}
    return tables | {"notes": pd.DataFrame({"note": [*notes, *weather.estimated.values()]})}


def _station_tables(readings: Readings, weather: StationWeather) -> dict[str, pd.DataFrame]:
    table, changes = readings.table, weather.changes
    ranges = table.select_dtypes("number").agg(["min", "mean", "max"]).T.astype(float).round(2)
    unused = pd.DataFrame({"column": readings.unused, "meaning": "not used"})
    columns = pd.concat([readings.columns.join(ranges, on="meaning"), unused], ignore_index=True)
    counts = changes.groupby(["variable", "action"], observed=True).size().reset_index(name="count")
    flagged = changes[changes["old"].notna()].drop(columns="new")
    return {"columns": columns, "coverage": _coverage(readings), "changes": counts, "flagged": flagged}


def _coverage(readings: Readings) -> pd.DataFrame:
    """The share of each station's year that has rain and temperature, so far as the table has them at all."""
    table = readings.table
    complete = pd.Series(True, table.index)
    for group in (["precip"], ["tmean", "tmax", "tmin"]):
        if present := [name for name in group if name in table]:
            complete &= table[present].notna().any(axis=1)
    counts = (
        complete.groupby([table["station"], table["date"].dt.year], observed=True).sum().unstack(fill_value=0)
    )
    counts = counts.reindex(columns=range(counts.columns.min(), counts.columns.max() + 1), fill_value=0)
    shares = (counts / (12 if readings.step == "month" else 365)).clip(upper=1).round(3)
    return shares.rename(columns=str).rename_axis(columns=None).reset_index()


def _gridded(inputs: Inputs) -> pd.DataFrame:
    """The range of each variable of the gridded weather, at the run's stations or points."""
    names = [name for name in FROM_GRID if inputs.monthly[name].notna().any()]
    ranges = inputs.monthly[names].agg(["min", "mean", "max"]).T.astype(float).round(2)
    return ranges.assign(unit=[VARIABLES[name].unit for name in names]).rename_axis("variable").reset_index()


def _rasters(inputs: Inputs) -> pd.DataFrame:
    def describe(name: str, kind: str, layer: xr.DataArray) -> dict[str, Any]:
        if "time" in layer.dims:
            layer = layer.sel(time=inputs.period.months[:LAYERS_SAMPLED])
        values = layer.values[..., inputs.grid.inside].astype(float)
        extremes = {"min": np.nanmin(values), "mean": np.nanmean(values), "max": np.nanmax(values)}
        if "cover" in layer.dims:  # shares of classes have no telling range
            extremes = {}
        covered = f"{layer.attrs['coverage']:.1%}"
        return {"raster": name, "kind": kind, "covered": covered} | {
            key: round(value, 2) for key, value in extremes.items()
        }

    named = ((LAYERS[name], layer) for name, layer in inputs.layers.items())
    return pd.DataFrame(describe(entry.setting, entry.describe(layer), layer) for entry, layer in named)


def _job(inputs: Inputs) -> pd.DataFrame:
    cells, months = int(inputs.grid.inside.sum()), inputs.period.months
    megabytes = cells * (len(months) * BYTES_A_MONTH + BASELINE_BYTES) / 1e6
    facts = {
        "stations": inputs.monthly["station"].nunique() if inputs.weather.stations else 0,
        "months": f"{len(months)} ({months[0]:%Y-%m} to {months[-1]:%Y-%m})",
        "baseline": "{first_month} to {last_month}".format(**inputs.period.facts()),
        "cells": f"{cells:,} of {inputs.config.resolution / 1000:g} km",
        "projection": inputs.grid.crs.name,
        "results": f"about {megabytes:,.0f} MB, and as much again while it runs",
    }
    return pd.DataFrame({"item": list(facts), "value": list(map(str, facts.values()))})
