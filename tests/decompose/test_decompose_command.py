import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from gridet import InputError
from gridet.decompose import decompose, decompose_stack, decompose_table
from gridet.parallel import execution

NAMES = ["mode_1", "mode_2", "residual"]


def monthly(values, name="flow"):
    return pd.DataFrame({"date": pd.date_range("2000-01-01", periods=len(values), freq="MS"), name: values})


@pytest.fixture
def stack():
    values = np.random.default_rng(0).gamma(4, 9, (60, 4, 5)).astype(np.float32)
    values[:, 0, 0] = values[7:9, 2, 3] = np.nan
    coords = {"time": monthly(range(60))["date"].values, "lat": [43.0, 42, 41, 40], "lon": np.arange(5.0)}
    return xr.DataArray(values, coords, name="et", attrs={"units": "mm"})


def test_a_series_of_one_column_needs_no_options(cli, tmp_path, parts):
    series = parts.sum(axis=0)
    monthly(series).to_csv(tmp_path / "flow.csv", index=False)
    cli("decompose", tmp_path / "flow.csv", "--method", "vmd", "--out", tmp_path / "out")
    written = pd.read_csv(tmp_path / "out" / "components.csv")
    assert list(written.columns[:4]) == ["station", "date", "flow", "mode_1"]
    assert written["date"].iloc[-1] == "2049-12"
    assert_allclose(written.iloc[:, 3:].T, decompose(series, "vmd"), atol=1e-9)
    assert (tmp_path / "out" / "components.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("kind", "figures"), [("pdf", ["components.pdf"]), ("none", [])])
def test_the_figure_has_a_format_or_is_left_out(cli, tmp_path, stack, kind, figures):
    stack.to_netcdf(tmp_path / "et.nc")
    cli("decompose", tmp_path / "et.nc", "--figures", kind, "--out", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").glob("comp*")) == ["components.nc", *figures]


def test_real_stations_with_gaps_add_up_to_the_file(cli, tmp_path, shared):
    source = shared / "spain" / "stations.csv"
    result = cli("decompose", source, "--variable", "tmean", "--out", tmp_path)
    assert "missing values were bridged" in result.output
    given = pd.read_csv(source, dtype={"station": str}).set_index(["station", "date"])["tmean"].dropna()
    written = pd.read_csv(tmp_path / "components.csv", dtype={"station": str}).set_index(["station", "date"])
    assert len(written) == len(given)
    assert_allclose(written.drop(columns="tmean").sum(axis=1), given[written.index], rtol=0, atol=1e-9)


def test_reference_et_is_computed_from_a_weather_table(shared):
    result = decompose_table(shared / "daily" / "maricopa.csv", "dwt", components=3)
    reference = pd.read_csv(shared / "daily" / "maricopa_ref_et.csv")["eto_fao56"]
    assert np.abs(result[NAMES].sum(axis=1) - reference).mean() < 0.05


def test_a_date_that_is_left_out_is_a_gap(parts):
    series = parts.sum(axis=0)[:100]
    table = monthly(series).drop([40, 41])
    series[40:42] = np.nan
    expected = decompose(series, "emd", components=3, gaps="fill")[:, table.index]
    assert_array_equal(decompose_table(table, "emd", components=3)[NAMES].T, expected)
    with pytest.raises(InputError, match="gap in flow after 2003-04"):
        decompose_table(table, "emd", gaps="refuse")


def test_every_second_day_is_an_even_step_with_no_gaps(parts):
    table = pd.DataFrame({"date": pd.date_range("1950-01-01", periods=50, freq="2D"), "flow": parts[0, :50]})
    result = decompose_table(table, "emd", components=3, gaps="refuse")
    assert_array_equal(result[NAMES].T, decompose(parts[0, :50], "emd", components=3))


def test_a_station_with_few_dates_is_left_out_and_named(parts):
    table = pd.concat(
        [monthly(parts[0]).assign(station="A"), monthly(parts[1]).iloc[[0, 1, 90]].assign(station="B")]
    )
    result = decompose_table(table, "emd")
    assert set(result["station"]) == {"A"}
    assert any("Station B is left out" in note for note in result.attrs["notes"])
    with pytest.raises(InputError, match="evenly spaced"):
        decompose_table(table, "emd", station="B")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "flow"),
        (["--variable", "flwo"], "flow"),
        (["--variable", "flow", "--station", "Z"], "no station 'Z'"),
        (["--method", "vdm"], "Did you mean 'vmd'"),
        (["--crs", "EPSG:4326"], "--crs does not apply"),
        (["--trials", 5], "emd has no option 'trials'"),
    ],
)
def test_faults_are_named_and_leave_nothing(cli, tmp_path, parts, arguments, message):
    monthly(parts[0]).assign(level=parts[1]).to_csv(tmp_path / "river.csv", index=False)
    result = cli("decompose", tmp_path / "river.csv", *arguments, "--out", tmp_path / "out", expect=2)
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_a_stack_is_written_with_its_place_and_its_gaps(cli, tmp_path, stack):
    stack.to_netcdf(tmp_path / "et.nc")
    result = cli("decompose", tmp_path / "et.nc", "--components", 3, "--out", tmp_path / "out")
    assert "2 missing values" in result.output
    assert "19 cells" in result.output
    written = xr.load_dataset(tmp_path / "out" / "components.nc", decode_coords="all")
    assert written.rio.crs.to_epsg() == 4326
    assert written["mode_1"].attrs["units"] == "mm"
    assert_allclose(sum(written[name] for name in NAMES), stack, rtol=0, atol=1e-9)
    exact, whole = decompose(stack[:, 1, 4], "emd", components=3), decompose_stack(stack, "emd", components=3)
    assert_array_equal([whole[name][:, 1, 4] for name in NAMES], exact)
    moved = np.abs([written[name][:, 1, 4] for name in NAMES] - exact.values).max(axis=1)
    assert (moved <= np.array([2, 1, 1]) * stack[:, 1, 4].std().item() / 4000).all()


