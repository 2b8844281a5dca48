"""What one month hands to the next."""

from typing import NamedTuple

import numpy as np


class State(NamedTuple):
    """Arrays of (place,), but for one."""

    top_water: np.ndarray  # mm in the upper soil
    deep_water: np.ndarray  # mm within reach of deep roots
    last_tmean: np.ndarray
    last_ndvi: np.ndarray
    last_humid: np.ndarray  # how much more humid than usual the last month's air was
    recent_cover: np.ndarray  # (year, 12, place): the last years' green cover, from January
    watered: np.ndarray  # the share of the land that this year is inferred to have other water
