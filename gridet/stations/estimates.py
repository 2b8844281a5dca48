"""What a table lacks: derived from its other columns, or estimated by FAO-56's procedures."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gridet.physics import fao56
from gridet.stations import sparse_weather
from gridet.stations.limits import standard_pressure
from gridet.stations.neighbours import Neighbours
from gridet.stations.records import Records
from gridet.stations.settings import WeatherSettings

USUAL_WIND_HEIGHT = 10.0
# Rain over reference ET: UNEP's upper limits of semi-arid land and of all drylands.
SEMI_ARID, DRYLAND = 0.5, 0.65

Formula = Callable[[np.ndarray], np.ndarray]


def _extremes_or_mean(records: Records, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tmax, tmin, tmean = (records.at(name, rows) for name in ("tmax", "tmin", "tmean"))
    unknown = np.isnan(tmax + tmin)
    return np.where(unknown, tmean, tmax), np.where(unknown, tmean, tmin)


def _complete(records: Records, name: str, formula: Formula) -> np.ndarray:
    """Put `formula` into the gaps of `name`, and say of each row whether it got a value."""
    column, wanted = records.column(name), records.wanted

    def fill(block: slice) -> np.ndarray:
        gaps = np.isnan(column[block]) & wanted[block]
        if len(rows := np.flatnonzero(gaps) + block.start):
            column[rows] = formula(rows)
        return gaps & ~np.isnan(column[block])

    return records.gather(fill)


def derive(records: Records, name: str, formula: Formula) -> None:
    """Fill the gaps of `name` with the same measurement in another form.

    The fill is listed as a change only at stations whose table has `name` itself.
    """
    filled = _complete(records, name, formula)
    if name in records.table:
        rows = np.flatnonzero(filled)
        records.log(
            name, rows[records.reported(name, rows)], np.nan, "filled", "gap: from the row's other values"
        )


def derive_mean_temperature(records: Records) -> None:
    """Where there is no mean, take the middle of the extremes."""
    derive(records, "tmean", lambda rows: (records.at("tmax", rows) + records.at("tmin", rows)) / 2)


def derive_humidity(records: Records) -> None:
    """Set vapour pressure and relative humidity from whatever was measured, in FAO-56's order of merit."""
    at, given = records.at, set(records.values)
    formulas: dict[str, Formula] = {
        "dewpoint": lambda rows: fao56.saturation_pressure(at("dewpoint", rows)),
        "rhmin": lambda rows: fao56.vapour_pressure_from_extremes(
            at("rhmax", rows), at("rhmin", rows), *_extremes_or_mean(records, rows)
        ),
        "rh": lambda rows: fao56.vapour_pressure_from_rh(at("rh", rows), *_extremes_or_mean(records, rows)),
        "rhmax": lambda rows: fao56.vapour_pressure_from_rhmax(at("rhmax", rows), at("tmin", rows)),
    }
    for source, formula in formulas.items():
        if source in given:
            derive(records, "vapour_pressure", formula)

    def relative(rows: np.ndarray) -> np.ndarray:
        saturation = fao56.mean_saturation_pressure(*_extremes_or_mean(records, rows))
        return np.minimum(100 * at("vapour_pressure", rows) / saturation, 100)

    if "vapour_pressure" in records.values:
        derive(records, "rh", relative)
    for name in ("dewpoint", "rhmax", "rhmin"):
        records.values.pop(name, None)


