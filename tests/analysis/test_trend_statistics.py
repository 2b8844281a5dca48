import numpy as np
import pymannkendall
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gridet.analysis.statistics.kendall import mann_kendall
from gridet.analysis.statistics.lines import fit_line
from gridet.analysis.statistics.significance import false_discovery, pettitt, trend_classes


def test_ties_are_corrected():
    test = mann_kendall(range(6), [1, 2, 2, 3, 3, 3])
    assert (test.s, round(test.variance, 3), round(test.p, 4)) == (11, 23.667, 0.0398)


@given(st.integers(0, 10**6), st.integers(5, 70), st.sampled_from([0, 1, 9]), st.sampled_from([0, 0.2]))
def test_equal_to_scipy_and_pymannkendall_with_gaps_ties_and_outliers(seed, length, digits, gaps):
    random = np.random.default_rng(seed)
    years = 1950 + np.cumsum(random.integers(1, 4, length))
    values = (0.05 * years + 3 * random.standard_t(1.5, (4, length))).round(digits)
    values[::2, 4:][random.random((2, length - 4)) < gaps] = np.nan
    line, test = fit_line(years, values), mann_kendall(years, values)
    for index, series in enumerate(values):
        x, y = years[np.isfinite(series)], series[np.isfinite(series)]
        sen, peer, ols = stats.theilslopes(y, x), pymannkendall.original_test(y), stats.linregress(x, y)
        expected = [sen.slope, sen.low_slope, sen.high_slope, peer.s, peer.var_s, peer.p]
        np.testing.assert_allclose([part[index] for part in test[:6]], expected, atol=1e-12)
        own = [part[index] for part in line[:5]]
        expected = [ols.slope, ols.intercept, ols.stderr, ols.pvalue, ols.rvalue**2]
        np.testing.assert_allclose(own, expected, rtol=1e-6, atol=1e-9)


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
def test_hamed_rao_equals_pymannkendall_and_falls_back_on_a_negative_variance():
    noise = np.random.default_rng(0).normal(size=(150, 31))
    lean = np.repeat([0.9, -0.9], 75)[:, None]
    values = noise[:, 1:] + lean * noise[:, :-1] + 0.1 * np.arange(30)
    test, plain = mann_kendall(range(30), values, hamed_rao=True), mann_kendall(range(30), values)
    peers = [pymannkendall.hamed_rao_modification_test(series) for series in values]
    negative = np.array([peer.var_s <= 0 for peer in peers])
    assert negative.any() and (test.variance > plain.variance).any()
    np.testing.assert_array_equal(test.fallback, negative)
    np.testing.assert_allclose(test.p, np.where(negative, plain.p, [peer.p for peer in peers]), atol=1e-12)


def test_seasonal_equals_pymannkendall():
    values = (np.random.default_rng(2).normal(size=96) * 3 + np.arange(96) * 0.02).round(1)
    values[17] = np.nan
    test = mann_kendall(range(8), values.reshape(8, 12).T, seasonal=True)
    peer = pymannkendall.seasonal_test(values)
    assert (test.s, test.variance, test.p, test.slope) == pytest.approx(
        (peer.s, peer.var_s, peer.p, peer.slope)
    )


def test_flat_straight_and_short_series():
    values = [[0.1] * 8, np.arange(8) * 2.0, [1, 2, *[np.nan] * 6]]
    line, test = fit_line(range(8), values), mann_kendall(range(8), values)
    np.testing.assert_array_equal([line.slope, test.slope], [[0, 2, np.nan]] * 2)
    np.testing.assert_array_equal(trend_classes(line.slope, line.p), [0, 2, np.nan])
    assert test.p[0] == 1


def test_false_discovery_equals_scipy():
    p = np.random.default_rng(3).random((7, 9)) ** 3
    p[2] = np.nan
    known = np.isfinite(p)
    np.testing.assert_allclose(false_discovery(p)[known], stats.false_discovery_control(p[known]))
    assert np.isnan(false_discovery(p)[2]).all()


def test_pettitt_finds_a_step():
    change = pettitt(range(1991, 2011), [1, 2] * 4 + [5, 6] * 6)
    # Every one of the 8 x 12 pairs across the step agrees, so K is 96.
    assert change == pytest.approx((1998, 2 * np.exp(-6 * 96**2 / 8400), 1.5, 5.5))
