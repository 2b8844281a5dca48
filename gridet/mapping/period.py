"""The three spans of a run: its record, the baseline within it, and the months that are mapped."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gridet.errors import InputError
from gridet.physics.years import YEAR, Years, within
from gridet.timesteps import MAX_MONTHS

# With fewer years than this, the summary says that the climate is poorly known.
SHORT_BASELINE = 10


@dataclass(frozen=True)
class Period:
    """`record` is every month that the model steps through. `None` stands for all of its years.

    An update maps only the months from `since`.
    """

    record: pd.DatetimeIndex
    years: Years | None = None
    baseline: Years | None = None
    since: pd.Timestamp | None = None

    @property
    def mapped(self) -> slice:
        """The steps of the record that the output holds."""
        steps = np.flatnonzero(
            within(self.record, self.years) & (self.record >= (self.since or self.record[0]))
        )
        return slice(int(steps[0]), int(steps[-1]) + 1)

    @property
    def months(self) -> pd.DatetimeIndex:
        """The months that the output holds."""
        return self.record[self.mapped]

    @property
    def in_baseline(self) -> np.ndarray:
        """Whether each month of the record is one of the baseline's."""
        return within(self.record, self.baseline)

    def between(self, first: pd.Timestamp, last: pd.Timestamp) -> Self:
        return replace(self, record=self.record[(self.record >= first) & (self.record <= last)])

    def checked(self, covered_by: str) -> Self:
        """Refuse what cannot be run. `covered_by` completes "... only from 2001-01 to 2005-06"."""
        if len(self.record) < YEAR:
            raise InputError(
                f"A map needs 12 months in a row, and {covered_by} over only {len(self.record)}. "
                "Add stations or years."
            )
        first, last = self.record[[0, -1]]
        span = f"{first:%Y-%m} to {last:%Y-%m}"
        if len(self.record) > MAX_MONTHS:
            raise InputError(
                f"{span} is {len(self.record):,} months; the limit is {MAX_MONTHS:,}. Give fewer."
            )
        for option, asked in (("years", self.years), ("baseline", self.baseline)):
            if asked and (asked[0] < first.year or asked[1] > last.year):
                start, end = max(asked[0], first.year), min(asked[1], last.year)
                fit = f"{start}-{end}" if start <= end else f"{first.year}-{last.year}"
                raise InputError(
                    f"--{option} asks for {asked[0]}-{asked[1]}, but {covered_by} only from {span}. "
                    f"Use --{option} {fit}."
                )
        if self.in_baseline.sum() < YEAR:
            raise InputError(
                f"A baseline needs 12 months, and --baseline holds {self.in_baseline.sum()} of those from "
                f"{span}. Give it more years."
            )
        return self

    def facts(self) -> dict[str, Any]:
        """The baseline, as run.json gives it."""
        months = self.record[self.in_baseline]
        first, last = months[[0, -1]].strftime("%Y-%m")
        return {"first_month": first, "last_month": last, "years": round(len(months) / YEAR, 2)}

    def caveats(self) -> list[str]:
        count = int(self.in_baseline.sum())
        if count >= SHORT_BASELINE * YEAR:
            return []
        return [
            f"The climate is poorly known, since the baseline has only {count} months. The interval is wider "
            "for that, and water other than rain shows only where it is beyond doubt."
        ]
