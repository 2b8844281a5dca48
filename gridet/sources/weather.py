"""One daily station table from GSOD, SSOD, GHCN-Daily and NASA POWER, with an account of each station."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.mapping.weather.network import FEWEST_STATIONS
from gridet.sources import ghcn, gsod, points, power, recent, ssod
from gridet.sources.area import Area
from gridet.sources.client import Client
from gridet.sources.copernicus import Heights
from gridet.sources.gauges import month_of, read_gauge
from gridet.sources.joining import join_records
from gridet.sources.radiation import even_radiation
from gridet.sources.rain import complete_rain, shared_totals, usual_ratio
from gridet.sources.service import SourceError, Years, overlap
from gridet.wording import listing

COLUMNS = ["precip", "tmean", "tmax", "tmin", "dewpoint", "wind", "pressure", "radiation"]
ORIGINS = pd.CategoricalDtype(["gsod", "ghcn", "dry", "gsod+power", "power", "ssod"])
ACCOUNT = [
    *("name", "source", "used", "lon", "lat", "elevation", "first", "last"),
    *(
        "rain_ratio",
        "rain_from_power",
        "gauge",
        "gauge_km",
        "gsod_scale",
        "ssod_days",
        "power_days",
        "remarks",
    ),
]
WIND_HEIGHT = 10
FEWEST_DAYS_A_MONTH = 5
# No POWER point is added near a station whose rain record is this complete.
LONG_RECORD = 0.8
DISTANT_GAUGE_KM = 10


@dataclass(frozen=True)
class FetchedWeather:
    """`account` has a row for every station that was considered. `years` are those that can be mapped."""

    table: pd.DataFrame
    account: pd.DataFrame
    years: Years
    notes: list[str]


def record_years(years: Years) -> Years:
    """The years to get. Those after GSOD's end need the ones that it shares with SSOD."""
    return (min(years[0], ssod.FIRST_SHARED), years[1]) if years[1] >= gsod.LAST_DAY.year else years


def gather_weather(client: Client, area: Area, years: Years, heights: Heights) -> FetchedWeather:
    builder = _Builder(client, area, record_years(years))
    builder.add_stations(heights)
    builder.carry_on()
    builder.settle_rain()
    builder.add_points()
    return builder.result(years)


