"""What an input's layers are (a series, a cycle, extremes or one map), and which feed each map of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.grid.geometry import transformer
from gridet.grid.rasters.advice import TagError
from gridet.grid.rasters.naming import MONTH_NAMES, calendar_months, extreme_in
from gridet.grid.rasters.opening import describe
from gridet.grid.rasters.source import Source
from gridet.grid.rasters.timeline import Timeline, refuse_repeats
from gridet.physics.years import within

# MODIS starts in February, so a series may fall this short of a run at either end.
SPARE_MONTHS = 2
# A year that no real raster has. Matched against it, any twelve dated layers count as a seasonal cycle.
_ANY_YEAR = pd.date_range("2200-01", periods=12, freq="MS")


@dataclass(frozen=True, eq=False)
class RunPeriod:
    """The `months` of a run's whole record, those that an input must cover, and its baseline years."""

    months: pd.DatetimeIndex
    required: pd.DatetimeIndex
    baseline: tuple[int, int] | None

    @classmethod
    def of(
        cls, months: pd.DatetimeIndex, required: pd.DatetimeIndex | None, baseline: tuple[int, int] | None
    ) -> Self:
        return cls(months, months if required is None else required, baseline)


@dataclass(frozen=True, eq=False)
class Layering:
    """How an input's layers are combined into a run's maps.

    A slot is one date or other position that layers fill; tiles of a mosaic share one. `slots[s]` has the
    slot of each layer of source s, and `shares[i, j]` is the weight of slot j in map i.

    `dim` is "time", "month", "extreme" or None. A series also has `days`, each slot's length; `span`,
    its own first and last month; and `reference`, true for the maps that its mean cycle comes from.
    """

    dim: str | None
    labels: Any
    shares: np.ndarray
    slots: list[np.ndarray]
    days: np.ndarray | None = None
    span: tuple[pd.Timestamp, pd.Timestamp] | None = None
    reference: np.ndarray | slice = field(default_factory=lambda: slice(None))
    notes: list[str] = field(default_factory=list)

    @property
    def in_span(self) -> np.ndarray:
        """For each map, whether it lies between the input's first and last month."""
        if self.span is None:
            return np.ones(len(self.labels), bool)
        return (self.labels >= self.span[0]) & (self.labels <= self.span[1])

    @property
    def attrs(self) -> dict[str, Any]:
        return {"span": tuple(f"{month:%Y-%m}" for month in self.span)} if self.span else {}

    @property
    def calendar_months(self) -> np.ndarray | None:
        return {"time": getattr(self.labels, "month", None), "month": self.labels}.get(self.dim or "")


def single_map(sources: Sequence[Source]) -> Layering:
    """One layer, perhaps in tiles."""
    for source in sources:
        if len(source.labels) > 1:
            raise TagError(f"{source.name} has {len(source.labels)} layers, and one is needed.", "band")
    return _undated(sources, None, ["the same place"], [0] * len(sources))


def any_layering(sources: Sequence[Source], period: RunPeriod, repeat: bool) -> Layering:
    """Whichever form the layers have."""
    names = _layer_names(sources)
    depth = _depth(sources)
    dates = {time for source in sources if source.times is not None for time in source.times.tolist()}
    extremes = [extreme_in(name) for name in names]
    if depth == 1 and len(dates) <= 1:
        return single_map(sources)
    if depth == 2 and set(extremes) == {"min", "max"}:
        return _undated(sources, "extreme", ["min", "max"], [int(word == "max") for word in extremes])
    if not dates and len(sources) == 1 and depth == 2:
        return _undated(sources, "extreme", ["min", "max"], [0, 1])
    if depth == 12 and (cycle := _cycle(sources, names, period.months)):
        return cycle
    return series(sources, period, repeat)


def cycle_or_single_map(sources: Sequence[Source], refusal: str) -> Layering:
    """Twelve calendar months or one layer. Any other form is refused with the message `refusal`."""
    try:
        layering = any_layering(sources, RunPeriod.of(_ANY_YEAR, None, None), repeat=False)
    except InputError as error:
        raise InputError(refusal) from error
    if layering.dim not in ("month", None):
        raise InputError(refusal)
    return layering


