import json
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from update.comparing import assert_continues, contents, fresh, maps_of

import gridet
from gridet.mapping import Run
from gridet.mapping.run.means import Means
from gridet.update import update_run


def words(result):
    return " ".join(result.output.split())


def test_the_whole_table_again_adds_its_months_and_every_file_follows(cli, run, spain, table):
    before, published = maps_of(run), (run / "stations.csv").read_text().splitlines()
    cli("trend", run, "--figures", "none")
    (run / "notes.txt").write_text("mine")
    (run / "geotiff/et_mean.qml").write_text("my style")
    table.to_csv(run.parent / "stations.csv", index=False)
    said = words(cli("update", run))

    maps, expected, updated = maps_of(run), fresh(run, stations=table, **spain), Run.open(run)
    assert_continues(maps, before, expected.dataset)
    assert "2013-07 to 2014-12" in said and "Stale trend" in said and "Changed" not in said
    assert updated.record["baseline"]["last_month"] == "2013-06"
    assert set(published) < set((run / "stations.csv").read_text().splitlines())
    np.testing.assert_allclose(updated.stations["et"], expected.stations["et"], atol=0.01)
    whole = Means.of(maps)
    xr.testing.assert_allclose(
        updated.means.reset_coords(drop=True), whole.means.reset_coords(drop=True), atol=1e-3
    )
    assert updated.record["summary"]["annual_et"] == pytest.approx(whole.summary()["annual_et"], abs=0.011)
    for name, layer in (("monthly", maps["et"]), ("annual", whole.annual)):
        with rasterio.open(run / f"geotiff/et_{name}.tif") as file:
            np.testing.assert_array_equal(file.read(), layer)
            assert file.descriptions[-1].startswith("2014")
    assert "they describe earlier maps" in (run / "report.html").read_text(encoding="utf-8")
    assert "2014-12" in (run / "project.qgs").read_text(encoding="utf-8")
    assert (run / "notes.txt").read_text() == "mine"
    assert (run / "geotiff/et_mean-kept.qml").read_text() == "my style"


@pytest.mark.slow
def test_only_new_rows_with_new_and_closed_stations_on_a_run_that_has_lost_its_inputs(
    run, spain, table, tmp_path
):
    run, before = shutil.move(run, tmp_path / "moved"), maps_of(tmp_path / "moved")
    first, second = table["station"].unique()[:2]
    late = table[table["date"].between("2013-07", "2013-09") & (table["station"] != first)]
    opened = late[late["station"] == second].assign(station="new", lon=-3.1, lat=39.2, precip=80.0)
    # One month, dated by its first day and without places.
    july = late[late["date"] == "2013-07"].drop(columns=["lon", "lat", "elevation"]).assign(date="2013-07-01")
    assert first in " ".join(update_run(run, stations=july).notes)
    rest = pd.concat([late, opened]).query("date > '2013-07'")
    assert "New stations: new." in update_run(run, stations=rest).notes
    rows = pd.concat([table[table["date"] <= "2013-07"].query("station != @first or date < '2013-07'"), rest])
    assert_continues(maps_of(run), before, fresh(run, stations=rows, **spain).dataset)


def test_nothing_new_changes_nothing(cli, run, table):
    files = contents(run)
    assert "no month after 2013-06" in words(cli("update", run))
    update = update_run(run, stations=table[table["date"] <= "2013-06"].iloc[::-1], from_month="2010-01")
    assert update.added.empty and update.revised.empty and update.left.empty
    assert contents(run) == files


def test_a_changed_past_is_named_and_taken_in_only_when_asked(cli, run, spain, table):
    original, table = maps_of(run), table[table["date"] <= "2014-03"]
    row = table.index[(table["date"] == "2013-10") & table["precip"].notna()][2]
    changed = table.assign(precip=table["precip"].mask(table.index == row, table["precip"] + 60))
    update_run(run, stations=table[table["date"] <= "2013-12"])
    changed.to_csv(path := run.parent / "corrected.csv", index=False)
    said = words(cli("update", run, "--stations", path))
    assert f"precip at {table['station'][row]} in 2013-10" in said and "--from 2013-10" in said
    before = maps_of(run)
    assert_continues(before, original, fresh(run, stations=table, **spain).dataset)

    assert "Revised 2013-10 to 2014-03" in words(cli("update", run, "--from", "2013-08"))
    maps = maps_of(run)
    assert_continues(maps, before, fresh(run, stations=changed, **spain).dataset, since="2013-10")
    assert abs(maps["et"] - before["et"]).max() > 0.1
    revised = json.loads((run / "run.json").read_text(encoding="utf-8"))["updates"][-1]["revised"]
    assert revised["from"] == "2013-10" and revised["et_after"]["2013-10"] > revised["et_before"]["2013-10"]
    np.testing.assert_allclose(Run.open(run).means["seasons"], Means.of(maps).means["seasons"], atol=1e-3)
    assert update_run(run).left.empty


