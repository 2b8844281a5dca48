import pickle

import numpy as np
import pandas as pd
import pytest
import rasterio.shutil
import xarray as xr

from gridet.errors import InputError
from gridet.grid import RAIN_NAMES, RasterSettings, is_stack, monthly_totals, open_stack, step_of
from gridet.output import write_netcdf
from gridet.units import parse_water_unit

MONTHS = pd.date_range("2003-01", periods=14, freq="MS")


def world(lon=None):
    """Values that spell out their own month, latitude and longitude."""
    lon, lat = np.arange(-175.0, 180, 10) if lon is None else lon, np.arange(87.5, -90, -5)
    values = np.arange(3)[:, None, None] * 1e5 + lat[:, None] * 400 + (lon + 180) % 360
    return xr.DataArray(values.astype("float32"), {"time": MONTHS[:3], "lat": lat, "lon": lon}, name="et")


@pytest.mark.parametrize("store", ["array", "a.nc", "a.zarr"])
@pytest.mark.parametrize(
    "stored",
    [
        world().transpose("time", "lon", "lat"),
        world().transpose("lon", "lat", "time").sortby("lat"),
        world(np.arange(5.0, 360, 10)),
        world(np.arange(5.0, 370, 10)).isel(time=[2, 0, 1]),
        world().rename(lon="Longitude", lat="Latitude", time="valid_time").expand_dims(level=1),
        world().assign_coords(time=MONTHS[:3] + pd.offsets.MonthEnd()),
        world().convert_calendar("noleap").isel(lon=slice(None, None, -1)),
    ],
)
def test_any_layout_gives_the_same_stack(tmp_path, stored, store):
    if store == "a.zarr":
        stored.to_zarr(tmp_path / store, zarr_format=2)
    elif store == "a.nc":
        stored.to_netcdf(tmp_path / store)
    stack = open_stack(stored) if store == "array" else open_stack(tmp_path / store)
    assert stack.chunks and stack.rio.crs == "EPSG:4326"
    xr.testing.assert_equal(stack.drop_vars("spatial_ref"), world().rename(lat="y", lon="x"))


@pytest.mark.parametrize(
    ("lon", "within"), [(np.arange(5.0, 360, 10), (-12, 40, 12, 50)), (None, (170, 40, -170, 50))]
)
def test_a_window_across_the_seam(tmp_path, lon, within):
    world(lon).to_netcdf(tmp_path / "a.nc")
    stack = pickle.loads(pickle.dumps(open_stack(tmp_path / "a.nc", within=within)))
    assert stack.sizes["x"] <= 7 and (np.diff(stack.x) == 10).all() and stack.x[0] < within[0]
    np.testing.assert_array_equal(stack, world(stack.x.values).sel(lat=stack.y.values))
    np.testing.assert_array_equal(stack[1, ::-2, [3, 0]], stack.values[1, ::-2][:, [3, 0]])


@pytest.mark.parametrize("lon", [[5.0, 15, 25, 345, 355], [345.0, 355, 5, 15, 25]])
def test_a_region_cut_from_0_to_360_is_joined(tmp_path, lon):
    world(np.array(lon)).to_netcdf(tmp_path / "a.nc")
    stack = open_stack(tmp_path / "a.nc")
    assert stack.x.values.tolist() == [-15, -5, 5, 15, 25]
    np.testing.assert_array_equal(stack, world(stack.x.values))


def test_gleam_as_downloaded_joins_months_stamped_on_the_first(shared):
    stack = monthly_totals(open_stack(shared / "formats/E_*_GLEAM_v4.2a_MO.nc"))
    assert stack.indexes["time"].equals(pd.date_range("2004", periods=24, freq="MS"))
    with xr.open_dataset(shared / "formats/E_2005_GLEAM_v4.2a_MO.nc") as file:
        np.testing.assert_array_equal(stack[12:], file.E)


def test_gldas_as_downloaded(shared, grid):
    files = sorted((shared / "formats").glob("GLDAS*"), reverse=True)
    stack = monthly_totals(open_stack(files, within=grid))
    with xr.open_dataset(files[0]) as july:
        expected = july.Evap_tavg[0].sel(lat=stack.y.values, lon=stack.x.values) * 31 * 86400
    np.testing.assert_allclose(stack.sel(time="2014-07-01"), expected, rtol=1e-6)
    assert stack.size < 100 and open_stack(files, RAIN_NAMES).name == "Rainf_f_tavg"
    with pytest.raises(InputError, match="Did you mean 'Evap_tavg'"):
        open_stack(files, "evap_avg")


