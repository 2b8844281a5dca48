"""A run's record with the new months, as the inputs and the weather that `simulate` would have had."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from gridet.analysis.omissions import spans
from gridet.config import Config
from gridet.mapping import Run
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.inputs.stations import reporting_period
from gridet.mapping.inputs.weather import WeatherInputs, prepared_rows
from gridet.mapping.inputs.weather_grid import point_table
from gridet.mapping.land import Land
from gridet.mapping.period import Period
from gridet.mapping.places import Places
from gridet.mapping.regions import CAVEATS
from gridet.mapping.surface import surface_at_stations
from gridet.mapping.vegetation import KINDS, ndvi_at_stations
from gridet.mapping.weather.blend import Blend
from gridet.mapping.weather.gradients import Gradients
from gridet.mapping.weather.network import Network
from gridet.physics.years import calendar_means, within
from gridet.stations import Panel, StationWeather
from gridet.update.arrivals import Arrivals
from gridet.update.changes import month_of
from gridet.update.rows import turnover, whole_months
from gridet.update.series import usual_ndvi, whole_record


def checked_weather(arrivals: Arrivals) -> WeatherInputs:
    """The weather up to the last month that can be mapped. Its notes are those that the run lacks."""
    run, config, last = arrivals.run, arrivals.config, arrivals.last
    readings, stored = arrivals.readings, run.baseline.weather
    notes: list[str] = []
    if arrivals.grid is None:
        assert readings is not None
        readings, notes = whole_months(readings, last)
    prepared = _points(stored, arrivals, run) if readings is None else prepared_rows(readings, config)
    if arrivals.grid is None:
        end = reporting_period(prepared.monthly, config.model_copy(update={"years": None, "baseline": None}))[
            0
        ].record[-1]
    else:
        end, table = arrivals.grid.times[-1], prepared.monthly
        seen = run.readings.table.query("date <= @last")["station"].unique() if run.readings else []
        unused = [*arrivals.off_grid, *set(seen) - set(stored.names)]
        prepared = replace(
            prepared, monthly=table[~table["station"].isin(unused)], estimated=run.record["estimated"]
        )
    if config.rain and not config.rain_raster.repeat:
        rain = arrivals.series.get("rain")
        if end > (rained := max([last, *(rain.months if rain else ())])):
            notes.append(f"The months after {rained:%Y-%m} wait for their gridded rain. Give it with --rain.")
            end = rained
    record = pd.date_range(stored.times[0], max(end, last), freq="MS", unit=stored.times.unit)
    if readings is not None and end > last:
        notes += turnover(readings.table, last, end) + _skipped(record[record > last], readings.table)
    notes += [note for note in prepared.notes if note not in run.record["notes"]]
    years = config.years and (config.years[0], record[-1].year)
    return WeatherInputs(
        readings,
        prepared,
        Period(record, years, config.baseline),
        notes,
        arrivals.grid,
        grid_days=arrivals.grid_days,
    )


def whole_inputs(arrivals: Arrivals, weather: WeatherInputs, first: pd.Timestamp) -> Inputs:
    """The inputs of the whole record, whose period maps the months from `first`."""
    run, period = arrivals.run, replace(weather.period, since=first)
    config = arrivals.config.model_copy(update={"years": period.years})
    usual = usual_ndvi(run)
    layers = {
        str(name).removeprefix("land_"): layer.compute()
        for name, layer in run.cell_baseline.items()
        if str(name).startswith("land_")
    }
    layers["elevation"] = run.dataset["elevation"].compute()
    layers["ndvi"] = whole_record(
        run.dataset["ndvi"], usual, arrivals.series.get("ndvi"), period.record, first
    )
    if config.rain:
        rain = run.dataset["precip"]
        layers["precip"] = whole_record(
            rain, usual * np.nan, arrivals.series.get("rain"), period.record, first
        )
    # The stored grid already has the pattern of the rain normals.
    weather = weather.over(
        period, {name: layers[name] for name in ("precip",) if name in layers}, run.grid, config
    )
    monthly = weather.prepared.monthly
    if CAVEATS["stations"] in run.record["caveats"]:
        monthly = monthly.assign(reanalysis=1.0)
    monthly = _with_cover(surface_at_stations(_with_ndvi(monthly, arrivals, config), config), run)
    notes = [*arrivals.notes, *weather.notes, *_late_ndvi(arrivals, period.months)]
    return Inputs(config, run.boundary, run.grid, weather, monthly, layers, run.record["caveats"], notes)


def continued_weather(run: Run, inputs: Inputs, stations: pd.DataFrame) -> Network:
    """The new record's weather, with the run's own earlier months, places and gradients."""
    stored, land = (
        run.baseline.weather,
        {name: layer for name, layer in inputs.layers.items() if name != "ndvi"},
    )
    weather = inputs.weather_source(stations, Land.of(land))
    found = stored.names.get_indexer(weather.names)
    known, earlier = found >= 0, slice(inputs.period.mapped.start)

    def kept(old: np.ndarray, new: np.ndarray, months: bool = False) -> np.ndarray:
        values, steps = np.array(new), earlier if months else ...
        values[steps, known] = old[steps][..., found[known]]
        return values

    layers = dict(weather.stations.land)
    for name in layers.keys() & stored.stations.land.keys():
        old, new = stored.stations.land[name], layers[name]
        if old.dims == new.dims:
            layers[name] = xr.Variable(new.dims, kept(old.values, new.values, "time" in new.dims))
    lon, lat = (
        kept(getattr(stored.stations, axis), getattr(weather.stations, axis)) for axis in ("lon", "lat")
    )
    values = {name: kept(stored.values[name], new, True) for name, new in weather.values.items()}
    weather = replace(weather, stations=Places(lon, lat, layers), values=values)
    if isinstance(weather, Blend) and isinstance(stored, Blend):
        none = np.full_like(values["precip"], np.nan)
        gauges = {
            name: kept(old, weather.gauges.get(name, none), True) for name, old in stored.gauges.items()
        }
        return replace(weather, gauges={**weather.gauges, **gauges}).fitted(inputs.config.baseline)
    gauged, lapse, normals = stored.gradients
    normals = None if normals is None else kept(normals, np.full(len(known), np.nan))
    return replace(weather, gradients=Gradients(kept(gauged, np.zeros(len(known), bool)), lapse, normals))


def _points(stored: Network, arrivals: Arrivals, run: Run) -> StationWeather:
    """The points of the grid that the run's tables follow."""
    assert arrivals.grid is not None
    places = stored.stations
    table = point_table(arrivals.grid.times, places.lon, places.lat, places.elevation)
    return StationWeather(table, None, run.changes, run.record["estimated"], [])


