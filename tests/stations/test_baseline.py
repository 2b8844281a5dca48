import numpy as np
import pandas as pd
import pytest

from gridet import InputError

BASELINE = (2001, 2003)
PLACE = ["station", "date", "lon", "lat", "elevation"]


def network(real_table, step, rng):
    """Seven years at a few stations: Spanish ones, or De Bilt's days at several places."""
    if step == "month":
        table = real_table("spain/stations")
        table = table[table["station"].isin(rng.choice(table["station"].unique(), 14, replace=False))]
    else:
        days = real_table("daily/de_bilt")
        table = pd.concat(
            days.assign(
                station=f"s{n}", lon=5 + n / 3, precip=days["precip"] * rng.uniform(0.7, 1.3, len(days))
            )
            for n in range(6)
        )
    table = table[table["date"].dt.year.between(2000, 2006)]
    return table.astype({"station": str}).reset_index(drop=True)


def spoilt(table, rng):
    """Gaps, wild and stuck values, and stations that open, close, move, or begin to measure more."""
    table, names = table.copy(), [name for name in table if name not in (*PLACE, "wind_height")]
    date, rows_a_month = table["date"], 30 if (table["date"].dt.day > 1).any() else 1
    new, closed, moved, plain, bare, *_ = rng.permutation(table["station"].unique())

    def stretches(count, longest):
        return [slice(at, at + rng.integers(longest)) for at in rng.integers(len(table), size=count)]

    def some_day(year):
        return pd.Timestamp(year, 1, 1) + pd.Timedelta(days=rng.integers(500))

    for name in names:
        table.loc[rng.random(len(table)) < 0.04, name] = np.nan
        table.loc[rng.integers(len(table), size=6), name] += 25
        for rows in stretches(4, 3 * rows_a_month):
            table.loc[rows, name] = np.nan
    for rows in stretches(20, rows_a_month + 1):
        table.loc[rows, "pressure"] = table.loc[rows.start, "pressure"]
    table.loc[(table["station"] == moved) & (date > some_day(2004)), ["lat", "elevation"]] += 1
    table.loc[(table["station"] == plain) & (date < some_day(2004)), names[4:]] = np.nan
    table.loc[table["station"] == bare, [name for name in names if name not in ("precip", "tmean")]] = np.nan
    table["ndvi"] = np.where((date > some_day(2004)) & (rng.random(len(table)) < 0.8), 0.5, np.nan)
    gone = (table["station"] == new) & (date < some_day(2003))
    gone |= (table["station"] == closed) & date.between(some_day(2002), some_day(2004))
    for rows in stretches(15, 2 * rows_a_month):
        gone.loc[rows] = True
    return table[~gone]


def assert_same_up_to(whole, cut, end):
    whole = whole[whole["date"] < end].astype({"station": str}).reset_index(drop=True)
    assert whole[whole.columns.difference(cut.columns)].fillna(0).eq(0).all(axis=None)
    pd.testing.assert_frame_equal(whole[cut.columns], cut.astype({"station": str}), check_exact=True)


@pytest.mark.parametrize("step", ["month", "day"])
@pytest.mark.parametrize("seed", range(3))
def test_later_rows_change_no_earlier_month(real_table, prepared, step, seed):
    rng = np.random.default_rng(seed)
    table = spoilt(network(real_table, step, rng), rng)
    whole = prepared(table, baseline=BASELINE)
    for months in (0, *rng.integers(1, 30, 2)):
        end = pd.Timestamp("2004") + pd.DateOffset(months=months)
        cut = prepared(table[table["date"] < end].dropna(axis=1, how="all"), baseline=BASELINE)
        assert_same_up_to(whole.monthly, cut.monthly, end)
        if step == "day":
            assert_same_up_to(whole.daily, cut.daily, end)


def test_normals_come_from_the_baseline(de_bilt, prepared):
    de_bilt.loc["2010-06", "precip"] = np.nan
    monthly = prepared(de_bilt, baseline=(1991, 1995)).monthly.set_index("date")
    junes = monthly.loc[[f"{year}-06-01" for year in range(1991, 1996)], "precip"]
    assert monthly.loc["2010-06-01", "precip"] == pytest.approx(junes.mean(), rel=1e-5)
    assert monthly["filled"][monthly["filled"] > 0].to_dict() == {pd.Timestamp("2010-06"): 1}


def test_a_station_newer_than_the_baseline_is_filled_from_its_own_past(de_bilt, prepared):
    whole = de_bilt.loc["2010":"2012"].assign(station="new", lon=30)
    new = whole.copy()
    new.loc[["2010-01-20", "2010-03-31"], ["precip", "tmax", "rh"]] = np.nan
    new.loc["2011-07", ["precip", "tmax", "rh"]] = np.nan
    monthly = prepared(pd.concat([de_bilt.loc["2001":"2003"], new]), baseline=BASELINE).monthly
    ours, true = monthly[monthly["station"] == "new"].set_index("date"), prepared(whole).monthly
    np.testing.assert_allclose(ours["eto"], true["eto"], rtol=0.25)
    assert ours.loc["2011-07-01", "precip"] == pytest.approx(ours.loc["2010-07-01", "precip"])


def test_years_only_cut_the_tables_and_the_notes(de_bilt, prepared):
    de_bilt.loc["1990-06", "precip"] = de_bilt.loc["2005-01-01":"2005-01-03", "precip"] = np.nan
    whole, cut = prepared(de_bilt), prepared(de_bilt, years=(2005, 2006))
    expected = whole.monthly[whole.monthly["date"].dt.year.between(2005, 2006)]
    pd.testing.assert_frame_equal(cut.monthly, expected.reset_index(drop=True))
    assert len(cut.changes) == 3 and any("in 3 station-days" in note for note in cut.notes)


def test_a_baseline_without_weather_is_refused(de_bilt, prepared):
    with pytest.raises(InputError, match="no weather from 1951 to 1960.*--baseline"):
        prepared(de_bilt, baseline=(1951, 1960))
