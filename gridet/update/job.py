"""An update, from the run's folder to the same folder."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from gridet.analysis.days import DAILY_FILES
from gridet.errors import InputError
from gridet.grid.rasters.own_files import open_own_file
from gridet.mapping import Run, RunLike
from gridet.mapping.inputs.reading import Inputs
from gridet.mapping.model.baseline import Baseline
from gridet.mapping.run.means import Means
from gridet.mapping.run.readings_file import READINGS, write_readings
from gridet.mapping.run.writing import write_beside_maps
from gridet.output.geotiff import can_extend
from gridet.output.netcdf import Compressed, extend_netcdf, write_netcdf
from gridet.parallel import execution
from gridet.physics.tower_forest import as_tower_forest
from gridet.publishing import is_untouched, publish, published_files
from gridet.report import write_report
from gridet.stations import add_actual_et
from gridet.update.arrivals import Arrivals
from gridet.update.changes import describe, month_of
from gridet.update.inputs import checked_weather, continued_weather, whole_inputs
from gridet.update.record import updated_record
from gridet.update.sources import GivenInput, choose_sources
from gridet.update.stepping import map_days, map_months


@dataclass(frozen=True)
class Update:
    """What an update did to `run`: the months that it `added`, and the earlier ones that it `revised`.

    `taken` and `left` list the changed inputs of earlier months that it did and did not take in, with the
    columns `input`, `date`, `station`, `variable`, `old` and `new`. `read` names the files that it read.
    """

    run: Run
    added: pd.DatetimeIndex
    revised: pd.DatetimeIndex
    taken: pd.DataFrame
    left: pd.DataFrame
    read: list[str]
    notes: list[str]


def update_run(
    run: RunLike,
    *,
    stations: Any = None,
    weather: Any = None,
    ndvi: Any = None,
    rain: Any = None,
    from_month: str | pd.Timestamp | pd.Period | None = None,
    accept: Sequence[str] = (),
    out: Path | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Update:
    """Add the months that have arrived to a run, as `gridet update` does. Earlier months stay as they are.

    Args:
        run: A run's folder, or the Dataset that `simulate` returned for it.
        stations, weather, ndvi, rain: Paths, or pandas or xarray objects, with the whole record or only what
            is new. By default, the run's own files are read again.
        from_month: As "2024-03". Changed inputs from this month on are taken in, and their maps revised.
        accept: Odd records that are real, as "wind" or "1428:wind". The run remembers them.
        out: A folder for the updated run, which leaves `run` untouched.
        workers: Threads to use. By default, all cores.
        scheduler: The address of a dask cluster that shares the run's folder, to map the months there.
    """
    folder = Run.of(run).folder
    given = {"stations": stations, "gridded_weather": weather, "ndvi": ndvi, "rain": rain}
    with execution(workers):
        sources = choose_sources(Run.open(folder), given)
        paths = [path for source in sources.values() for path in source.paths]
        if out is not None and Path(out).resolve() != folder.resolve():
            folder = _copied(folder, Path(out), paths)
        with publish(folder, "simulate", inputs=paths, amend=True) as stage:
            earlier = Run.open(folder)
            with earlier.dataset:
                arrivals = Arrivals.read(earlier, sources, _since(earlier, from_month))
                update = _update(arrivals.accepting(accept), sources, stage, scheduler)
    return replace(update, run=Run.open(folder))


def _update(
    arrivals: Arrivals, sources: Mapping[str, GivenInput], stage: Path, scheduler: str | None
) -> Update:
    run, since = arrivals.run, arrivals.since
    mapped = run.dataset.indexes["time"]
    weather, changes = checked_weather(arrivals), arrivals.changes
    taken, left = changes[changes["date"] >= since], changes[changes["date"] < since]
    record = weather.period.record
    added, revised = record[record > mapped[-1]], mapped[mapped >= month_of(taken["date"]).min()]
    read = [Path(entry["path"]).name for source in sources.values() for entry in source.entries]
    update = Update(run, added, revised, taken, left, read, [*arrivals.notes, *weather.notes])
    if added.empty and revised.empty:
        if arrivals.readings and run.readings and not arrivals.readings.table.equals(run.readings.table):
            write_readings(arrivals.readings, stage / READINGS)
        return update

    inputs = whole_inputs(arrivals, weather, revised.union(added)[0])
    update = replace(update, notes=list(dict.fromkeys(inputs.notes)))
    with tempfile.TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch:
        _write(update, arrivals, inputs, sources, stage, Path(scratch), scheduler)
    write_report(Run.open(stage), stage, replaced=run.folder)
    return update


def _write(
    update: Update,
    arrivals: Arrivals,
    inputs: Inputs,
    sources: Mapping[str, GivenInput],
    stage: Path,
    scratch: Path,
    scheduler: str | None,
) -> None:
    run, config, first = update.run, inputs.config, inputs.period.months[0]
    stations = add_actual_et(inputs.monthly, config.model, config.baseline, as_tower_forest(run.forest))
    baseline = replace(run.baseline, period=inputs.period, weather=continued_weather(run, inputs, stations))
    with execution(scheduler=scheduler):
        maps, cells = map_months(run, inputs, baseline, scratch)
    name = config.maps_file("et")
    extend_netcdf(run.folder / name, _layers_of(run, maps), stage / name)

    with open_own_file(stage / name) as whole, open_own_file(run.folder / name) as before:
        if config.daily:
            _write_days(run, inputs, baseline, whole, stage, scratch)
        means = Means.of(whole) if run.means is None else Means.updated(run.means, before, whole, first)
        means = means.after(_sound_geotiffs(run), whole, first)
        changes = _joined(run.changes, inputs.weather.prepared.changes, inputs)
        updated = Run.in_memory(
            updated_record(run, inputs, changes, sources, _entry(update, means)),
            boundary=run.boundary,
            stations=_joined(run.stations, stations, inputs),
            changes=changes,
            readings=arrivals.readings,
            baseline=baseline,
            cell_baseline=cells,
            forest=run.forest,
            training_rows=run.training_rows,
        )
        # The layers that the update left as they were still have their `encoding`, and are copied.
        write_beside_maps(updated, means, stage, Compressed.in_file(run.folder / "baseline.nc", cells))


def _write_days(
    run: Run, inputs: Inputs, baseline: Baseline, maps: xr.Dataset, stage: Path, scratch: Path
) -> None:
    days = map_days(inputs, baseline.weather, maps.sel(time=inputs.period.months), scratch)
    for variable, stem in DAILY_FILES.items():
        name = inputs.config.maps_file(stem)
        if run.daily is not None and variable in run.daily:
            extend_netcdf(run.folder / name, days[[variable]], stage / name)
        else:  # format 1 had no daily actual ET
            write_netcdf(map_days(inputs, baseline.weather, maps, scratch)[[variable]], stage / name)


def _sound_geotiffs(run: Run) -> dict[str, Path]:
    """The stacks that can be added to: of this format, and not changed by the user."""
    return {
        stack: run.folder / "geotiff" / f"{stack}.tif"
        for stack in ("et_monthly", "et_annual")
        if run.means is not None
        and all(is_untouched(run.folder, "simulate", f"geotiff/{stack}.{kind}") for kind in ("tif", "qml"))
        and can_extend(run.folder / "geotiff" / f"{stack}.tif")
    }


def _since(run: Run, month: str | pd.Timestamp | pd.Period | None) -> pd.Timestamp:
    """The first month whose inputs are taken in."""
    mapped = run.dataset.indexes["time"]
    due = mapped[-1] + pd.offsets.MonthBegin()
    if month is None:
        return due
    parts = re.fullmatch(r"([12]\d{3})[-/.]?(0?[1-9]|1[0-2])([-/.]\d\d?( 00:00:00)?)?", str(month).strip())
    if parts is None:
        raise InputError(f"--from {month} is not a month. Write it as {mapped[-1]:%Y-%m}.")
    since = pd.Timestamp(int(parts[1]), int(parts[2]), 1)
    if since > due:
        raise InputError(f"--from {month} is after the run, which ends in {mapped[-1]:%Y-%m}. Leave it out.")
    return max(since, mapped[0])


def _layers_of(run: Run, maps: xr.Dataset) -> xr.Dataset:
    """The layers that the run has. Only the share of reanalysis may come and go with the months."""
    if "reanalysis" in run.dataset and "reanalysis" not in maps:
        maps = maps.assign(reanalysis=0 * maps["filled"])
    return maps[[name for name in maps if name in run.dataset or name == "reanalysis"]]


def _joined(earlier: pd.DataFrame, later: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    """A table's published rows, then those of the months now mapped. Undated rows are the latest."""
    first, end = inputs.period.months[0], inputs.period.months[-1] + pd.offsets.MonthBegin()
    later = later[~((later["date"] < first) | (later["date"] >= end))]
    later = later.astype({name: str for name, column in later.items() if column.dtype == "category"})
    table = pd.concat([earlier[earlier["date"] < first], later])
    return table.sort_values(["station", "date"], kind="stable", na_position="first", ignore_index=True)


