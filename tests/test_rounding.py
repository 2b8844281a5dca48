import dask.array as da
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numcodecs import BitRound

from gridet.mapping.model.precision import MONTHLY, as_stored
from gridet.rounding import Precision


def depths(seed, count=2000):
    return np.exp(np.random.default_rng(seed).uniform(-8, 7, count)).astype(np.float32)


@pytest.mark.parametrize("bits", [3, 8, 11])
def test_significant_bits_are_those_that_numcodecs_keeps(bits):
    values, codec = depths(bits) * np.resize(np.float32([1, -1]), 2000), BitRound(bits - 1)
    np.testing.assert_array_equal(Precision(bits).round(values), codec.decode(codec.encode(values)))


@given(st.integers(0, 1000), st.sampled_from(sorted(set(MONTHLY.values()), key=str)))
def test_rounding_keeps_order_moves_half_a_step_at_most_and_happens_once(seed, precision):
    values = np.sort(depths(seed))
    rounded = precision.round(values)
    step = np.clip(values * 2.0 ** (1 - precision.bits), precision.finest, precision.coarsest)
    assert (np.diff(rounded) >= 0).all() and (np.abs(rounded - values) <= step / 2).all()
    np.testing.assert_array_equal(precision.round(rounded), rounded)


def test_rounding_is_unbiased_and_leaves_what_is_missing_or_lazy_so():
    values = np.random.default_rng(0).gamma(2, 20, 100_000)
    assert MONTHLY["et_upper"].round(values).mean(dtype=float) == pytest.approx(values.mean(), abs=0.005)
    lazy = Precision().round(xr.DataArray(da.from_array([np.nan, np.inf, 0, 1.00001]), attrs={"units": "mm"}))
    assert lazy.chunks and lazy.attrs == {"units": "mm"}
    np.testing.assert_array_equal(lazy, [np.nan, np.inf, 0, 1])


@given(st.integers(0, 1000))
def test_stored_layers_keep_their_order_however_close_they_lie(seed):
    et, gap = depths(seed), depths(seed + 1) / 1000
    ends = {
        f"{name}_{end}": et * ratio
        for name in ("et", "extra_water")
        for end, ratio in (("lower", 0.999), ("upper", 1.001))
    }
    stored = as_stored({"et": et, "extra_water": et, "epa": et + gap, **ends})
    for name in ("et", "extra_water"):
        assert ((stored[f"{name}_lower"] <= stored[name]) & (stored[name] <= stored[f"{name}_upper"])).all()
    assert (stored["et"] <= stored["epa"]).all()
