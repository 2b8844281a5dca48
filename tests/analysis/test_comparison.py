import numpy as np
import pandas as pd
import pytest
import xarray as xr
from geopandas import GeoDataFrame
from shapely import Point

from gridet import InputError
from gridet.analysis import compare
from gridet.analysis.comparison.products import open_product
from gridet.analysis.comparison_figures import comparison_figures
from gridet.grid import monthly_totals


def test_scores_over_cells_and_of_the_region_differ_as_they_should(noisy):
    offsets = np.where(np.arange(8) % 2, 3, -3)
    full = noisy.fillna(noisy[:, 1, 1])
    row = compare((full + offsets + 4).assign_attrs(units="mm"), {"other": full}).scores.iloc[0]
    expected = {
        "bias": 4,
        "rmse": 5,
        "mae": 4,
        "r_anomaly": 1,
        "regional_rmse": 4,
        "cell_r_min": 1,
        "cells": 48,
    }
    assert row[list(expected)].tolist() == pytest.approx(list(expected.values()), abs=1e-4)


def test_the_seasonal_cycle_alone_has_no_anomaly_skill(noisy):
    shuffled = noisy.copy(data=np.roll(noisy.values, 48, 0)).isel(lon=slice(3, 5))
    row = compare(noisy, shuffled).scores.iloc[0]
    assert row["r"] > 0.9 and abs(row["r_anomaly"]) < 0.15


def test_coarse_cells_need_half_their_area_but_all_count_for_the_region(make_stack):
    wave = np.arange(24.0)[:, None, None]
    fine = make_stack(wave + np.arange(5) + np.zeros((4, 1)), step=0.25, corner=(0, 0.5))
    coarse = make_stack(wave + [[0, 0, 0], [0, 1.5, 14], [0, 0, 0]], step=1, corner=(-1, 1.5))
    result = compare(fine, coarse)
    row = result.scores.iloc[0]
    assert (row["cells"], row["rmse"], row["regional_bias"]) == pytest.approx((1, 0, -2), abs=1e-3)
    np.testing.assert_allclose(result.maps["reference"]["cover"], [[1, np.nan]], atol=1e-3)
    assert compare(fine, coarse, min_cover=0.2).scores["cells"].item() == 2
    assert compare(coarse, fine).scores["regional_bias"].item() == pytest.approx(2, abs=1e-3)
    assert "25% covered" in compare(fine[:, :2, :2], coarse).notes[0]
    paper = compare(fine, coarse, preset="paper").scores.iloc[0]
    assert paper["cell_km"] == pytest.approx(5) and paper["regional_bias"] == pytest.approx(-2, abs=0.4)


def test_gldas_rates_and_versions_and_gleam_month_ends(make_stack, tmp_path):
    for month, version in [("2011-01", 20), ("2011-02", 20), ("2012-02", 21)]:
        rate = make_stack([3e-5], month, name="Evap_tavg", units="kg m-2 s-1")
        rate.to_netcdf(tmp_path / f"GLDAS_NOAH025_M.A{month.replace('-', '')}.0{version}.nc4")
    for name in ("E", "Ep"):
        gleam = make_stack(np.arange(12), "2011-01", "ME", name=name, units="mm/month")
        gleam.transpose("time", "lon", "lat").to_netcdf(tmp_path / f"{name}_2011_GLEAM_v3.5a_MO.nc")
    make_stack(np.ones(12), "2011-01", name="aet").to_netcdf(tmp_path / "TerraClimate_aet_2011.nc")
    files = {"gldas": "GLDAS*", "gleam": "*GLEAM*", "terraclimate": "Terra*"}
    result = compare(
        make_stack(np.arange(24), "2011-01"), **{key: tmp_path / name for key, name in files.items()}
    )
    series = result.series.groupby("reference")["reference_et"].agg(list)
    assert series["GLDAS 2.0"] + series["GLDAS 2.1"] == pytest.approx([80.352, 72.576, 75.168])
    assert result.scores.set_index("reference")["rmse"]["GLEAM 3.5a"] == 0
    assert series["TerraClimate"] == pytest.approx([1] * 12)


def test_real_granules_give_what_xarray_reads(shared):
    for kind, pattern, name, variable, month, factor in [
        ("gldas", "GLDAS*", "GLDAS 2.1", "Evap_tavg", "2014-07", 31 * 86400),
        ("gleam", "E_*", "GLEAM 4.2a", "E", "2005-07", 1),
    ]:
        own = monthly_totals(open_product(kind, shared / "formats" / pattern)[name])
        with xr.open_dataset(sorted((shared / "formats").glob(pattern))[-1]) as file:
            expected = (
                file[variable].sel(time=month).sel(lon=110.4, lat=40.4, method="nearest").item() * factor
            )
        assert own.sel(time=month).sel(x=110.4, y=40.4, method="nearest").values == pytest.approx(expected)


