"""Daily actual ET at stations, against flux towers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from gridet.stations import station_et
from gridet.tables.towers import tower_et


@pytest.fixture(scope="module")
def weather(shared):
    table = pd.read_csv(shared / "towers/daily_weather.csv.gz")
    table = table[table["station"].isin(table["station"].unique()[::4])]
    return table.merge(pd.read_csv(shared / "towers/sites.csv")[["station", "cover", "irrigated"]])


def test_days_add_up_to_the_monthly_table_and_beat_a_share_by_reference_et(shared, weather):
    days, months = station_et(weather, daily=True), station_et(weather)
    by_month = days.groupby(["station", days["date"].dt.to_period("M")], observed=True)
    assert by_month["et"].sum().to_numpy() == approx(months["et"], abs=1e-3)
    days["by_eto"] = by_month["et"].transform("sum") * days["eto"] / by_month["eto"].transform("sum")
    measured = pd.read_csv(shared / "towers/daily_measured.csv.gz", parse_dates=["date"])
    both = days.merge(measured[["station", "date"]].assign(measured=tower_et(measured)))
    squares = both[["et", "by_eto"]].sub(both["measured"], axis=0) ** 2
    rmse = np.sqrt(squares.groupby(both["station"], observed=True).mean()).mean()
    assert rmse["et"] < rmse["by_eto"] - 0.03


def test_later_rows_and_years_change_no_day_and_a_part_month_has_none(shared):
    table = pd.read_csv(shared / "daily/maricopa.csv").query("date < '2008'")
    given = {"daily": True, "baseline": (2003, 2005)}
    whole = station_et(table, **given).set_index("date")["et"]
    early = station_et(table[table["date"] <= "2007-03-10"], years=(2007, 2007), **given)
    np.testing.assert_array_equal(early["et"][:59], whole["2007-01":"2007-02"])
    assert early["et"][59:].isna().all() and "whole month" in early.attrs["notes"][-1]


def test_a_few_days_get_reference_et_and_a_reason(shared):
    table = station_et(pd.read_csv(shared / "daily/maricopa.csv")[:5], daily=True)
    assert "et" not in table and "eto" in table and "about a year" in table.attrs["notes"][-1]
