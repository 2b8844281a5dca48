"""Writing a run's folder."""

import json
from pathlib import Path

import shapely

from gridet.analysis.days import DAILY_FILES
from gridet.grid.rasters.own_files import open_own_file
from gridet.mapping.run.baseline_file import baseline_dataset, weather_dataset
from gridet.mapping.run.means import Means
from gridet.mapping.run.opening import Run
from gridet.mapping.run.provenance import write_record
from gridet.mapping.run.readings_file import READINGS, write_readings
from gridet.mapping.weather.blend import Blend
from gridet.output.netcdf import Compressed, write_netcdf
from gridet.output.tables import write_csv
from gridet.parallel import execution

DECIMALS = 4
# Checked for clashes before the work starts, with the maps' own file.
RUN_FILES = (
    *("run.json", "stations.csv", "changes.csv", "baseline.nc", "forest.npz", "boundary.geojson"),
    *("report.html", "project.qgs", "means.nc", READINGS),
)


def write_run(run: Run, folder: Path) -> None:
    """Write all of a computed run but its report."""
    config = run.settings
    for name, days in (run.daily or {}).items():
        title = f"Daily {days.attrs['long_name']}: {config.title}"
        path = folder / config.maps_file(DAILY_FILES[str(name)])
        with execution(scheduler=config.scheduler):
            write_netcdf(days.to_dataset().assign_attrs(title=title), path)
    path, tiles = folder / config.maps_file("et"), run.tiles
    with execution(scheduler=config.scheduler if config.format == "zarr" else None):
        write_netcdf(run.dataset, path, ready=tiles.compressed(run.dataset) if tiles else None)
    with open_own_file(path) as maps:
        means = Means.of(maps, tiles.summaries() if tiles else None)
        write_beside_maps(run, means, folder, tiles.compressed(run.cell_baseline) if tiles else None)


def write_beside_maps(run: Run, means: Means, folder: Path, cells: Compressed | None) -> None:
    """All that `write_run` writes but the monthly and daily maps. `cells` is what is ready of baseline.nc."""
    write_netcdf(baseline_dataset(run.baseline, run.cell_baseline), folder / "baseline.nc", ready=cells)
    if isinstance(run.baseline.weather, Blend):
        write_netcdf(weather_dataset(run.baseline.weather), folder / "weather.nc")
    if run.readings is not None:
        write_readings(run.readings, folder / READINGS)
    write_netcdf(means.means, folder / "means.nc")
    means.write_geotiffs(folder / "geotiff")
    write_csv(run.stations, folder / "stations.csv", step="month", decimals=DECIMALS)
    write_csv(run.changes, folder / "changes.csv", step=run.record["used"]["station_step"], decimals=DECIMALS)
    _write_outlines(run, folder)
    run.forest.save(folder / "forest.npz")
    run.training_rows.save(folder / "training.npz")
    write_record(run.record | {"summary": means.summary()}, folder / "run.json")


def _write_outlines(run: Run, folder: Path) -> None:
    outline = shapely.orient_polygons(run.boundary.geometry.iloc[0])
    _write_features(folder / "boundary.geojson", [(outline, {"name": run.record["title"]})])
    stations = run.stations.groupby("station", observed=True)[["lon", "lat", "elevation"]].last()
    points = [
        (shapely.Point(lon, lat), {"station": name, "elevation": height})
        for name, lon, lat, height in stations.itertuples()
    ]
    _write_features(folder / "stations.geojson", points)


def _write_features(path: Path, features: list[tuple[shapely.Geometry, dict]]) -> None:
    entries = [
        {"type": "Feature", "properties": details, "geometry": shape.__geo_interface__}
        for shape, details in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": entries}), encoding="utf-8")
