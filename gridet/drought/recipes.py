"""What each index is made from, and how."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from gridet.drought.fitting import IndexFit, fit_index, rolling_totals
from gridet.drought.settings import DroughtSettings
from gridet.errors import InputError


class Index(NamedTuple):
    """`inputs` lists the sets of variables that will do, best first."""

    title: str
    inputs: tuple[tuple[str, ...], ...]
    needs: str


INDICES = {
    "spi": Index("standardised precipitation index", (("precip",),), "rain"),
    "spei": Index(
        "standardised precipitation-evapotranspiration index",
        (("balance",), ("precip", "eto"), ("precip", "epa")),
        "rain and potential ET (temperature and the station's place, an eto column, or --pet)",
    ),
    "esi": Index(
        "standardised anomaly of actual over potential ET",
        (("et", "epa"), ("et", "eto")),
        "actual and potential ET (a run folder, or a table with rain and temperature)",
    ),
}


def inputs_of(kind: str, data: xr.Dataset) -> tuple[str, ...]:
    """The variables of `data` that the index comes from; empty if it has none that will do."""
    return next((names for names in INDICES[kind].inputs if set(names) <= set(data)), ())


def split_name(name: Any) -> tuple[str, int]:
    kind, scale = str(name).split("_")
    return kind, int(scale)


def index_names(dataset: xr.Dataset) -> list[str]:
    return [str(name) for name in dataset if str(name).split("_")[0] in INDICES]


def label(name: str) -> str:
    return name.upper().replace("_", "-")


def _ratio(supply: np.ndarray, demand: np.ndarray) -> np.ndarray:
    return np.divide(supply, demand, out=np.full_like(supply, np.nan), where=demand > 0)


class Windows:
    """Totals over windows of months for one block of places. Indices that need the same totals share them.

    `monthly` holds arrays of (month, place). Its `filled` and `most_filled` are as in `apply_fit`.
    """

    def __init__(self, monthly: dict[str, np.ndarray], most_filled: float) -> None:
        self.monthly, self.most_filled = monthly, most_filled
        self.any_filled = "filled" in monthly and (monthly["filled"] > most_filled).any()
        self._sums: dict[tuple[str, int], np.ndarray] = {}

    def sums(self, name: str, scale: int) -> np.ndarray:
        """Missing where too much of the window's rain was filled."""
        if (name, scale) not in self._sums:
            sums = self._sums[name, scale] = rolling_totals(self.monthly[name], scale)
            if self.any_filled and name != "filled":
                np.copyto(sums, np.nan, where=self.sums("filled", scale) > self.most_filled * scale + 1e-6)
        return self._sums[name, scale]

    def totals(self, kind: str, inputs: tuple[str, ...], scale: int) -> np.ndarray:
        """What an index of this `kind` standardises."""
        totals, *demand = (self.sums(name, scale) for name in inputs)
        if demand:
            totals = totals - demand[0] if kind == "spei" else _ratio(totals, demand[0])
        return totals


@dataclass(frozen=True)
class Recipe:
    """How one index is made. `reference` is its years, as in "1991-2020".

    `months` are the calendar months of the data's rows, and `fitted_rows` those of the reference period.
    """

    kind: str
    scale: int
    inputs: tuple[str, ...]
    method: dict[str, str]
    reference: str
    months: np.ndarray
    fitted_rows: tuple[int, int] = (0, 0)

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.scale}"

    def totals(self, windows: Windows) -> np.ndarray:
        return windows.totals(self.kind, self.inputs, self.scale)

    def fit(self, totals: np.ndarray) -> np.ndarray:
        rows = slice(*self.fitted_rows)
        return fit_index(totals[rows], self.months[rows], **self.method).parameters

    def index(self, totals: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        fit = IndexFit(parameters, self.method["distribution"], self.method["zeros"])
        return fit.standardise(totals, self.months)

    @property
    def fit_attributes(self) -> dict[str, str]:
        return {
            **self.method,
            "long_name": f"parameters of {label(self.name)}",
            "inputs": " ".join(self.inputs),
        }

    @property
    def attributes(self) -> dict[str, str]:
        return {
            "long_name": f"{INDICES[self.kind].title}, {self.scale}-month",
            "units": "1",
            "distribution": self.method["distribution"],
            "reference_period": self.reference,
        }


def recipes_to_fit(data: xr.Dataset, settings: DroughtSettings) -> list[Recipe]:
    """The indices that `settings` ask for, or else all that `data` allows."""
    kinds: list[str] = [*settings.indices] or [kind for kind in INDICES if inputs_of(kind, data)]
    for kind in kinds or ["spi"]:
        if not inputs_of(kind, data):
            raise InputError(f"{kind.upper()} needs {INDICES[kind].needs}, which the input does not have.")
    years, months = _years_and_months(data, max(settings.scales))
    first, last = settings.reference or (years[0], years[-1])
    rows = np.flatnonzero((years >= first) & (years <= last))
    if not len(rows):
        raise InputError(
            f"The reference period {first}-{last} lies outside the record, which runs from {years[0]} to "
            f"{years[-1]}. Choose another --reference."
        )
    recipes, reference = [], f"{years[rows[0]]}-{years[rows[-1]]}"
    for kind in dict.fromkeys(kinds):
        method = {
            "distribution": {"spi": settings.distribution, "spei": "log-logistic", "esi": "normal"}[kind],
            "estimator": settings.estimator if kind == "spi" else "pwm",
            "zeros": settings.zeros,
        }
        recipes += [
            Recipe(kind, scale, inputs_of(kind, data), method, reference, months, (rows[0], rows[-1] + 1))
            for scale in sorted(set(settings.scales))
        ]
    return recipes


def recipes_of_fit(data: xr.Dataset, fit: xr.Dataset) -> list[Recipe]:
    """The indices that `fit` holds."""
    recipes = []
    for name in index_names(fit):
        kind, scale = split_name(name)
        method = {key: fit[name].attrs[key] for key in ("distribution", "estimator", "zeros")}
        _, months = _years_and_months(data, scale)
        recipes.append(Recipe(kind, scale, inputs_of(kind, data), method, fit.attrs["reference"], months))
    return recipes


def _years_and_months(data: xr.Dataset, scale: int) -> tuple[np.ndarray, np.ndarray]:
    """A window counts rows, so one of several months must not reach across a month that is left out."""
    dates = data.indexes.get("time")
    if dates is not None and hasattr(dates, "month"):
        years, months = np.asarray(dates.year), np.asarray(dates.month)
        steps = np.diff(12 * years + months)
        if (steps == 1 if scale > 1 else steps >= 1).all():
            return years, months
    raise InputError(
        "The indices need a `time` of dates, one for each month and in order. Sum days to months, and give "
        "NaN for a month that is missing, or use assess_drought, which does both."
    )
