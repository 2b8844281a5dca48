"""What a learner is given."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

# Older lags are averaged in ever wider bins for the learners that take a flat row.
BIN_EDGES = (0, 1, 2, 3, 5, 8, 14, 24, 40)


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` indices, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


@dataclass(frozen=True)
class Predictors:
    """`sequence` is (row, channel, lag), oldest lag first. Its first `direct` channels are whole series
    and the rest are components. `context` is (row, feature), and starts with the season's cosine and sine.
    """

    sequence: np.ndarray
    context: np.ndarray
    direct: int

    def __len__(self) -> int:
        return len(self.context)

    def __getitem__(self, rows: slice | np.ndarray) -> "Predictors":
        return Predictors(self.sequence[rows], self.context[rows], self.direct)

    def without_components(self) -> "Predictors":
        return Predictors(self.sequence[:, : self.direct], self.context, self.direct)

    @cached_property
    def binned(self) -> np.ndarray:
        """(row, channel, bin), newest first and scaled down with age, since older values matter less."""
        lags = self.sequence.shape[-1]
        starts = np.array([edge for edge in BIN_EDGES if edge < lags])
        sums = np.add.reduceat(self.sequence[..., ::-1], starts, axis=-1, dtype=np.float64)
        return sums / (np.diff(starts, append=lags) * np.sqrt(1 + np.arange(len(starts))))

    @property
    def flat(self) -> np.ndarray:
        return np.hstack([self.binned.reshape(len(self), -1), self.context])
