"""How far the station model lies from real ET."""

from collections.abc import Sequence

import numpy as np

from gridet.physics.fao56 import Values
from gridet.physics.fitted import FITTED
from gridet.physics.settings import ModelSettings

# Assumed: the share by which other water may be off where it is inferred, not declared.
EXTRA_WATER_DOUBT = 0.5
# Between the values at which one and three years of Spain alone hold 90% of the full record's months.
CLIMATE_DOUBT = 0.7
# Assumed: the share of ET by which a month may be off if its rain is the normal, or a reanalysis's.
FILLED_DOUBT, REANALYSIS_DOUBT = 0.6, 0.3


def model_error(*, et: Values, epa: Values, extra_water: Values = 0, settings: ModelSettings) -> Values:
    """The half-width of the interval around `et` that holds 90% of months at towers, in mm a month.

    `extra_water` is the part of `et` that rests on inferred irrigation.
    """
    return half_width(FITTED["error"][settings.method], et, epa, extra_water)


def half_width(coefficients: Sequence[float], et: Values, epa: Values, extra_water: Values) -> Values:
    floor, of_et, of_epa = coefficients
    return floor + of_et * et + of_epa * epa + EXTRA_WATER_DOUBT * extra_water


def input_error(*, et: Values, doubt: Values, filled: Values, reanalysis: Values) -> Values:
    """The half-width, in mm a month, that comes of a short baseline and of rain that was not measured.

    Args:
        et: Actual ET, in mm a month.
        doubt: `Climate.doubt`.
        filled: The share of the month's rain that was filled, from 0 to 1.
        reanalysis: The share that came from a reanalysis.

    >>> float(input_error(et=50, doubt=0, filled=0.25, reanalysis=0))
    15.0
    """
    variance = (CLIMATE_DOUBT * doubt) ** 2 + FILLED_DOUBT**2 * filled + REANALYSIS_DOUBT**2 * reanalysis
    return et * np.sqrt(variance)
