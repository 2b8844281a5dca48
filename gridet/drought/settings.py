"""Settings of the drought indices."""

from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import Field

from gridet.analysis.periods import MOST_FILLED
from gridet.settings import Settings

LONGEST_SCALE = 120


class DroughtSettings(Settings):
    scales: tuple[Annotated[int, Field(ge=1, le=LONGEST_SCALE)], ...] = Field(
        default=(1, 9, 24), min_length=1, description="The windows, in months."
    )
    indices: tuple[Literal["spi", "spei", "esi"], ...] = Field(
        default=(), description="The indices to compute. Default: all that the input allows."
    )
    distribution: Literal["gamma", "pearson3"] = Field(
        default="gamma", description="The distribution behind SPI."
    )
    estimator: Literal["pwm", "ml"] = Field(
        default="pwm",
        description="How gamma is fitted: unbiased probability-weighted moments, or maximum likelihood.",
    )
    zeros: Literal["centre", "top", "ignore"] = Field(
        default="centre", description="Where a total of zero stands within the probability of zeros."
    )
    reference: tuple[int, int] | None = Field(
        default=None, description="The first and last year to fit on. Default: the whole record."
    )
    most_filled: float = Field(
        default=MOST_FILLED,
        ge=0,
        le=1,
        description="An index is missing if more than this share of its rain was gap-filled.",
    )

    def within(self, measured: pd.DatetimeIndex) -> Self:
        """With the years of these months as the reference period, unless one is stated."""
        if self.reference or measured.empty:
            return self
        return self.model_copy(update={"reference": (measured[0].year, measured[-1].year)})