class _Builder:
    """`days` holds each series in use on the whole calendar, and `account` what is known of it."""

    def __init__(self, client: Client, area: Area, years: Years) -> None:
        self.client, self.area, self.years = client, area, years
        self.calendar = recent.calendar(years)
        self.power_years = overlap(years, power.YEARS)
        found = gsod.find_stations(client, area, years).rename(columns={"dropped": "remarks"})
        self.account = found.assign(source="GSOD").reindex(columns=ACCOUNT).astype({"gauge": object})
        self.days: dict[str, pd.DataFrame] = {}
        self.models: dict[str, power.Point] = {}
        self.rain_factors: dict[str, pd.Series] = {}
        self.joins: dict[str, pd.Timestamp] = {}
        self.notes: list[str] = []
        self.outage: SourceError | None = None

    @property
    def sites(self) -> pd.DataFrame:
        return self.account.loc[list(self.days)]

    def add_stations(self, heights: Heights) -> None:
        wanted = self.account[self.account["remarks"] == ""]
        records = gsod.daily_records(self.client, wanted)
        for station, site in wanted.iterrows():
            days = records.pop(station, None)
            if days is None or days["tmean"].count() < gsod.least_days(self.years):
                self._remark(station, ["it has too few days of data"])
                continue
            self.days[station] = days.astype({"seen": np.float32}).reindex(self.calendar)
            if np.isnan(site["elevation"]):
                self.account.loc[station, "elevation"] = heights.at(site["lon"], site["lat"])
                self._remark(station, ["its height is that of the Copernicus DEM"])
        cells = {station: power.cell_of(site["lon"], site["lat"]) for station, site in self.sites.iterrows()}
        models = self._models(list(cells.values()))
        self.models = {station: models[cell] for station, cell in cells.items()}

    def carry_on(self) -> None:
        """Continue the stations that reported in GSOD's last year past its end."""
        ends = {station: days["tmean"].last_valid_index() for station, days in self.days.items()}
        self.joins = {station: end for station, end in ends.items() if end.year == gsod.LAST_DAY.year}
        if not self.joins or self.calendar[-1] <= gsod.LAST_DAY:
            return
        later = ssod.daily_records(
            self.client, self.sites.loc[list(self.joins)], (ssod.FIRST_SHARED, self.years[1])
        )
        joined, notes = join_records(
            {station: self.days[station] for station in self.joins},
            {station: days.astype({"seen": np.float32}) for station, days in later.items()},
            {station: self.models[station].days for station in self.joins},
        )
        self.notes += notes
        for station, (days, *counts) in joined.items():
            self.days[station] = days
            self.account.loc[station, ["ssod_days", "power_days"]] = counts

    def settle_rain(self) -> None:
        better: dict[str, pd.Series] = {}
        if self.client.settings.ghcn and self.days:
            with self.client.optional("ghcn", ghcn.SERVICE.stand_in):
                matches = ghcn.match_gauges(self.client, self.sites)
                self.account.update(matches)
                better = ghcn.daily_rain(self.client, matches["gauge"], self.calendar[-1])
        reanalysis = {station: model.days["precip"].astype(float) for station, model in self.models.items()}
        gauges = {key: read_gauge(days, better.get(key), reanalysis[key]) for key, days in self.days.items()}
        usual = usual_ratio([shared_totals(gauge, reanalysis[key]) for key, gauge in gauges.items()])
        for station, gauge in gauges.items():
            days = self.days[station]
            present = days["tmean"].notna() | (gauge.origin == "ghcn")
            reporting = present.groupby(month_of(self.calendar)).transform("sum") >= FEWEST_DAYS_A_MONTH
            rain = complete_rain(gauge, reanalysis[station], reporting, usual)
            self.days[station] = days.assign(
                precip=np.nan if rain.values is None else rain.values,
                radiation=self.models[station].days["radiation"],
                origin=self._named(rain.origin, station),
            )[[*COLUMNS, "origin"]].where(reporting, axis=0)
            self.account.loc[station, ["rain_ratio", "gsod_scale"]] = rain.ratio, gauge.scale
            self._remark(station, rain.remarks)
            if rain.factor is not None:
                self.rain_factors[station] = rain.factor
            km = self.account.loc[station, "gauge_km"]
            if km > DISTANT_GAUGE_KM and (gauge.origin == "ghcn").any():
                self._remark(station, [f"its GHCN gauge is listed {km:.0f} km away"])

    def add_points(self) -> None:
        """Add POWER points where stations are few. Each spans all years, so it cannot distort a trend."""
        if not self.power_years:
            return
        sites = self.sites
        long = sites.loc[[station for station, days in self.days.items() if _is_long(days)]]
        cells = points.choose_cells(
            self.area, long["lon"].to_numpy(), long["lat"].to_numpy(), self.client.settings.gap_km
        )
        models = self._models(cells)
        if not (cells and self.power_years):
            return
        settled = str(recent.last_settled_year())
        departures = {
            station: points.departures(days[:settled], sites.loc[station, "elevation"], self.models[station])
            for station, days in self.days.items()
        }
        factors, rows = pd.DataFrame(self.rain_factors, self.calendar, dtype=float), {}
        for (lon, lat), model in models.items():
            name = f"POWER_{abs(lat):g}{'NS'[lat < 0]}_{abs(lon):g}{'EW'[lon < 0]}"
            days = points.adjusted((lon, lat), model, sites, departures, factors)
            self.days[name] = days[COLUMNS].assign(origin=days["precip"].notna().map({True: "power"}))
            rows[name] = {
                "source": "POWER",
                "lon": lon,
                "lat": lat,
                "elevation": model.elevation,
                "remarks": "",
            }
        self.account = pd.concat([self.account, pd.DataFrame.from_dict(rows, orient="index")])

    def result(self, asked: Years) -> FetchedWeather:
        years, sites = self._mappable_years(asked), self.sites
        radiation, notes = even_radiation(
            self._wide("radiation"), self._wide("tmax") - self._wide("tmin"), sites["lat"]
        )
        parts = []
        for station in list(self.days):
            days = self.days.pop(station).assign(radiation=radiation[station])
            days = days.dropna(how="all", subset=COLUMNS[:-1])
            parts.append(_rows(station, sites.loc[station], days))
            self.account.loc[station, ["first", "last"]] = days.index[[0, -1]]
            if (total := days["precip"].sum()) > 0:
                self.account.loc[station, "rain_from_power"] = (
                    days["precip"][days["origin"] == "power"].sum() / total
                )
        table = pd.concat(parts, ignore_index=True).astype({"station": "category"})
        if (provisional := table["date"] >= recent.first_provisional()).any():
            table["provisional"] = provisional.astype(np.int8)
        account = self.account.assign(used=self.account.index.isin(sites.index)).rename_axis("station")
        return FetchedWeather(table, account.reset_index(), years, [*_notes(account), *self.notes, *notes])

    def _named(self, origin: pd.Series | None, station: str) -> pd.Series | None:
        if origin is None or station not in self.joins:
            return origin
        return origin.mask((self.calendar > self.joins[station]) & (origin == "gsod"), "ssod")

    def _wide(self, name: str) -> pd.DataFrame:
        return pd.DataFrame({station: days[name] for station, days in self.days.items()})

    def _mappable_years(self, asked: Years) -> Years:
        """The last unbroken run of years with enough series."""
        counts = sum((_is_complete(days) for days in self.days.values()), pd.Series(0, self.calendar))
        enough = (counts >= FEWEST_STATIONS).groupby(self.calendar.year).mean().loc[asked[0] :] >= 0.5
        if not enough.any() and self.outage:
            raise self.outage
        if not enough.any():
            raise InputError(
                f"Fewer than {FEWEST_STATIONS} stations near the region have rain and temperature in these "
                f"years, and NASA POWER starts in {power.YEARS[0]}. Choose later --years or a wider --margin."
            )
        first = last = int(enough.index[enough][-1])
        while enough.get(first - 1, False):
            first -= 1
        return first, last

    def _models(self, cells: list[power.Cell]) -> dict[power.Cell, power.Point]:
        if self.power_years:
            try:
                found = power.daily_points(self.client, cells, self.power_years)
                return {cell: at._replace(days=at.days.reindex(self.calendar)) for cell, at in found.items()}
            except SourceError as error:
                self.client.give_up(power.SERVICE, error, "No points are added." if self.models else "")
                self.power_years, self.outage = None, error
                if not self.models:
                    self.client.used.discard(power.SERVICE.title)
        return dict.fromkeys(cells, power.Point(pd.DataFrame(np.nan, self.calendar, COLUMNS), np.nan))

    def _remark(self, station: str, remarks: list[str]) -> None:
        self.account.loc[station, "remarks"] = "; ".join(
            filter(None, [self.account.loc[station, "remarks"], *remarks])
        )