@pytest.mark.slow
def test_a_revision_within_the_baseline_keeps_the_climate(run, table):
    before, climate = maps_of(run), Run.open(run).cell_baseline["normal_precip"].values
    wetter = table[table["date"] == "2013-05"].assign(precip=lambda rows: rows["precip"] + 30)
    update = update_run(run, stations=wetter, from_month="2013-05", out=run.parent / "revised")
    maps = maps_of(update.run.folder)
    assert_continues(maps, before, since="2013-05")
    assert (maps["precip"] - before["precip"]).sel(time="2013-05").mean() > 25
    np.testing.assert_array_equal(update.run.cell_baseline["normal_precip"], climate)
    xr.testing.assert_identical(maps_of(run), before)


def test_a_month_waits_for_most_of_its_stations(run, table):
    july = table[table["date"] == "2013-07"]
    update = update_run(run, stations=july.iloc[:3], accept=["wind"])
    assert update.run.readings.accepts("any", "wind")
    assert update.added.empty and "2013-07 waits" in " ".join(update.notes)
    annual = (run / "geotiff/et_annual.tif").read_bytes()
    assert len(update_run(run, stations=july.iloc[3:]).added) == 1
    assert (run / "geotiff/et_annual.tif").read_bytes() == annual
    assert (Run.open(run).stations["date"] == "2013-07").sum() == len(july)


def test_what_cannot_be_added_is_refused_and_loses_nothing(run, table, spain):
    files, july = contents(run), table[table["date"] == "2013-07"]
    days = pd.concat([july.assign(date=f"2013-07-0{day}", sunshine=9) for day in (1, 2, 3)])
    refusals = {
        "holds days": {"stations": days},
        "has no place": {"stations": july.drop(columns=["lon", "lat"]).assign(station=july["station"] + "x")},
        "no station 'nobody'": {"accept": ["nobody:wind"]},
        "not a month": {"from_month": "July"},
        "after the run": {"from_month": "2020-01"},
        "without --weather": {"weather": spain["ndvi"]},
    }
    for message, given in refusals.items():
        with pytest.raises(gridet.InputError, match=message):
            update_run(run, **given)
    assert contents(run) == files


@pytest.mark.slow
def test_an_update_that_stops_leaves_the_run_whole(run, table, monkeypatch):
    files, before, july = contents(run), maps_of(run), table[table["date"] == "2013-07"]
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("gridet.update.job.write_report", None)
        update_run(run, stations=july)
    assert contents(run) == files
    with monkeypatch.context() as patch, pytest.raises(TypeError):  # with the files half moved
        patch.setattr("gridet.publishing.write_ledger", None)
        update_run(run, stations=july)
    assert_continues(maps_of(run), before)
    assert not list(run.rglob("*-kept*"))


@pytest.mark.slow
def test_two_years_of_spain_a_month_at_a_time(shared, spain, tmp_path, monkeypatch):
    table, run = pd.read_csv(shared / "spain/stations.csv", dtype={"station": str}), tmp_path / "run"
    few = table["station"].isin(table["station"].unique()[::4])
    table, spain = table[few & (table["date"] >= "2009")], spain | {"resolution": 100000}
    # Only the last update writes its report, which is a fifth of the time.
    monkeypatch.setattr("gridet.update.job.write_report", lambda *_, **__: None)
    gridet.simulate(stations=table[table["date"] < "2017"], **spain, out=run)
    expected = gridet.simulate(stations=table, **spain, baseline="2009-2016")
    for number, month in enumerate(pd.period_range("2017-01", "2018-12", freq="M").astype(str)):
        before = maps_of(run)
        update = update_run(
            run, stations=table[table["date"] == month if number % 3 else table["date"] <= month]
        )
        assert update.left.empty and list(update.added) == [pd.Timestamp(month)]
        assert_continues(maps_of(run), before, expected.sel(time=slice(month)))

    # The whole network then falls silent for five months.
    monkeypatch.undo()
    before, update = maps_of(run), update_run(run, stations=table)
    assert "No station has a row in 2019-08 to 2019-12" in " ".join(update.notes)
    assert_continues(maps_of(run), before, expected)