class Estimates:
    """Estimates for the gaps that are left. `said` has a sentence for each variable that needed any.

    With `keep_gaps` a variable is estimated only until the station first measures it.
    """

    def __init__(self, records: Records, settings: WeatherSettings, *, keep_gaps: bool = False) -> None:
        self._records, self._settings, self._keep_gaps = records, settings, keep_gaps
        self._extraterrestrial, self._daylight = records.sky
        self._unmeasured: dict[str, np.ndarray] = {}
        self.said: dict[str, str] = {}

    def _estimate(self, name: str, formula: Formula, method: str) -> None:
        records, variable = self._records, "humidity" if name == "vapour_pressure" else name
        measured = records.has(name)

        def where_needed(rows: np.ndarray) -> np.ndarray:  # an estimate is of no use without temperature
            return np.where(np.isnan(records.at("tmean", rows)), np.nan, formula(rows))

        estimated = _complete(records, name, where_needed)
        counts = np.array([np.count_nonzero(estimated[rows]) for rows in records.rows_of(records.shown)])
        stations = np.flatnonzero(counts)
        if not len(stations):
            return
        listed = np.flatnonzero(estimated & measured.repeat(np.diff(records.offsets)))
        records.log(name, listed, np.nan, "estimated", method)
        records.changes.add_whole_records(stations[~measured[stations]], name, "estimated", method)
        how_often = f", on {counts.sum():,} {records.step}s" if measured[stations].all() else ""
        where = records.naming(stations) + how_often
        sentence = f"{variable.capitalize()} is estimated {method} at {where}."
        self.said[variable] = f"{self.said.get(variable, '')} {sentence}".lstrip()

    def _until_measured(self, name: str, formula: Formula) -> Formula:
        """`formula`, for the rows where it may be used."""
        records = self._records
        if not self._keep_gaps:
            return formula
        if name not in self._unmeasured:
            self._unmeasured[name] = np.isnan(records.usual(records.column(name)))
        return lambda rows: np.where(self._unmeasured[name][rows], formula(rows), np.nan)

    def radiation_from_sunshine(self, only_gaps: bool = False) -> None:
        """Estimate radiation from sunshine. With `only_gaps`, only where radiation is measured too."""
        records = self._records

        def angstrom(rows: np.ndarray) -> np.ndarray:
            sunshine = records.at("sunshine", rows) / records.days(rows)
            above = (records.by_season(table, rows) for table in (self._daylight, self._extraterrestrial))
            radiation = fao56.radiation_from_sunshine(sunshine, *above)
            return (
                np.where(records.reported("radiation", rows), radiation, np.nan) if only_gaps else radiation
            )

        if "sunshine" in records.values and ("radiation" in records.values or not only_gaps):
            self._estimate("radiation", angstrom, "from sunshine (FAO-56, equation 35)")

    def complete(self) -> None:
        """Estimate what is still missing of humidity, radiation, wind and pressure."""
        records = self._records
        wetness = sparse_weather.Wetness(records)
        self._humidity(wetness)
        self._radiation(wetness)
        self._wind()
        self._estimate("pressure", partial(standard_pressure, records), "from elevation (FAO-56, equation 7)")

    def _humidity(self, wetness: sparse_weather.Wetness) -> None:
        records, fixed = self._records, self._settings.dewpoint_drop

        def from_tmin(rows: np.ndarray) -> np.ndarray:
            if fixed is not None:
                return fao56.saturation_pressure(records.at("tmin", rows) - fixed)
            arid = np.clip((DRYLAND - wetness.aridity_index[rows]) / (DRYLAND - SEMI_ARID), 0, 1)
            return fao56.vapour_pressure_from_tmin(records.at("tmin", rows), np.nan_to_num(arid))

        def from_rain(rows: np.ndarray) -> np.ndarray:
            saturation = fao56.saturation_pressure(records.at("tmean", rows))
            return sparse_weather.relative_humidity(wetness.predictors(rows)) * saturation / 100

        drop = "2 degC lower where arid" if fixed is None else f"{fixed:g} degC lower"
        for formula, method in (
            (from_tmin, f"from the minimum temperature, {drop} (FAO-56, equation 48)"),
            (from_rain, sparse_weather.METHOD),
        ):
            self._estimate("vapour_pressure", self._until_measured("vapour_pressure", formula), method)
        derive_humidity(records)

    def _radiation(self, wetness: sparse_weather.Wetness) -> None:
        records = self._records

        def from_range(rows: np.ndarray) -> np.ndarray:
            return fao56.radiation_from_range(
                records.at("tmax", rows),
                records.at("tmin", rows),
                records.by_season(self._extraterrestrial, rows),
                records.place("elevation", rows).astype(np.float32),
                self._settings.radiation_coefficient,
            )

        def from_rain(rows: np.ndarray) -> np.ndarray:
            above = records.by_season(self._extraterrestrial, rows)
            return sparse_weather.clearness(wetness.predictors(rows)) * above

        for formula, method in (
            (from_range, "from the temperature range (FAO-56, equation 50)"),
            (from_rain, sparse_weather.METHOD),
        ):
            self._estimate("radiation", self._until_measured("radiation", formula), method)

    def _wind(self) -> None:
        """Estimate the missing wind. The estimate is for 2 m, whatever height the table states."""
        records = self._records
        height = records.gather(lambda rows: records.place("wind_height", rows).astype(np.float32))
        measured, unstated = ~np.isnan(records.column("wind")), np.isnan(height)
        height[unstated] = USUAL_WIND_HEIGHT
        height[~measured] = 2
        records.values["wind_height"] = height
        if (measured & unstated & records.is_shown()).any():
            records.notes.append(
                "Wind is taken as measured at 10 m. State another height with --wind-height."
            )
        if not self._keep_gaps and measured.any() and len(records.gaps("wind")):
            neighbours = Neighbours(records, "wind", self._settings.neighbour_km / 2)
            records.values["wind"] = records.values["wind"].copy()  # `neighbours` keeps the measured wind

            def borrowed(rows: np.ndarray) -> np.ndarray:
                reports = neighbours.reports(rows)
                wind = fao56.wind_at_2m(reports.values, height.take(reports.rows))
                weight = ~np.isnan(wind) / np.maximum(reports.km, 50) ** 2
                total = weight.sum(axis=0)
                return np.nansum(weight * wind, axis=0) / np.where(total > 0, total, np.nan)

            self._estimate("wind", borrowed, "from neighbours, at 2 m")
        usual = self._until_measured("wind", lambda rows: np.full(len(rows), fao56.DEFAULT_WIND, np.float32))
        self._estimate("wind", usual, "as 2 m/s at 2 m (FAO-56)")
        height[np.isnan(records.values["wind"])] = np.nan
