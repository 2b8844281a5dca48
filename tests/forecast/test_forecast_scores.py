"""Scores against scikit-learn, SciPy and their definitions."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from gridet.forecast import forecast
from gridet.forecast.backtests.tally import diebold_mariano
from gridet.forecast.intervals.methods import coverage_width
from gridet.forecast.learners.colony import forage


@pytest.fixture(scope="module")
def result(make_series):
    return forecast(make_series(240), backtest=True, horizon=12)


def test_scores_follow_from_the_backtest_rows(result):
    scores = result.scores.set_index(["model", "lead"])
    for (model, lead), rows in result.backtest.groupby(["model", "lead"]):
        observed, predicted, lower, upper = (
            rows[name] for name in ("observed", "forecast", "lower", "upper")
        )
        rmse, mae = (
            metrics.root_mean_squared_error(observed, predicted),
            metrics.mean_absolute_error(observed, predicted),
        )
        r2 = metrics.r2_score(observed, predicted)
        pinball = metrics.mean_pinball_loss(observed, lower, alpha=0.05) + metrics.mean_pinball_loss(
            observed, upper, alpha=0.95
        )
        expected = {
            "rmse": rmse,
            "mse": rmse**2,
            "mae": mae,
            "mape": 100 * metrics.mean_absolute_percentage_error(observed, predicted),
            "r": stats.pearsonr(observed, predicted).statistic,
            "r2": r2,
            "nse": r2,
            "ca": 0.33 * (rmse + mae + 1 - r2),
            "skill": 1 - rmse / scores.loc[("climatology", lead), "rmse"],
            "picp": observed.between(lower, upper).mean(),
            "nmpiw": (upper - lower).mean() / np.ptp(observed),
            "winkler": pinball / 0.05,
            "anova_f": stats.f_oneway(observed, predicted).statistic,
            "anova_p": stats.f_oneway(observed, predicted).pvalue,
            "r2_fall": 1 - r2 / scores.loc[(model, 1), "r2"],
        }
        assert scores.loc[(model, lead), list(expected)].to_dict() == pytest.approx(expected, abs=1e-8)


def test_baselines_are_what_their_names_say(result, make_series):
    flow = make_series(240).set_index("date")["flow"]
    rows = result.backtest.query("lead == 3").set_index("date")
    assert rows.query("model == 'persistence'")["forecast"].to_numpy() == pytest.approx(
        flow.shift(3)[194:].to_numpy()
    )
    means = flow[:192].groupby(flow.index[:192].month).mean()
    assert rows.query("model == 'climatology'")["forecast"].to_numpy() == pytest.approx(
        means[flow.index[194:].month].to_numpy()
    )


def test_the_holdout_is_the_last_ten_steps_from_one_origin(result):
    rows = result.backtest.query("model == 'default'")
    dates = np.sort(rows["date"].unique())
    path = rows.set_index(["date", "lead"]).loc[list(zip(dates[-10:], range(1, 11), strict=True))]
    holdout = result.holdout.query("model == 'default'")
    assert list(holdout["steps"]) == [5, 7, 10] and (holdout["origin"] == dates[-11]).all()
    for steps, rmse in zip(holdout["steps"], holdout["rmse"], strict=True):
        assert rmse == pytest.approx(
            metrics.root_mean_squared_error(path["observed"][:steps], path["forecast"][:steps])
        )


def test_diebold_mariano_keeps_its_size_when_errors_overlap():
    noise = np.random.default_rng(0).normal(size=(400, 604))
    gains = np.lib.stride_tricks.sliding_window_view(noise, 5, axis=1).sum(-1)
    assert np.mean([diebold_mariano(row, 5)[1] < 0.05 for row in gains]) < 0.1
    assert np.mean([diebold_mariano(row + 1, 5)[1] < 0.05 for row in gains]) > 0.95


def test_cwc_penalises_only_a_lack_of_coverage():
    assert coverage_width(0.3, 0.96, 0.95) == 0.3
    assert coverage_width(0.3, 0.93, 0.95) == pytest.approx(0.3 * (1 + np.e))
    assert coverage_width(0.3, 0.97, 0.95, training=True) == pytest.approx(0.3 * (1 + 1 / np.e))


def test_the_bees_find_the_lowest_of_many_minima():
    def rastrigin(point):
        x = 5 * (point - 0.3)
        return np.sum(x**2 + 10 * (1 - np.cos(2 * np.pi * x)))

    assert forage(rastrigin, 3, 150, seed=0) == pytest.approx(0.3, abs=0.02)