def test_a_month_absent_from_a_stack_is_a_gap(stack):
    blank = decompose_stack(stack.where(stack.time != stack.time[30]), "emd").drop_isel(time=30)
    xr.testing.assert_equal(decompose_stack(stack.drop_isel(time=30), "emd"), blank)
    with pytest.raises(InputError, match="lacks"):
        decompose_stack(stack.drop_isel(time=30), "emd", gaps="refuse").compute()


def test_chunks_and_workers_do_not_change_an_ensemble(stack):
    with execution(1):
        whole = decompose_stack(stack, "ceemdan", trials=4).compute()
    with execution(3):
        xr.testing.assert_equal(
            decompose_stack(stack.chunk(time=7, lat=1, lon=2), "ceemdan", trials=4), whole
        )


def test_an_empty_stack_is_refused(cli, tmp_path, stack):
    (stack * np.nan).to_netcdf(tmp_path / "et.nc")
    assert "no values" in cli("decompose", tmp_path / "et.nc", "--out", tmp_path / "out", expect=2).output


@pytest.mark.slow
def test_a_cluster_gives_the_same_file(cli, tmp_path, stack):
    from distributed import LocalCluster

    stack.to_netcdf(tmp_path / "et.nc")
    arguments = "decompose", tmp_path / "et.nc", "--method", "eemd", "--trials", 4
    cli(*arguments, "--out", tmp_path / "here")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        cli(*arguments, "--out", tmp_path / "there", "--scheduler", cluster.scheduler_address)
    xr.testing.assert_equal(
        *(xr.load_dataset(tmp_path / name / "components.nc") for name in ("here", "there"))
    )


@pytest.mark.parametrize(("heading", "form"), [("Year", "{}"), ("date", "{}"), ("date", "{}-01-01")])
def test_a_series_of_years(cli, tmp_path, heading, form):
    values = np.random.default_rng(0).gamma(4, 200, 41).round(1)
    table = pd.DataFrame({heading: [form.format(year) for year in range(1960, 2001)], "runoff": values})
    table.drop(index=7).to_csv(tmp_path / "flow.csv", index=False)
    cli("decompose", tmp_path / "flow.csv", "--method", "dwt", "--components", 3, "--out", tmp_path / "out")
    written = pd.read_csv(tmp_path / "out/components.csv")
    assert list(written["date"]) == [year for year in range(1960, 2001) if year != 1967]
    values[7] = np.nan
    assert_allclose(written[NAMES].T, np.delete(decompose(values, "dwt", components=3, gaps="fill"), 7, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year,flow\n1990,3\n1991,4\nTotal,7\n", "Total"),
        ("year,flow\n1990,3\n1991,c. 4\n1992,7\n", "c. 4"),
        ("station,year,flow\nA,1990,3\nA,1991,4\nSum,,7\n", "a row has no year"),
        ("year,flow,level\n1990,3,1\n1991,4,2\n", "--variable"),
    ],
)
def test_faults_in_a_table_of_years_are_named(tmp_path, text, message):
    (tmp_path / "years.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        decompose_table(tmp_path / "years.csv", "emd")