def test_a_rate_becomes_the_months_total(cube):
    totals = monthly_totals(open_stack(cube(3e-5, MONTHS, units="kg m-2 s-1")))
    np.testing.assert_allclose(totals[[0, 1, 13], 0, 0], [80.352, 72.576, 75.168], rtol=1e-6)
    assert totals.attrs["units"] == "mm" and totals.rio.crs == "EPSG:4326"


def test_daily_files_in_the_layout_of_persiann_cdr(tmp_path):
    for day in pd.date_range("1983-01-04", "1983-02-03"):
        rain = xr.full_like(world(np.arange(5.0, 360, 10))[:1], day.day).assign_coords(time=[day])
        rain[0, 0] = -9999
        rain = rain.rename("precipitation").transpose("time", "lon", "lat").assign_attrs(units="mm")
        rain.to_netcdf(tmp_path / f"PERSIANN-CDR_v01r01_{day:%Y%m%d}_c20140523.nc")
    stack = open_stack(tmp_path)
    totals = monthly_totals(stack).values
    assert step_of(stack) == "day" and np.isnan(totals[1]).all() and np.isnan(totals[0, 0]).all()
    np.testing.assert_allclose(totals[0, 1:], 17.5 * 31, rtol=1e-6)


def test_packed_classic_file_in_the_layout_of_cmap(tmp_path, cube):
    hours = (MONTHS - pd.Timestamp("1800")) / pd.Timedelta("1h")
    rain = cube(2.5, hours, "precip", units="mm/day", valid_range=np.float32([0, 70]))
    rain.time.attrs["units"], rain[0, 0, 0] = "hours since 1800-01-01 00:00:0.0", np.nan
    packing = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 300.0, "_FillValue": 32766}
    rain.to_netcdf(tmp_path / "a.nc", format="NETCDF3_CLASSIC", encoding={"precip": packing})
    np.testing.assert_allclose(
        monthly_totals(open_stack(tmp_path / "a.nc"))[0, 0, :2], [np.nan, 77.5], rtol=1e-4
    )


@pytest.mark.parametrize(
    ("values", "units"), [([0.5, 1.5, 2.5], "months since 2003-01-01"), ([200301, 200302, 200303], "")]
)
def test_times_that_xarray_cannot_decode(tmp_path, values, units):
    world().assign_coords(time=("time", values, {"units": units})).to_netcdf(tmp_path / "a.nc")
    assert open_stack(tmp_path / "a.nc").indexes["time"].equals(MONTHS[:3])


def test_stamps_at_the_end_of_their_bounds(tmp_path):
    data = world().assign_coords(
        time=("time", [31, 59, 90], {"units": "days since 2003-01-01", "bounds": "b"})
    )
    data.to_dataset().assign(b=(("time", "two"), [[0, 31], [31, 59], [59, 90]])).to_netcdf(tmp_path / "a.nc")
    assert open_stack(tmp_path / "a.nc").indexes["time"].equals(MONTHS[:3])


def test_8_day_totals_become_months(cube):
    stamps = pd.date_range("2003-01-01", "2003-12-31", freq="8D").append(pd.DatetimeIndex(["2004-01-01"]))
    days = np.r_[np.full(45, 8), 5, 8]
    stack = open_stack(cube(2 * days, stamps, units="kg/m^2/8day"))
    np.testing.assert_allclose(stack[:12, 0, 0], 2 * MONTHS[:12].days_in_month, rtol=1e-5)
    with pytest.raises(InputError, match="no unit"):
        monthly_totals(open_stack(cube(16, stamps)))


