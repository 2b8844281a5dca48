import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from gridet.analysis.comparison.score_rows import series_moments
from gridet.analysis.statistics import scores
from gridet.analysis.statistics.scores import Moments


@pytest.fixture
def pair():
    random = np.random.default_rng(1)
    observed = random.gamma(4, 10, (30, 5)).astype(np.float32)
    predicted = (0.8 * observed + random.normal(5, 6, observed.shape)).astype(np.float32)
    observed[3, :2] = predicted[7, 1:] = np.nan
    return observed, predicted


def test_scores_equal_scikit_learn_and_scipy_on_the_complete_pairs(pair):
    x, y = (side[np.isfinite(pair[0] + pair[1])].astype(float) for side in pair)
    line = stats.linregress(x, y)
    expected = {
        "rmse": metrics.root_mean_squared_error(x, y),
        "mae": metrics.mean_absolute_error(x, y),
        "nse": metrics.r2_score(x, y),
        "bias": y.mean() - x.mean(),
        "r": line.rvalue,
        "slope": line.slope,
        "origin_slope": np.linalg.lstsq(x[:, None], y)[0][0],
        "kge": 1 - np.linalg.norm([line.rvalue - 1, y.std() / x.std() - 1, y.mean() / x.mean() - 1]),
    }
    assert {name: getattr(Moments.of(*pair), name) for name in expected} == pytest.approx(expected)
    assert scores.rmse(*pair) == pytest.approx(expected["rmse"])


def test_pooled_cells_equal_all_pairs_with_weights_as_repeats(pair):
    repeats = [1, 2, 3, 0, 1]
    whole = Moments.of(*(side.repeat(repeats, 1) for side in pair))
    np.testing.assert_allclose(Moments.of(*pair, 0).pooled(repeats).stacked()[1:], whole.stacked()[1:])


def test_undefined_scores_are_nan():
    assert np.isnan(
        [scores.r([0.1] * 3, [1, 2, 3]), scores.rmse([np.nan], [1]), scores.nse([2, 2], [1, 3])]
    ).all()


def test_compiled_moments_equal_the_plain_ones(pair):
    months = np.arange(30) % 20  # some groups have one member, and so no anomaly
    raw, anomaly = series_moments(*pair, months)
    shared = [np.where(np.isfinite(pair[0] + pair[1]), side, np.nan) for side in pair]
    plain = Moments.of(*(scores.anomalies(side, months) for side in shared), 0)
    np.testing.assert_allclose(raw.stacked(), Moments.of(*pair, 0).stacked())
    np.testing.assert_allclose(anomaly.stacked(), plain.stacked(), atol=1e-9)