def series(sources: Sequence[Source], period: RunPeriod, repeat: bool) -> Layering:
    """Dated layers, shared out to the run's months and to those that the mean cycle comes from."""
    timeline, name = Timeline.of(sources), describe(sources)
    if timeline.step == "year":
        raise InputError(f"{name} has one layer a year, which leaves out the seasons. Give monthly layers.")
    own = timeline.months
    held = own[timeline.shares(own).any(axis=1)]
    if not repeat:
        _refuse_lacking(name, held, period.required)
    reference = _reference_months(held, period, repeat)
    months = period.months.union(reference)
    days, span = timeline.days, (own[0], own[-1])
    return Layering(
        "time", months, timeline.shares(months), timeline.periods, days, span, months.isin(reference)
    )


def _reference_months(held: pd.DatetimeIndex, period: RunPeriod, repeat: bool) -> pd.DatetimeIndex:
    """The months of the baseline that a series holds; for a calendar month with none, all that it holds."""
    if period.baseline is not None:
        chosen = within(held, period.baseline)
    else:
        chosen = held.isin(period.months) | (repeat and not period.months.isin(held).all())
    return held[chosen | (held.month.isin(period.months.month) & ~held.month.isin(held[chosen].month))]


def _refuse_lacking(name: str, held: pd.DatetimeIndex, required: pd.DatetimeIndex) -> None:
    lacking = max((required < held[0]).sum(), (required > held[-1]).sum())
    if lacking > SPARE_MONTHS or lacking == len(required) > 0:
        first, last = max(held[0], required[0]), min(held[-1], required[-1])
        years = first.year + (first.month > 1 + SPARE_MONTHS), last.year - (last.month < 12 - SPARE_MONTHS)
        shorten = f"Use --years {years[0]}-{years[1]}, give" if years[0] <= years[1] else "Give"
        raise TagError(
            f"{name} covers {held[0]:%Y-%m} to {held[-1]:%Y-%m}, but the run needs {required[0]:%Y-%m} to "
            f"{required[-1]:%Y-%m}. {shorten} files for those years, or fill them with its mean seasonal "
            "cycle.",
            "repeat = true",
        )
    years = pd.Series(required.isin(held), required.year).groupby(level=0).agg(["any", "size"])
    if len(empty := years.index[~years["any"] & (years["size"] > SPARE_MONTHS)]):
        raise TagError(
            f"{name} has nothing for {', '.join(map(str, empty))}. Give files for those years, or fill them "
            "with its mean seasonal cycle.",
            "repeat = true",
        )


def _depth(sources: Sequence[Source]) -> int:
    """How many layers lie over one place. Tiles that lie side by side count once."""
    first = sources[0].geometry
    depth = 0
    for source in sources:
        x, y = transformer(first.wkt, source.geometry.wkt).transform(first.x.mean(), first.y.mean())
        west, south, east, north = source.geometry.bounds
        depth += len(source.labels) * bool(west <= x <= east and south <= y <= north)
    return depth


def _layer_names(sources: Sequence[Source]) -> list[str]:
    several = len({source.name for source in sources}) > 1
    return [f"{Path(source.name).stem * several} {label}" for source in sources for label in source.labels]


def _cycle(sources: Sequence[Source], names: list[str], months: pd.DatetimeIndex) -> Layering | None:
    """Twelve layers, one for each calendar month. Dated ones are a series if they cover the run."""
    stamps = np.array(
        [time for source in sources if source.times is not None for time in source.times], "M8[M]"
    )
    numbers: list[int] | None = (stamps.astype(int) % 12 + 1).tolist()
    notes = []
    if len(stamps) == len(names) and len(set(numbers or ())) == 12:
        if np.isin(months.values.astype(stamps.dtype), stamps).all():
            return None
        notes = [f"The twelve months from {stamps.min()} serve as the seasonal cycle of every year."]
    elif len(stamps):  # the dates came from the file's name, so month names on its bands win
        numbers = calendar_months(names) if len(sources) == 1 else None
    else:
        in_order = all(len(source.labels) == 12 for source in sources)
        numbers = calendar_months(names) or list(range(1, 13)) * len(sources) * in_order
    if not numbers:
        return None
    layering = _undated(sources, "month", MONTH_NAMES, [number - 1 for number in numbers])
    return replace(layering, labels=np.arange(1, 13), notes=notes)


def _undated(sources: Sequence[Source], dim: str | None, labels: Sequence[str], order: list[int]) -> Layering:
    slots = np.split(np.array(order), np.cumsum([len(source.labels) for source in sources])[:-1])
    refuse_repeats(sources, slots, labels)
    return Layering(dim, labels, np.eye(len(labels), dtype=np.float32), slots)
