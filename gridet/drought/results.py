"""What a drought assessment gives, and the parts that tables and grids share."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from gridet.drought import classes
from gridet.drought.events import REGION, event_table
from gridet.drought.indices import apply_fit, fit_drought
from gridet.drought.recipes import index_names, label
from gridet.drought.satellite import Agreement
from gridet.drought.saved_fit import regional_part
from gridet.drought.settings import DroughtSettings

DRY_CLASSES = [name.replace(" ", "_") for name in classes.NAMES[:3]]
# A smaller share of the region does not speak for the whole.
LEAST_AREA = 0.5


@dataclass(frozen=True)
class Drought:
    """`indices` is (time, station) or (time, y, x). `regional` has the indices of the region's mean weather.

    `events` are each station's, or for a grid the region's. `maps` holds each place's count of events, its
    longest and its worst. `fit` can be passed in again. `table` (the indices, a row for each station and
    month), `weights` and `changes` are for stations only.
    """

    indices: xr.Dataset
    fit: xr.Dataset
    regional: pd.DataFrame
    areas: pd.DataFrame
    events: pd.DataFrame
    regional_events: pd.DataFrame
    maps: xr.Dataset
    notes: list[str]
    table: pd.DataFrame | None = None
    weights: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None
    satellites: dict[str, Agreement] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return index_names(self.indices)

    @property
    def places(self) -> int:
        return self.indices[self.names[0]][0].size

    def summary(self) -> list[str]:
        """Each index in the last month that has it, as the command prints it."""
        dates = self.regional["date"]
        lines = [f"{dates.iloc[0]:%Y-%m} to {dates.iloc[-1]:%Y-%m}, fitted on {self.fit.attrs['reference']}."]
        for name in self.names:
            values = self.regional.set_index("date")[name].dropna()
            dry = self.areas[self.areas["index"] == name].set_index("date")[DRY_CLASSES].sum(axis=1)
            if pd.isna(date := values.index.union(dry.index).max()):
                continue
            states = (
                [f"{values[date]:+.2f}" + " for the region" * (self.places > 1)] if date in values else []
            )
            if self.places > 1 and date in dry:
                states.append(
                    f"{dry[date]:.0%} of {'its area' if states else 'the area with a value'} in drought"
                )
            line = f"{label(name)} in {date:%Y-%m}: {', '.join(states)}"
            events = self.regional_events[self.regional_events["index"] == name]
            if len(events):
                worst = events.loc[events["severity"].idxmax()]
                line += f"; worst drought {worst['start']:%Y-%m} to {worst['end']:%Y-%m}"
            lines.append(line + ".")
        for product, agreement in self.satellites.items():
            scores = agreement.scores[agreement.scores["station"] == REGION].dropna(subset="r")
            listed = ", ".join(
                f"{name} {r:.2f}" for name, r in zip(scores["variable"], scores["r"], strict=True)
            )
            lines.append(f"Correlation of {product} with the gauges' mean: {listed}.")
        return lines


def regional_indices(
    means: xr.Dataset, settings: DroughtSettings, reused: xr.Dataset | None
) -> tuple[pd.DataFrame, xr.Dataset, pd.DataFrame]:
    """The table, fit and events of the region's mean weather, which is not the mean of its indices."""
    fit = fit_drought(means, settings) if reused is None else regional_part(reused)
    indices = apply_fit(means, fit, settings.most_filled)
    months = means.indexes["time"]
    columns = {name: array.to_numpy() for name, array in (dict(means) | dict(indices)).items()}
    events = [
        event_table(name, columns[name][:, None], months, pd.Index([REGION])) for name in index_names(fit)
    ]
    return pd.DataFrame({"date": months, **columns}), fit, pd.concat(events, ignore_index=True)


def filled_window_notes(count: int, place: str, settings: DroughtSettings) -> list[str]:
    """A sentence if too much rain was filled in `count` months of a "station" or "cell"."""
    sentence = (
        f"Rain was gap-filled in {count:,} {place}-months. An index is missing where over "
        f"{settings.most_filled:.0%} of its window was filled; --most-filled 1 computes it all the same."
    )
    return [sentence] if count else []


def area_table(areas: dict[str, np.ndarray], months: pd.DatetimeIndex) -> pd.DataFrame:
    """From each index's (month, class) shares of the region, to shares of the area that has a value."""
    tables = []
    for name, area in areas.items():
        known = area.sum(axis=1) >= LEAST_AREA - 1e-9
        shares = area[known] / area[known].sum(axis=1, keepdims=True)
        columns = {
            title.replace(" ", "_"): share for title, share in zip(classes.NAMES, shares.T, strict=True)
        }
        tables.append(pd.DataFrame({"index": name, "date": months[known], **columns}))
    return pd.concat(tables, ignore_index=True)
