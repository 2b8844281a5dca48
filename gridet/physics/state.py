"""What one month hands to the next."""

from typing import NamedTuple

import numpy as np


class State(NamedTuple):
    """Arrays of (place,), or of (12, place) from January."""

    top_water: np.ndarray  # mm in the upper soil
    deep_water: np.ndarray  # mm within reach of deep roots
    last_tmean: np.ndarray
    last_humid: np.ndarray  # how much more humid than usual the last month's air was
    last_ndvi: np.ndarray  # each calendar month's latest
    usual_cover: np.ndarray  # each calendar month's green cover, over the last years