def _is_complete(days: pd.DataFrame) -> pd.Series:
    return days["precip"].notna() & days["tmean"].notna()


def _is_long(days: pd.DataFrame) -> bool:
    """Whether a record is mostly complete, and goes on after GSOD's end if the years asked for do."""
    complete = _is_complete(days)
    later = complete[days.index > gsod.LAST_DAY]
    return complete.mean() >= LONG_RECORD and (later.empty or later.any())


def _rows(station: str, site: pd.Series, days: pd.DataFrame) -> pd.DataFrame:
    where = {
        "station": station,
        "date": days.index,
        **{name: site[name] for name in ("lon", "lat", "elevation")},
    }
    weather = {name: days[name].to_numpy(np.float32) for name in COLUMNS}
    origin = days["origin"].astype(ORIGINS).array
    return pd.DataFrame(where | weather | {"wind_height": np.int8(WIND_HEIGHT), "origin": origin})


def _notes(account: pd.DataFrame) -> list[str]:
    stations, notes = account[(account["source"] == "GSOD") & account["used"]], []
    for start, sentence in (
        ("rain dropped", "Rain is dropped, as unreported or far from NASA POWER's, at"),
        ("rain replaced", "Some years of rain are far from NASA POWER's, and were replaced, at"),
        ("rain flagged", "Rain is kept, but differs from NASA POWER's more than usual, at"),
    ):
        if len(names := stations.index[stations["remarks"].str.contains(start)]):
            notes.append(f"{sentence} {listing(list(names))}.")
    shares = stations["rain_from_power"].dropna()
    if shares.any():
        notes.append(
            f"Gaps in rain are filled from NASA POWER, scaled to each gauge: {shares.mean():.0%} of the "
            f"total, and {shares.max():.0%} at the worst station."
        )
    if count := (account["source"] == "POWER").sum():
        level = (
            "adjusted to the gauges around them"
            if len(shares)
            else "and no gauge was found to check their rain"
        )
        notes.append(f"{count} series are NASA POWER reanalysis points, not stations, {level}.")
    return notes
