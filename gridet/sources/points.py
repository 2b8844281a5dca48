"""NASA POWER points where stations are too few, brought to the level of the stations around them."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from gridet.mapping.weather.gradients import STANDARD_LAPSE
from gridet.physics.sphere import on_sphere
from gridet.sources.area import Area, wrapped
from gridet.sources.power import LAT_STEP, LON_STEP, Cell, Point

FEWEST_SERIES = 5
MOST_POINTS = 400
LAPSE = {"tmean": STANDARD_LAPSE, "tmax": STANDARD_LAPSE, "tmin": STANDARD_LAPSE, "dewpoint": -2.0}  # °C a km
# The uncorrected reanalysis counts as much as a station `REACH_KM` away.
REACH_KM, NEAREST_KM = 500.0, 20.0
FEWEST_DAYS = 20
LARGEST_WIND_RATIO = 2.0


def choose_cells(area: Area, lon: np.ndarray, lat: np.ndarray, gap_km: float) -> list[Cell]:
    """POWER cells to add to the stations at `lon` and `lat`, so that no place is over `gap_km` from both."""
    box = area.box.padded(1)
    x, y = (
        axis.ravel()
        for axis in np.meshgrid(
            np.arange(np.ceil(box.west / LON_STEP), box.east / LON_STEP) * LON_STEP,
            np.arange(np.ceil(box.south / LAT_STEP), box.north / LAT_STEP) * LAT_STEP,
        )
    )
    outside, positions = area.km_from(x, y), on_sphere(x, y)
    # A small region holds too few cells, or none, and borrows the nearest.
    near = outside <= np.sort(outside)[FEWEST_SERIES - 1]
    x, y, positions = x[near], y[near], positions[near]
    apart = KDTree(on_sphere(lon, lat)).query(positions)[0] if len(lon) else np.full(len(x), np.inf)
    chosen: list[int] = []
    while len(chosen) < MOST_POINTS and (apart.max() > gap_km or len(lon) + len(chosen) < FEWEST_SERIES):
        chosen.append(int(apart.argmax()))
        apart = np.minimum(apart, np.linalg.norm(positions - positions[chosen[-1]], axis=1))
        apart[chosen] = -1
    return [(float(wrapped(x[cell])), float(y[cell])) for cell in chosen]


def departures(days: pd.DataFrame, elevation: float, point: Point) -> pd.DataFrame:
    """A station minus its cell, by calendar month: °C at the cell's height, and the log of wind."""
    model, month = point.days.reindex(days.index), days.index.month
    rise = (elevation - point.elevation) / 1000
    gaps = pd.DataFrame({name: days[name] - lapse * rise - model[name] for name, lapse in LAPSE.items()})
    means = gaps.groupby(month).mean().where(gaps.groupby(month).count() >= FEWEST_DAYS)
    winds = pd.DataFrame({"station": days["wind"], "model": model["wind"]}).dropna()
    sums = winds.groupby(winds.index.month).sum(min_count=FEWEST_DAYS)
    ratio = (sums["station"] / sums["model"]).clip(1 / LARGEST_WIND_RATIO, LARGEST_WIND_RATIO)
    return means.assign(wind=np.log(ratio)).reindex(range(1, 13))


def adjusted(
    cell: Cell,
    point: Point,
    sites: pd.DataFrame,
    station_departures: dict[str, pd.DataFrame],
    rain_factors: pd.DataFrame,
) -> pd.DataFrame:
    """The point's weather, corrected by the stations around it. `rain_factors` is (date, station)."""
    days = point.days.reindex(rain_factors.index)
    km = np.linalg.norm(on_sphere(sites["lon"], sites["lat"]) - on_sphere(*np.array(cell)), axis=1)
    weights = pd.Series(np.maximum(km, NEAREST_KM) ** -2, sites.index)

    def blend(table: pd.DataFrame) -> np.ndarray:
        own = weights[table.columns].to_numpy()
        return table.fillna(0).to_numpy(float) @ own / (table.notna().to_numpy(float) @ own + REACH_KM**-2)

    def shift(name: str) -> np.ndarray:
        table = pd.DataFrame({key: months[name] for key, months in station_departures.items()}, range(1, 13))
        return blend(table)[days.index.month - 1]

    days = days.assign(**{name: days[name] + shift(name) for name in LAPSE})
    return days.assign(
        tmax=np.maximum(days["tmax"], days["tmean"]),
        tmin=np.minimum(days["tmin"], days["tmean"]),
        dewpoint=np.minimum(days["dewpoint"], days["tmean"]),
        wind=days["wind"] * np.exp(shift("wind")),
        precip=days["precip"] * np.exp(blend(np.log(rain_factors))),
    )