def test_geotiffs_are_dated_by_band_file_folder_or_setting(tif, tmp_path):
    world().to_netcdf(tmp_path / "a.nc")
    rasterio.shutil.copy(tmp_path / "a.nc", tmp_path / "b.tif", driver="GTiff")
    for month in (1, 2, 3):
        tif(f"flat/et_2003_{month}.tif", month), tif(f"nested/2003/et_{month:02}.tif", month)
    stacks = [
        open_stack(tif("c.tif", [3, 1, 2], descriptions=["2003-03", "2003-01", "2003-02"])),
        open_stack(tmp_path / "flat"),
        open_stack(tmp_path / "nested"),
        open_stack(tif("d.tif", [1, 2, 3]), settings=RasterSettings(start="2003-01")),
    ]
    for stack in stacks:
        assert stack[:, 0, 0].to_series().to_dict() == dict(zip(MONTHS, [1, 2, 3], strict=False))
    assert (
        open_stack(tmp_path / "b.tif", settings=RasterSettings(crs="EPSG:4326"))
        .indexes["time"]
        .equals(MONTHS[:3])
    )
    with pytest.raises(InputError, match="without dates"):
        open_stack(tmp_path / "d.tif")


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
@pytest.mark.parametrize("records", [[], ["time"]])
@pytest.mark.parametrize("lost", [4, 5000, 15_900])
def test_a_truncated_netcdf_is_refused(tmp_path, kind, records, lost):
    path = tmp_path / "a.nc"
    world().assign_attrs(note="été").to_netcdf(path, format=kind, engine="netcdf4", unlimited_dims=records)
    assert open_stack(path).shape == (3, 36, 36)
    path.write_bytes(path.read_bytes()[: -lost - 4])
    with pytest.raises(InputError, match="cut short"):
        open_stack(path)


def test_a_truncated_geotiff_is_refused(tif):
    path = tif("et_2003-01.tif", 1)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="cut short"):
        open_stack(path).load()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (world().rename(lon="x", lat="y"), "no coordinate system"),
        (world().rename(lon="lat", lat="lon"), "swapped"),
        (world().rename(lon="a", lat="b"), "no variable on x and y"),
        (world().expand_dims(level=2), "level and time"),
        (xr.Dataset({"a": world(), "b": world()}), "several variables: a, b"),
        (world().assign_coords(time=pd.date_range("2003", periods=3, freq="3h")), "shorter than a day"),
        (world().assign_coords(time=MONTHS[[0, 0, 1]]), "two layers for 2003-01-01"),
        (world().isel(time=0, drop=True), "no date"),
    ],
)
def test_faults_in_a_stack_get_a_message(tmp_path, data, message):
    data.to_netcdf(tmp_path / "a.nc")
    with pytest.raises(InputError, match=message):
        open_stack(tmp_path / "a.nc")


def test_files_in_different_units_are_refused(tmp_path):
    world()[:1].assign_attrs(units="mm/day").to_netcdf(tmp_path / "a.nc")
    world()[1:].assign_attrs(units="mm/month").to_netcdf(tmp_path / "b.nc")
    with pytest.raises(InputError, match="one unit"):
        open_stack(tmp_path)


def test_stacks_are_told_from_tables(shared):
    assert is_stack(shared / "formats/GLDAS*") and is_stack(shared / "spain/dem.tif")
    assert not is_stack(shared / "daily") and not is_stack(shared / "daily/*.csv") and not is_stack("absent")


def test_spellings_of_units():
    assert {parse_water_unit(unit) for unit in ("mm.month-1", "mm/month", "kg m**-2", "mm per month")} == {
        (1, None)
    }
    assert {parse_water_unit(unit) for unit in ("kg/m2/s", "kg m-2 s-1", "mm s⁻¹")} == {(1, 1 / 86400)}
    assert parse_water_unit("W m-2")[0] * 100 * 30 == pytest.approx(105.8, abs=0.01)
    assert parse_water_unit("degC") is None and parse_water_unit("1") is None


@pytest.mark.parametrize("name", ["et.nc", "et.zarr"])
def test_a_run_folder_is_its_stack(tmp_path, tif, name):
    write_netcdf(open_stack(world()).to_dataset(), tmp_path / name)
    tif("geotiff/et_mean.tif", 1), (tmp_path / "run.json").write_text("{}")
    np.testing.assert_array_equal(open_stack(tmp_path), world())


@pytest.mark.parametrize(
    ("encoding", "first"),
    [({}, (3, 5, 36)), ({"chunksizes": (1, 36, 36)}, (1, 36, 36)), ({"chunksizes": (3, 9, 9)}, (3, 14, 14))],
)
def test_chunks_follow_the_way_that_the_file_is_stored(tmp_path, monkeypatch, encoding, first):
    for module in ("stack", "lazy"):
        monkeypatch.setattr(f"gridet.grid.rasters.{module}.CHUNK_VALUES", 600)
    world().to_netcdf(tmp_path / "a.nc", encoding={"et": encoding})
    stack = open_stack(tmp_path / "a.nc")
    assert stack.data.chunksize == first
    np.testing.assert_array_equal(stack, world())
    np.testing.assert_array_equal(stack[1:, 3:30:4, [7, 2, 30]][0], world()[1, 3:30:4, [7, 2, 30]])