def _skipped(months: pd.DatetimeIndex, table: pd.DataFrame) -> list[str]:
    """Whole networks do fall silent for a month, but a user may also have forgotten it."""
    silent = months[~months.isin(month_of(table["date"][table["date"] >= months.min()]))]
    if silent.empty:
        return []
    return [
        f"No station has a row in {spans(silent, 'month')}. If those rows exist, give them with "
        f"--from {silent[0]:%Y-%m}."
    ]


def _with_ndvi(monthly: pd.DataFrame, arrivals: Arrivals, config: Config) -> pd.DataFrame:
    """The table's own NDVI; else that which has arrived, the stored, or the station's usual."""
    stored, panel = arrivals.run.baseline.weather, Panel.of(monthly, "month")
    ndvi = pd.DataFrame(panel.spread("ndvi"), panel.times, panel.names)
    if series := arrivals.series.get("ndvi"):
        lon, lat, _ = panel.places(config.baseline).values()
        sampled = series.at(lon, lat, config).set_axis(panel.names, axis=1)
        ndvi = ndvi.fillna(sampled[sampled.index >= arrivals.since])
    values, learned = stored.values["ndvi"], within(stored.times, config.baseline)
    usual = calendar_means(values[learned], stored.times.month[learned])[panel.times.month - 1]
    ndvi = ndvi.fillna(pd.DataFrame(values, stored.times, stored.names))
    ndvi = ndvi.fillna(pd.DataFrame(usual, panel.times, stored.names))
    monthly = monthly.assign(ndvi=panel.gather(ndvi.to_numpy(np.float32)))
    newcomers = panel.names.difference(stored.names[np.isfinite(usual).any(axis=0)])
    if len(newcomers) and config.ndvi and arrivals.run.record["used"]["ndvi"] != KINDS["time"]:
        return ndvi_at_stations(monthly, config)
    return monthly


def _with_cover(monthly: pd.DataFrame, run: Run) -> pd.DataFrame:
    """A station keeps its class, even if the map that gave it is gone."""
    if "cover" not in run.stations:
        return monthly
    used = monthly["station"].astype(str).map(run.stations.groupby("station")["cover"].first())
    return monthly.assign(cover=used.fillna(monthly["cover"].astype(object)) if "cover" in monthly else used)


def _late_ndvi(arrivals: Arrivals, months: pd.DatetimeIndex) -> list[str]:
    series = arrivals.series.get("ndvi")
    if series is None and arrivals.run.record["used"]["ndvi"] != KINDS["time"]:
        return []
    late = months[months > arrivals.last].difference(series.months if series else months[:0])
    if late.empty:
        return []
    return [
        f"There is no NDVI yet for {spans(late, 'month')}, so the usual greenness stands in. When it comes, "
        f"give it with --ndvi and --from {late[0]:%Y-%m}."
    ]
