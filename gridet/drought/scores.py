"""Normal scores under each distribution: the value with the same probability in a standard normal.

Each function takes `totals` (row, place), each row's calendar month from 0, and parameters of (month, place).
It fills `out`, with NaN where the total or the fit is missing.

The inner loops run over places and call no library, so the processor takes several places at once.
SciPy's special functions would add minutes on a country at 2 km.
"""

import math

import numpy as np

from gridet.compiled import kernel

# From this shape on, the saddlepoint formula gives the score to within 1e-4.
SADDLEPOINT_SHAPE = 6.0
# Below it, this many terms give the probability to within 1e-6.
SERIES_TERMS = 48


@kernel(inline="always")
def _within(value: float, low: float, high: float) -> float:
    """NaN stays NaN."""
    value = low if value < low else value
    return high if value > high else value


@kernel(inline="always")
def _log(value: float) -> float:
    """The natural logarithm of a positive number, to ten digits."""
    bits = np.float64(value).view(np.int64)
    power = (bits - 0x3FE6A09E667F3BCD) >> 52  # of two, such that the rest lies from sqrt(1/2) to sqrt(2)
    rest = np.int64(bits - (power << 52)).view(np.float64)
    ratio = (rest - 1) / (rest + 1)
    square = ratio * ratio
    series = 1 / 3 + square * (1 / 5 + square * (1 / 7 + square * (1 / 9 + square / 11)))
    return np.int32(power) * math.log(2) + 2 * ratio * (1 + square * series) + (value - value)


@kernel(inline="always")
def _probit(probability: float) -> float:
    return _score_of_odds(_log(_within(probability, 1e-9, 1) / _within(1 - probability, 1e-9, 1)))


@kernel(inline="always")
def _score_of_odds(log_odds: float) -> float:
    """A fitted ratio of polynomials, exact to 2e-6 out to odds of 1,000 to 1."""
    square = log_odds * log_odds
    above = 0.626655276 + square * (0.0599984771 + square * (0.00118799866 + square * 2.97846217e-6))
    return log_odds * above / (1 + square * (0.113621944 + square * (0.0029639665 + square * 1.28729525e-5)))


@kernel(fastmath={"contract"})
def normal_scores(totals: np.ndarray, months: np.ndarray, parameters: np.ndarray, out: np.ndarray) -> None:
    for row, month in enumerate(months):
        location, scale = parameters[0, month], parameters[1, month]
        for place in range(totals.shape[1]):
            out[row, place] = (totals[row, place] - location[place]) / scale[place]


@kernel(fastmath={"arcp", "contract"})
def logistic_scores(totals: np.ndarray, months: np.ndarray, parameters: np.ndarray, out: np.ndarray) -> None:
    for row, month in enumerate(months):
        location, scale, shape = parameters[0, month], parameters[1, month], parameters[2, month]
        for place in range(totals.shape[1]):
            base = 1 - shape[place] * (totals[row, place] - location[place]) / scale[place]
            log_odds = -_log(_within(base, 1e-30, 1e30)) / shape[place]
            out[row, place] = _score_of_odds(_within(log_odds, -20, 20))


def gamma_scores(totals: np.ndarray, months: np.ndarray, parameters: np.ndarray, out: np.ndarray) -> None:
    """A negative scale mirrors the distribution."""
    _scores_by_saddlepoint(totals, months, parameters, out)
    if (parameters[2] < SADDLEPOINT_SHAPE).any():
        _scores_by_series(totals, months, parameters, out)


@kernel(fastmath={"arcp", "contract"})
def _scores_by_saddlepoint(
    totals: np.ndarray, months: np.ndarray, parameters: np.ndarray, out: np.ndarray
) -> None:
    """Barndorff-Nielsen's r*, and a quadratic fitted to its error, which falls as shape^-1.5."""
    inverse_mean, root = 1 / (parameters[1] * parameters[2]), np.sqrt(parameters[2])
    for row, month in enumerate(months):
        for place in range(totals.shape[1]):
            ratio = (totals[row, place] - parameters[0, month, place]) * inverse_mean[month, place]
            ratio = _within(ratio, 1e-30, 1e30)
            eta = math.copysign(math.sqrt(2 * abs(ratio - 1 - _log(ratio))), ratio - 1)
            near, small = _within(eta, -1.5, 1.5), 1 / root[month, place]
            # log((ratio - 1) / eta) / eta, to within 2e-5
            bend = 0.333338 + near * (-0.027796 + near * (-0.000649 + near * (0.001129 - near * 0.000244)))
            error = (0.008 + near * (0.003 - 0.0017 * near)) * small * small
            score = eta * root[month, place] + (bend + error) * small
            out[row, place] = -score if inverse_mean[month, place] < 0 else score


@kernel(fastmath={"arcp", "contract"})
def _scores_by_series(
    totals: np.ndarray, months: np.ndarray, parameters: np.ndarray, out: np.ndarray
) -> None:
    """Where the shape a is small: the probability is x^a e^-x (1 / a! + x / (a + 1)! + ...)."""
    for month in range(12):
        location, scale, shape = parameters[0, month], parameters[1, month], parameters[2, month]
        places = np.flatnonzero(shape < SADDLEPOINT_SHAPE)
        count = len(places)
        factors, ceiling = np.empty((SERIES_TERMS, count)), np.empty(count)
        a, x, power, series = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
        for i, place in enumerate(places):
            a[i], factors[0, i] = shape[place], 1 / math.gamma(shape[place] + 1)
            ceiling[i] = a[i] + 4 * math.sqrt(a[i]) + 10
        for term in range(1, SERIES_TERMS):
            for i in range(count):
                factors[term, i] = factors[term - 1, i] / (a[i] + term)
        for row in np.flatnonzero(months == month):
            for i, place in enumerate(places):
                x[i] = _within((totals[row, place] - location[place]) / scale[place], 1e-300, ceiling[i])
            for i in range(count):
                power[i], series[i] = a[i] * _log(x[i]) - x[i], 0.0
            for term in range(SERIES_TERMS - 4, -1, -4):
                four = factors[term : term + 4]
                for i in range(count):
                    rest = (series[i] * x[i] + four[3, i]) * x[i] + four[2, i]
                    series[i] = (rest * x[i] + four[1, i]) * x[i] + four[0, i]
            for i in range(count):
                series[i] *= math.exp(power[i])
            for i in range(count):
                series[i] = _probit(series[i])
            for i, place in enumerate(places):
                out[row, place] = -series[i] if scale[place] < 0 else series[i]


@kernel()
def count_zeros(
    totals: np.ndarray, months: np.ndarray, dry_share: np.ndarray, at_zero: float, scores: np.ndarray
) -> None:
    """Turn `scores` among the wet totals into scores among all. A zero has `at_zero` of `dry_share` below."""
    for row, month in enumerate(months):
        for place in range(totals.shape[1]):
            dry, zero = dry_share[month, place], totals[row, place] <= 0
            if (dry > 0 or zero) and not math.isnan(scores[row, place]):
                wet = (1 - dry) * math.erfc(-scores[row, place] / math.sqrt(2)) / 2
                scores[row, place] = _probit(at_zero * dry if zero else dry + wet)