def _entry(update: Update, means: Means) -> dict[str, Any]:
    def span(months: pd.DatetimeIndex) -> dict[str, Any] | None:
        return {"from": f"{months[0]:%Y-%m}", "to": f"{months[-1]:%Y-%m}"} if len(months) else None

    run, revised = update.run, span(update.revised)
    step = run.record["used"]["station_step"]
    if revised:
        revised["changes"] = describe(update.taken, step)
        if run.means is not None:
            for key, each in (("et_before", run.means), ("et_after", means.means)):
                et = each["region_et"].to_series()[update.revised].dropna()
                revised[key] = {f"{month:%Y-%m}": round(value, 2) for month, value in et.items()}
    return {
        "added": span(update.added),
        "revised": revised,
        "not_taken_in": describe(update.left, step),
        "notes": update.notes,
    }


def _copied(folder: Path, out: Path, inputs: list[Path]) -> Path:
    """The run's own files, without its analyses."""
    names = [name for name in published_files(folder, "simulate") if (folder / name).exists()]
    if not names:
        raise InputError(
            f"{folder} has lost the list of its files, in .gridet. Copy it, and update the copy."
        )
    with publish(out, "simulate", names, inputs) as stage:
        for name in names:
            (stage / name).parent.mkdir(exist_ok=True)
            (shutil.copytree if (folder / name).is_dir() else shutil.copyfile)(folder / name, stage / name)
    return out
