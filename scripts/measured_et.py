"""The measurements that the station model is fitted to and scored on, from the folder of real test data."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gridet.analysis.calibration.sites import Sites
from gridet.stations import prepare_weather, read_stations
from gridet.tables.towers import read_towers, tower_et

SPARSE_COLUMNS = [
    "station",
    "date",
    "lon",
    "lat",
    "elevation",
    "precip",
    "tmean",
    "ndvi",
    "cover",
    "irrigated",
]


def monthly_weather(table: pd.DataFrame) -> pd.DataFrame:
    return prepare_weather(read_stations(table)).monthly


def towers(folder: Path, columns: list[str] | None = None) -> Sites:
    """The monthly towers, those that only the daily files hold, and the irrigated one in north China."""
    land = pd.read_csv(folder / "sites.csv")[["station", "cover", "irrigated"]]
    months, days = (
        pd.read_csv(folder / name).merge(land) for name in ("weather.csv", "daily_weather.csv.gz")
    )
    china = pd.read_csv(folder.parent / "irrigated" / "gucheng.csv")
    tables = [months, days[~days["station"].isin(months["station"])], china.drop(columns="measured")]
    weather = pd.concat(
        [monthly_weather(table[columns or table.columns]) for table in tables], ignore_index=True
    )
    monthly, daily = (read_towers(folder / name) for name in ("measured.csv", "daily_measured.csv.gz"))
    own = read_towers(china[["station", "date", "measured"]].rename(columns={"measured": "et"}))
    measured = pd.concat([monthly, daily[~daily["station"].isin(monthly["station"])], own], ignore_index=True)
    sites = Sites.of(weather, measured.assign(et=tower_et(measured)))
    return replace(
        sites, dry=sites.dry & (sites.surface.share("crops") + sites.surface.share("wetland") == 0)
    )


def catchments(folder: Path) -> Sites:
    """`observed` is rain minus runoff, which is ET only in the long-term mean."""
    table = pd.read_csv(folder.parent / "catchments" / "mopex.csv.gz", dtype={"station": str})
    balance = table.assign(date=pd.to_datetime(table["date"]), et=table["precip"] - table["runoff"])
    sites = Sites.of(monthly_weather(table.drop(columns="runoff")), balance)
    return replace(sites, dry=np.zeros_like(sites.dry))


def beside(sites: Sites, path: Path, column: str) -> np.ndarray:
    """A column of a monthly table, as (month, tower)."""
    table = pd.read_csv(path, parse_dates=["date"]).pivot(index="date", columns="station", values=column)
    return table.reindex(index=sites.months, columns=sites.names).to_numpy(float)


def with_ndvi(sites: Sites, ndvi: np.ndarray) -> Sites:
    return replace(sites, inputs=sites.inputs | {"ndvi": ndvi})


def with_irrigated(sites: Sites, share: float) -> Sites:
    """With one share stated for all, or with NaN none."""
    return replace(
        sites, surface=sites.surface._replace(irrigated=np.full(len(sites.names), share, np.float32))
    )
