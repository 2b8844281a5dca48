"""Settle each column's unit, take out its codes, and convert it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gridet.errors import InputError
from gridet.tables.aliases import plain
from gridet.tables.codes import is_measurement, remove_codes, stated_codes, without_codes
from gridet.tables.columns import Column
from gridet.tables.coordinates import check_places
from gridet.tables.dates import days_in_month
from gridet.tables.gathering import Gathering
from gridet.tables.limits import described, drop_impossible, limits
from gridet.tables.settings import TableSettings
from gridet.tables.unit_checks import (
    Context,
    UnitDoubt,
    infer_unit,
    is_imperial,
    is_possible,
    may_be_feet,
    sample_rows,
    shows_metric,
    sunshine_unit,
)
from gridet.units import Conversion, UnitError, conversion, is_unit_of
from gridet.variables import PLACE, VARIABLES, WEATHER, Variable

_SITE = (*PLACE, "wind_height")
_EXTREMES = {"tmax": "max", "rhmax": "max", "tmin": "min", "rhmin": "min"}
_BRIGHTEST = 1600 * 0.0864  # MJ m-2 a day, of the sun at noon beside a bright cloud


def unit_applies(name: str, meaning: str, heading: str) -> bool:
    """Whether an entry of --unit is for this column. It may name the variable or the column."""
    return meaning == name or (name not in VARIABLES and plain(name) == plain(heading))


class Converter:
    """Converts the columns of one sheet, and records in `sources` and `notes` what it settled.

    With a `gathering`, the sheet's rows become its periods, which `dates` and `monthly` then describe.
    """

    def __init__(
        self,
        label: str,
        settings: TableSettings,
        dates: np.ndarray | None = None,
        monthly: bool = False,
        gathering: Gathering | None = None,
    ) -> None:
        self.label, self.settings, self.monthly, self.gathering = label, settings, monthly, gathering
        self.dates = np.array([], "datetime64[s]") if dates is None else dates
        self.month_days = days_in_month(self.dates) if monthly else None
        self.sources: list[tuple[str, str, str, str]] = []
        self.notes: Counter[str] = Counter()
        self._imperial = False

    def places(self, values: dict[str, np.ndarray], columns: dict[str, Column]) -> dict[str, np.ndarray]:
        """The place columns and the wind's height, taken out of `values`."""
        places = {}
        for name in [name for name in _SITE if name in values]:
            unit, how = self._stated_unit(name, columns[name])
            stated_codes(values[name], name, self.settings)
            change = self._prepare(values[name], name, columns[name], unit, how)
            places[name] = change.apply(values.pop(name))
        check_places(places, {name: columns[name].heading for name in places}, self.label)
        return places

    def series(
        self,
        values: dict[str, np.ndarray],
        columns: dict[str, Column],
        site: dict[str, np.ndarray],
        keep: Collection[str] = (),
    ) -> dict[str, np.ndarray]:
        """The other columns, taken out of `values`, for periods whose `site` is known.

        Impossible values are dropped. In weather they stay, for the checks that list them, unless it is
        asked for by `keep`.
        """
        rows = sample_rows(len(self.dates))
        stated = {name: self._stated_unit(name, column) for name, column in columns.items()}
        units = {name: unit for name, (unit, _) in stated.items() if unit}
        settled: dict[str, np.ndarray] = {
            name: site[name][rows] for name in ("lat", "elevation") if name in site
        }
        context = Context(self.dates[rows], self.monthly, settled, units)
        self._imperial = is_imperial(units)
        converted: dict[str, np.ndarray] = {}
        # Temperature goes first, then rain: the rest are judged by them.
        for name in sorted(values, key=lambda name: (not name.startswith("t"), name != "precip")):
            raw, column, (unit, how) = values.pop(name), columns[name], stated[name]
            stated_codes(raw, name, self.settings)
            sample = self._per_period(raw, name)[rows]
            try:
                if guess := self._guess(sample, name, column, unit, how, context):
                    unit, how = guess, "its values"
                    self.notes[f"'{column.heading}' was read in {unit}, as its values show."] = 1
            except UnitDoubt as doubt:
                raise self._doubt(sample, name, column, unit, doubt.args) from None
            change, variable = self._prepare(raw, name, column, unit, how), self._variable(name, unit)
            if variable and (unit or name not in WEATHER) and not self.gathering:
                judged = change.apply(raw[rows], None if self.month_days is None else self.month_days[rows])
                if not is_possible(judged, variable, self.monthly):
                    raise self._doubt(sample, name, column, unit, ())
            if self.gathering:
                converted |= self._gather(self.gathering, raw, name, column, unit, columns.keys())
            else:
                converted[name] = change.apply(raw, self.month_days)
            if variable and (name not in (*WEATHER, "ndvi") or name in keep or "*" in keep):
                self._drop(converted[name], column, *limits(variable, self.monthly))
            context.settled[name] = converted[name][rows]
        is_open = "elevation" in columns and self.settings.elevation is None and self.settings.sites is None
        if is_open and "elevation" not in units and may_be_feet(context, self._imperial):
            reason = "other columns are in imperial units" if self._imperial else "the air pressure fits that"
            raise InputError(
                f"{self.label}: '{columns['elevation'].heading}' may be in feet, as {reason}. State the unit "
                "with --unit 'elevation=ft' or --unit 'elevation=m'."
            )
        return converted

    def _stated_unit(self, meaning: str, column: Column) -> tuple[str | None, str]:
        for name, unit in self.settings.unit.items():
            if unit_applies(name, meaning, column.heading):
                return unit, "--unit"
        return column.unit, "the header" if column.unit else "the default"

    def _variable(self, meaning: str, unit: str | None) -> Variable | None:
        """The variable whose unit and range apply to a column, if any.

        A series that gridet only passes on may be in any unit, such as m3/s.
        """
        is_foreign = meaning not in VARIABLES and unit is not None and not is_unit_of(unit, "et")
        return None if is_foreign else described(meaning)

    def _per_period(self, raw: np.ndarray, meaning: str) -> np.ndarray:
        """The values by which a unit is judged: gathered into days or months, if the rows will be."""
        if self.gathering is None:
            return raw
        known = np.where(is_measurement(raw), raw, np.nan)
        is_total = not self.monthly and meaning in ("precip", "sunshine")
        return self.gathering.total(known).round(4) if is_total else self.gathering.mean(known)

    def _guess(
        self, sample: np.ndarray, meaning: str, column: Column, unit: str | None, how: str, context: Context
    ) -> str | None:
        """The unit that the values show, where none is stated or the stated one leaves the period open."""
        is_bare_p = plain(column.heading) == "p" and not column.named
        if is_bare_p and len(known := without_codes(sample)) > 5 and known.min() > 0.85 * known.max():
            raise InputError(
                f"{self.label}: '{column.heading}' varies too little to be rain. If it is air pressure, give "
                f"--column pressure={column.heading}; if it is rain, --column precip={column.heading}."
            )
        if unit is None:
            return self._infer(sample, meaning, column, context)
        if (
            meaning not in ("sunshine", "radiation")
            or not self.monthly
            or not len(known := without_codes(sample))
        ):
            return None
        stated = self._conversion(unit, meaning, column)
        if meaning == "sunshine":
            return sunshine_unit(sample, context) if stated == Conversion() and how != "--unit" else None
        is_mean_day = stated.days < 0 and "mo" not in unit and np.quantile(known, 0.9) * stated.scale <= 45
        return f"{unit}/day" if is_mean_day else None

    def _infer(self, sample: np.ndarray, meaning: str, column: Column, context: Context) -> str | None:
        variable = described(meaning)
        if self.gathering and self.monthly and variable and variable.unit == "mm":
            raise InputError(
                f"{self.label}: each row stands for several days. Say whether '{column.heading}' is their "
                f"total, with --unit {meaning}=mm, or their mean, with --unit {meaning}=mm/day."
            )
        unit = infer_unit(sample, meaning, context)
        is_hourly = self.gathering and not self.monthly
        if unit is None and is_hourly and meaning == "radiation" and np.isfinite(sample).any():
            raise UnitDoubt("W/m2", "MJ/m2", "kJ/m2")  # an hour's radiation has no usual unit
        if unit is None and self._imperial and shows_metric(sample, meaning, context):
            self._imperial = False
        return unit

    def _conversion(self, unit: str | None, meaning: str, column: Column) -> Conversion:
        if unit is None or (variable := self._variable(meaning, unit)) is None:
            return Conversion()
        try:
            # Gathered rows are converted like monthly ones, since only that tells a rate from an amount.
            return conversion(unit, variable.name, self.monthly or self.gathering is not None)
        except UnitError:
            raise InputError(
                f"{self.label}, column '{column.heading}': '{unit}' is not a unit of {variable.long_name} "
                f"that gridet knows. State the unit, as in --unit '{meaning}={variable.unit}', or leave the "
                f"column out with --column {meaning}=."
            ) from None

    def _prepare(
        self, raw: np.ndarray, meaning: str, column: Column, unit: str | None, how: str
    ) -> Conversion:
        """Take the codes out of `raw`, record where it came from, and return what converts it."""
        change, variable = self._conversion(unit, meaning, column), self._variable(meaning, unit)
        # 999 W m-2 is too bright for a day, but not for an hour.
        judged_as = "" if self.gathering and meaning == "radiation" else meaning
        for code, count in remove_codes(raw, judged_as, change, self.monthly).items():
            self.notes[f"In '{column.heading}', {code:g} was read as missing ({{n}})."] += count
        self.sources.append((column.heading, meaning, unit or (variable.unit if variable else ""), how))
        return change

    def _drop(self, values: np.ndarray, column: Column, low: float, high: float) -> None:
        note = f"In '{column.heading}', impossible values were read as missing ({{n}})."
        self.notes[note] += drop_impossible(values, low, high)

    def _gather(
        self,
        gathering: Gathering,
        raw: np.ndarray,
        meaning: str,
        column: Column,
        unit: str | None,
        given: Collection[str],
    ) -> dict[str, np.ndarray]:
        """The column for each period. Hourly temperatures also give the extremes that are not `given`."""
        change, variable = self._conversion(unit, meaning, column), self._variable(meaning, unit)
        values = raw.astype(np.float64) * change.scale + change.offset
        is_amount = change.days < 0 or bool(variable and variable.is_total and not change.days)
        if variable is not None:
            low, high = limits(variable, self.monthly and is_amount)
            if meaning == "radiation":  # pyranometers read a little below 0 at night
                low, high = -3, np.inf if is_amount else _BRIGHTEST
            elif change.days and not self.monthly:
                high *= 24
            if not is_possible(values, replace(variable, low=low, high=high), monthly=False):
                raise self._doubt(raw, meaning, column, unit, ())
            self._drop(values, column, low, high)
        if is_amount or change.days:
            gathered = gathering.total(values) if is_amount else gathering.mean(values, whole=True)
            gathered = gathered * np.float64(gathering.days) ** change.days
        elif meaning in _EXTREMES and not self.monthly:
            gathered = gathering.extreme(values, _EXTREMES[meaning])
        else:
            gathered = gathering.mean(values, whole=meaning == "radiation" and not self.monthly)
        partial = np.isnan(gathered) & (np.bincount(gathering.period, np.isfinite(values[gathering.row])) > 0)
        note = f"'{column.heading}' is missing where its rows cover too little of a {gathering.step} ({{n}})."
        self.notes[note] += int(partial.sum())
        result = {meaning: gathered}
        if meaning == "tmean" and not self.monthly and np.median(gathering.weight) < 1.5 / 24:
            extremes = (name for name in ("tmax", "tmin") if name not in given)
            result |= {name: gathering.extreme(values, _EXTREMES[name]) for name in extremes}
        return {name: periods.round(6).astype(raw.dtype) for name, periods in result.items()}

    def _doubt(
        self, sample: np.ndarray, meaning: str, column: Column, unit: str | None, others: tuple[str, ...]
    ) -> InputError:
        known = without_codes(sample)
        low, high = np.quantile(known, [0.05, 0.95], method="nearest") if len(known) else (np.nan, np.nan)
        variable = described(meaning) or VARIABLES[meaning]
        choices = " or ".join(f"--unit '{meaning}={other}'" for other in others) or f"--unit {meaning}=UNIT"
        reason = (
            "and other columns are in imperial units, so it is not taken to be"
            if self._imperial and unit is None and others
            else f"which is unlikely for {variable.long_name}"
        )
        return InputError(
            f"{self.label}, column '{column.heading}': most values lie between {low:g} and {high:g}, "
            f"{reason} in {unit or variable.unit}. State the unit with {choices}. For a code that marks "
            f"missing values, give --missing; if the column is something else, --column {meaning}=."
        )
