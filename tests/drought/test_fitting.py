import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from gridet import InputError
from gridet.drought import BOUND, DroughtSettings, IndexFit, apply_fit, fit_drought, fit_index, rolling_totals
from gridet.drought.classes import NO_CLASS, STEP, class_areas, class_codes, rounded
from gridet.drought.events import event_maps, find_events
from gridet.drought.samples import Sample
from gridet.drought.thiessen import Thiessen


def januaries(values):
    return np.array(values, float)[:, None], np.ones(len(values), int)


@pytest.mark.parametrize("scale", [1, 12])
@pytest.mark.parametrize(
    ("file", "column", "index", "distribution"),
    [("wichita_spi", "precip", "spi", "gamma"), ("balance_spei", "balance", "spei", "log-logistic")],
)
def test_it_matches_the_spei_package_of_r(shared, file, column, index, distribution, scale):
    table = pd.read_csv(shared / "drought" / f"{file}.csv", parse_dates=["date"])
    totals = rolling_totals(table[[column]].to_numpy(), scale)
    # R leaves zeros out of the fit and scores them minus infinity.
    ours = fit_index(totals, table["date"], distribution, zeros="ignore").standardise(totals, table["date"])
    np.testing.assert_allclose(ours[:, 0], table[f"{index}_{scale}"].clip(-BOUND), atol=1e-4)


@pytest.mark.parametrize(("zeros", "expected"), [("centre", -0.524), ("top", 0.253)])
def test_a_rainless_january_after_18_in_30(zeros, expected):
    fit = fit_index(*januaries([0] * 18 + list(range(1, 13))), zeros=zeros)
    assert fit.standardise(*januaries([0])).item() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("distribution", ["gamma", "pearson3"])
def test_a_zero_or_a_deluge_beyond_the_reference_stops_at_the_bound(distribution):
    fit = fit_index(*januaries(np.arange(20, 50)), distribution)
    assert fit.standardise(*januaries([0, 1e6])).ravel() == pytest.approx([-BOUND, BOUND])


@pytest.mark.parametrize("sample", [[0] * 30, [0] * 27 + [1, 2, 3], [7] * 30, [np.nan] * 30])
def test_a_month_that_cannot_be_fitted_is_missing(sample):
    assert np.isnan(fit_index(*januaries(sample)).standardise(*januaries([0, 5]))).all()


@pytest.mark.parametrize("shape", [0.05, 0.7, 2, 5.99, 6, 30, 1e4, 1e9])
def test_the_gamma_index_is_exact_for_any_shape(shape):
    scores = np.linspace(-3.05, 3.05, 611)
    fit = IndexFit(np.array([0, 1, shape, 0, 30])[:, None, None] * np.ones((12, 1)))
    ours = fit.standardise(*januaries(special.gammaincinv(shape, special.ndtr(scores))))
    np.testing.assert_allclose(ours[:, 0], scores, atol=1.5e-4)


@pytest.mark.parametrize("shape", [-0.9, -0.2, -1e-6, 1e-6, 0.01, 0.5])
def test_the_log_logistic_index_is_exact_for_any_shape(shape):
    scores = np.linspace(-3.05, 3.05, 611)
    fit = IndexFit(np.array([5, 2, shape, 0, 30])[:, None, None] * np.ones((12, 1)), "log-logistic")
    totals = 5 - 2 * np.expm1(-shape * special.logit(special.ndtr(scores))) / shape
    np.testing.assert_allclose(fit.standardise(*januaries(totals))[:, 0], scores, atol=1e-5)
    assert fit.standardise(*januaries([-1e9, 1e9])).ravel() == pytest.approx([-BOUND, BOUND])


@pytest.mark.parametrize("shape", [0.4, 3, 40])
def test_zeros_take_their_share_of_the_probability(shape):
    totals = stats.gamma(shape).ppf(np.linspace(1e-6, 0.998, 200))
    fit = IndexFit(np.array([0, 1, shape, 0.1, 30])[:, None, None] * np.ones((12, 1)))
    expected = stats.norm.ppf(0.1 + 0.9 * stats.gamma(shape).cdf(totals))
    np.testing.assert_allclose(fit.standardise(*januaries(totals))[:, 0], expected, atol=1.5e-4)