def test_all_products_are_scored_on_the_same_months_at_towers(noisy):
    measured = noisy[:48, 2, 3].to_series()
    towers = pd.DataFrame(
        {"station": "T", "date": measured.index, "lon": 101.7, "lat": 40.7, "et": measured.values + 2}
    )
    result = compare(noisy, {"short": noisy[24:60], "later": noisy[47:]}, towers=towers)
    table = result.tower_scores
    assert table["product"].tolist() == ["gridet", "short"] and "later is not scored at T" in result.notes[0]
    assert table["months"].tolist() == [24, 24] and table["bias"].tolist() == pytest.approx([-2, -2])
    assert result.scores["reference"].tolist() == ["short", "later", "T"]
    for faulty, words in [
        (towers.assign(lon=10), "no value at a tower"),
        (towers.drop(columns="lon"), "--lon"),
    ]:
        with pytest.raises(InputError, match=words):
            compare(noisy, towers=faulty)


def test_no_overlap_and_unknown_units_are_refused(noisy, make_stack):
    for other, words in [
        (make_stack(np.ones(12), "1990-01"), "share no month"),
        (make_stack(np.ones(12), corner=(10, 10)), "longitudes"),
        (make_stack(np.full(12, np.nan)), "same place"),
        (make_stack(np.ones(12), units="K"), "not an amount of water"),
        (make_stack(np.ones(12), units=None), "states no unit"),
        ((), "nothing to compare"),
    ]:
        with pytest.raises(InputError, match=words):
            compare(noisy, other)


def test_the_command_on_the_sample_against_gldas(cli, small_run, shared, tmp_path):
    tower = shared / "formats/FLX_CN-Sw2_FLUXNET2015_SUBSET_MM_2010-2012_1-4.csv"
    gldas = shared / "imsyrb/gldas_2012_2022.nc"
    cli(
        "compare", small_run, "--gldas", gldas, "--tower", tower, "--lon", 111, "--lat", 41, "--out", tmp_path
    )
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="reference")
    assert scores.index.tolist() == ["GLDAS 2.1", "CN-Sw2"] and scores["r"].min() > 0.7
    assert 241 < 12 * scores["regional_reference_mean"].iloc[0] < 337
    assert len(list(tmp_path.glob("*.png"))) == 3 and (tmp_path / "geotiff/gldas_2_1_kge.tif").exists()


def test_an_option_takes_all_the_files_that_follow_it(cli, shared, make_stack, tmp_path):
    make_stack(np.arange(24), "2004-01", step=2).to_netcdf(tmp_path / "et.nc")
    files = sorted(shared.glob("formats/E_*"))
    cli("compare", tmp_path / "et.nc", "--gleam", *files, "--out", tmp_path / "out", "--figures", "none")
    assert pd.read_csv(tmp_path / "out/scores.csv")["months"].tolist() == [24]


def test_evaporation_counted_as_negative_is_turned_or_if_unnamed_refused(noisy):
    era5 = noisy.copy(data=np.full(noisy.shape, -40.0))
    assert compare(noisy, {"era5": era5}).scores["reference_mean"].iloc[0] == pytest.approx(40)
    with pytest.raises(InputError, match="era5 is -40.* reverse its sign"):
        compare(noisy, {"era5": era5.rename("flux")})


def test_two_repeated_months_give_no_anomaly_score(noisy):
    row = compare(noisy[:13], noisy[:13].copy(data=noisy.values[12:25])).scores.iloc[0]
    assert row["r"] > 0.9
    assert np.isnan(row["regional_r_anomaly"]) and np.isfinite(row["regional_r"])


def test_missing_and_filled_months_are_not_scored_and_are_named(gappy_run, make_stack):
    plain = make_stack(np.full((120, 4, 4), 10.0))
    result = compare(gappy_run, [plain, plain.to_dataset()], gleam=plain.rename("E").to_dataset())
    assert list(result.scores["reference"]) == ["reference 1", "reference 2", "GLEAM"]
    assert (result.scores["rmse"] == 0).all() and (result.scores["months"] == 120 - 12 - 5).all()
    assert "2003-06" not in set(result.series["date"].dt.strftime("%Y-%m"))
    notes = " ".join(result.notes)
    assert "measured: 2005-01 to 2005-12, 2007-01 to 2007-12." in notes and "2010-08 to 2010-12" in notes
    assert compare(plain, gappy_run).scores["rmse"][0] == 0
    assert compare(gappy_run, plain, most_filled=1).scores["bias"][0] > 5


def test_names_in_figures_are_not_markup(noisy, tmp_path):
    name = r"a $x_{1$ \b"
    towers = pd.DataFrame({"station": name, "date": noisy["time"][:24], "et": 30.0})
    towers = GeoDataFrame(towers, geometry=[Point(101, 41)] * 24, crs=4326)
    result = compare(noisy, {f"{name} too": noisy}, towers=towers, name=name)
    figure = {kind: figure for kind, _, figure in comparison_figures(result)}["tower"]
    figure.suptitle(name, wrap=True)
    figure.axes[0].set_xticks([0], [name])
    figure.savefig(tmp_path / "tower.svg")  # as a notebook does, without `save_figure`
    assert f"(a) {name} (n = 24)" in (tmp_path / "tower.svg").read_text(encoding="utf-8")
