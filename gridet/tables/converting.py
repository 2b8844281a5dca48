"""Settle each column's unit, take out its codes, and convert it."""

from collections import Counter

import numpy as np

from gridet.errors import InputError
from gridet.tables.aliases import plain
from gridet.tables.codes import remove_codes, stated_codes, without_codes
from gridet.tables.columns import Column
from gridet.tables.coordinates import check_places
from gridet.tables.dates import days_in_month
from gridet.tables.settings import TableSettings
from gridet.tables.unit_checks import (
    Context,
    UnitDoubt,
    infer_unit,
    is_possible,
    sample_rows,
    sunshine_unit,
)
from gridet.units import Conversion, UnitError, conversion
from gridet.variables import PLACE, VARIABLES

_SITE = (*PLACE, "wind_height")


def unit_applies(name: str, meaning: str, heading: str) -> bool:
    """--unit takes the variable's name, or else the column's."""
    variable = name if name in VARIABLES else None
    return meaning == variable if variable else plain(name) == plain(heading)


class Converter:
    """Converts the columns of one sheet, and records in `sources` and `notes` what it settled."""

    def __init__(
        self, label: str, settings: TableSettings, dates: np.ndarray | None = None, monthly: bool = False
    ) -> None:
        self.label, self.settings, self.monthly = label, settings, monthly
        self.dates = np.array([], "datetime64[s]") if dates is None else dates
        self.month_days = days_in_month(self.dates) if monthly else None
        self.sources: list[tuple[str, str, str, str]] = []
        self.notes: Counter[str] = Counter()

    def places(self, values: dict[str, np.ndarray], columns: dict[str, Column]) -> dict[str, np.ndarray]:
        """The place columns and the wind's height, taken out of `values`."""
        places = {}
        for name in [name for name in _SITE if name in values]:
            unit, how = self._stated_unit(name, columns[name])
            stated_codes(values[name], name, self.settings)
            places[name] = self._convert(values.pop(name), name, columns[name], unit, how)
        check_places(places, {name: columns[name].heading for name in places}, self.label)
        return places

    def weather(
        self, values: dict[str, np.ndarray], columns: dict[str, Column], lat: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """The other columns, taken out of `values`. Temperature goes first: the rest are judged by it."""
        rows = sample_rows(len(self.dates))
        stated = {name: self._stated_unit(name, columns[name]) for name in values}
        units = {name: unit for name, (unit, _) in stated.items() if unit}
        context = Context(self.dates[rows], self.monthly, {} if lat is None else {"lat": lat[rows]}, units)
        converted = {}
        for name in sorted(values, key=lambda name: not name.startswith("t")):
            raw, column = values.pop(name), columns[name]
            stated_codes(raw, name, self.settings)
            unit, how = stated[name]
            sample = raw[rows]
            try:
                if guess := self._guess(sample, name, column, unit, how, context):
                    unit, how = guess, "its values"
                    self.notes[f"'{column.heading}' was read in {unit}, as its values show."] = 1
            except UnitDoubt as doubt:
                raise self._doubt(sample, name, column, unit, doubt.args) from None
            converted[name] = self._convert(raw, name, column, unit, how)
            context.settled[name] = converted[name][rows]
            if unit and name in VARIABLES and not is_possible(context.settled[name], name, self.monthly):
                raise self._doubt(sample, name, column, unit, ())
        return converted

    def _stated_unit(self, meaning: str, column: Column) -> tuple[str | None, str]:
        for name, unit in self.settings.unit.items():
            if unit_applies(name, meaning, column.heading):
                return unit, "--unit"
        return column.unit, "the header" if column.unit else "the default"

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
            return infer_unit(sample, meaning, context)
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

    def _conversion(self, unit: str | None, meaning: str, column: Column) -> Conversion:
        if unit is None or meaning not in VARIABLES:
            return Conversion()
        try:
            return conversion(unit, meaning, self.monthly)
        except UnitError:
            variable = VARIABLES[meaning]
            raise InputError(
                f"{self.label}, column '{column.heading}': '{unit}' is not a unit of {variable.long_name} "
                f"that gridet knows. State the unit, as in --unit '{meaning}={variable.unit}', or leave the "
                f"column out with --column {meaning}=."
            ) from None

    def _convert(
        self, raw: np.ndarray, meaning: str, column: Column, unit: str | None, how: str
    ) -> np.ndarray:
        change = self._conversion(unit, meaning, column)
        for code, count in remove_codes(raw, meaning, change, self.monthly).items():
            self.notes[f"In '{column.heading}', {code:g} was read as missing ({{n}})."] += count
        own = VARIABLES[meaning].unit if meaning in VARIABLES else ""
        self.sources.append((column.heading, meaning, unit or own, how))
        return change.apply(raw, self.month_days)

    def _doubt(
        self, sample: np.ndarray, meaning: str, column: Column, unit: str | None, others: tuple[str, ...]
    ) -> InputError:
        known = without_codes(sample)
        low, high = np.quantile(known, [0.05, 0.95], method="nearest") if len(known) else (np.nan, np.nan)
        variable = VARIABLES[meaning]
        choices = " or ".join(f"--unit '{meaning}={other}'" for other in others) or f"--unit {meaning}=UNIT"
        return InputError(
            f"{self.label}, column '{column.heading}': most values lie between {low:g} and {high:g}, which "
            f"is unlikely for {variable.long_name} in {unit or variable.unit}. State the unit with "
            f"{choices}. For a code that marks missing values, give --missing; if the column is something "
            f"else, --column {meaning}=."
        )