@given(st.integers(6, 140))
def test_samples_of_any_length_have_scipys_moments(years):
    totals = np.random.default_rng(years).gamma(2, 10, (years, 9))
    totals[years // 2, ::2] = np.nan
    sample = Sample.of(totals, np.zeros(years, int))
    expected = stats.lmoment(totals, [1, 2, 3], nan_policy="omit")
    np.testing.assert_allclose([sample.mean[0], sample.l_scale[0], sample.l_skewness[0]], expected, atol=1e-9)


@pytest.mark.parametrize("sign", [1, -1])
def test_pearson_iii_has_the_samples_l_moments(sign):
    sample = 300 + sign * np.random.default_rng(0).gamma(3, 10, 40)
    location, scale, shape = fit_index(*januaries(sample), "pearson3").parameters[:3, 0, 0]
    fitted = stats.pearson3(sign * 2 / shape**0.5, location + shape * scale, abs(scale) * shape**0.5)
    moments = [
        integrate.quad(lambda p, n=n: fitted.ppf(p) * special.eval_sh_legendre(n, p), 0, 1)[0]
        for n in range(3)
    ]
    assert moments == pytest.approx(stats.lmoment(sample, [1, 2, 3], standardize=False), rel=2e-4)
    ours = fit_index(*januaries(sample), "pearson3").standardise(*januaries(sample))[:, 0]
    np.testing.assert_allclose(ours, stats.norm.ppf(fitted.cdf(sample)).clip(-BOUND, BOUND), atol=2e-4)


def rain_on(dates):
    return xr.Dataset({"precip": ("time", np.random.default_rng(0).gamma(3, 9, len(dates)))}, {"time": dates})


def test_a_climate_models_calendar_gives_the_same_index():
    usual, model = (
        rain_on(xr.date_range("2000-03", periods=99, freq="MS", calendar=name))
        for name in ("standard", "360_day")
    )
    indices = (apply_fit(data, fit_drought(data, DroughtSettings()), 0)["spi_9"] for data in (usual, model))
    np.testing.assert_array_equal(*indices)


@pytest.mark.parametrize(
    "dates",
    [pd.date_range("2000", periods=900), pd.date_range("2000", periods=99, freq="MS").delete(50), range(99)],
)
def test_days_or_a_month_left_out_are_not_summed_as_months(dates):
    with pytest.raises(InputError, match="one for each month"):
        fit_drought(rain_on(dates), DroughtSettings(scales=[3]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rolling_totals(np.ones(9), 0), "at least 1"),
        (lambda: fit_index(np.ones(12), np.arange(1, 13)), "month, place"),
        (lambda: fit_index(np.ones((12, 1)), np.arange(12)), "1 to 12"),
        (lambda: fit_index(*januaries([1]), "gama"), "gamma"),
    ],
)
def test_wrong_arrays_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_maximum_likelihood_agrees_with_scipy():
    sample = np.random.default_rng(0).gamma(2.5, 20, 40)
    shape, _, scale = stats.gamma.fit(sample, floc=0)
    fit = fit_index(*januaries(sample), estimator="ml")
    assert fit.parameters[1:3, 0, 0] == pytest.approx([scale, shape], rel=2e-3)


@given(st.integers(0, 1000), st.sampled_from(["gamma", "pearson3", "log-logistic", "normal"]))
def test_the_index_rises_with_the_total_and_ignores_the_unit(seed, distribution):
    rng, months = np.random.default_rng(seed), pd.date_range("1980", periods=480, freq="MS")
    totals = rng.gamma(rng.uniform(0.3, 30, 3), 10, (480, 3)).round()
    fit = fit_index(totals, months, distribution)
    lower, index, higher = fit.standardise(np.array([totals * 0.9, totals, totals + 1]), months)
    assert (lower <= index + 1e-4).all() and (index <= higher + 1e-4).all()
    assert abs(index.mean()) < 0.15 and 0.75 < index.std() < 1.15
    in_inches = fit_index(totals / 25.4, months, distribution).standardise(totals / 25.4, months)
    np.testing.assert_allclose(in_inches, index, atol=1e-4)


@given(st.integers(1, 70))
def test_rolling_totals_match_pandas(scale):
    values = np.random.default_rng(scale).random((60, 2))
    values[50, 0] = np.nan
    np.testing.assert_allclose(rolling_totals(values, scale), pd.DataFrame(values).rolling(scale).sum())


def test_a_threshold_belongs_to_the_rarer_class():
    index = np.array([-2, -1.99, -1.5, -1, -0.99, 0.99, 1, 1.5, 2, np.nan])
    assert class_codes(index).tolist() == [-3, -2, -2, -1, 0, 0, 1, 2, 3, NO_CLASS]
    assert class_areas(index[None], np.arange(10.0)).tolist() == [[0, 3, 3, 9, 6, 7, 8]]


def test_an_event_is_a_spell_below_zero_that_reaches_minus_one():
    index = np.array([[0.5, -0.5, -1.5, -0.2, 0.1, -0.9, -0.9, 0.3, -2, np.nan, -1], [0] * 11]).T
    events = find_events(index)
    assert (events.start.tolist(), events.length.tolist()) == ([1, 8, 10], [3, 1, 1])
    assert events.severity == pytest.approx([2.2, 2, 1]) and events.whole.tolist() == [True, False, False]
    assert event_maps(index).T.ravel() == pytest.approx([3, 3, 2.2, 0, 0, 0])


@given(st.integers(0, 1000))
def test_rounding_keeps_every_class_and_event_and_the_maps_sum_up_the_events(seed):
    rng = np.random.default_rng(seed)
    index = np.where(rng.random((200, 37)) < 0.03, np.nan, rng.normal(-0.3, 1, (200, 37))).astype("f4")
    stored = rounded(index)
    assert np.nanmax(np.abs(stored - index)) < STEP and not np.nansum(stored % STEP)
    np.testing.assert_array_equal(class_codes(stored), class_codes(index))
    events = pd.DataFrame(find_events(index)._asdict()).groupby("place")
    np.testing.assert_array_equal(event_maps(stored)[:2], [events.size(), events["length"].max()])
    np.testing.assert_allclose(event_maps(index)[2], events["severity"].max(), rtol=1e-5)


def test_thiessen_weights_are_the_areas_of_voronoi_polygons():
    import geopandas
    import shapely

    lon, lat = np.random.default_rng(0).uniform((10, 49), (13, 51), (6, 2)).T
    region = geopandas.GeoDataFrame(geometry=[shapely.box(10, 49, 13, 51).segmentize(0.1)], crs=4326)
    flat = "+proj=laea +lat_0=50 +lon_0=11.5 +R=6371000"
    outline, points = (
        region.to_crs(flat).geometry[0],
        geopandas.points_from_xy(lon, lat, crs=4326).to_crs(flat),
    )
    thiessen = Thiessen(lon, lat, region)
    for reporting in (np.ones(6, bool), np.arange(6) > 1):
        cells = shapely.voronoi_polygons(
            shapely.multipoints(points[reporting]), extend_to=outline, ordered=True
        )
        expected = shapely.area(shapely.intersection(cells.geoms, outline)) / outline.area
        np.testing.assert_allclose(thiessen.shares(reporting)[reporting], expected, atol=0.004)
