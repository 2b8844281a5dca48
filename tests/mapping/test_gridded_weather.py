"""Gridded weather as each producer delivers it, alone and corrected by stations."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

import gridet
from gridet import InputError
from gridet.analysis import compare
from gridet.grid import WeatherGridSettings, read_weather
from gridet.grid.weather import steps, window
from gridet.mapping import Run, check_inputs
from gridet.validation import validate

BOX = (106.0, 37.0, 113.0, 42.5)
SMALL = {"region": "imsyrb", "resolution": 25000}
# One steady weather: 2.4 mm a day, 15 °C with a range of 10, 10 hPa of vapour, 4 m/s at 10 m, 200 W m-2.
DEWPOINT, SPECIFIC, WIND_AT_2M, RADIATION = 6.98, 0.006940, 2.992, 17.28


def cube(times, step=1.0, axes=("time", "lat", "lon"), **variables):
    """Each variable is (a number or a series, its unit, other attributes...)."""
    lat, lon = np.arange(44, 35, -step), np.arange(104, 115, step)
    shape = (len(times), len(lat), len(lon))
    layers = {
        name: (
            axes,
            np.broadcast_to(np.reshape(values, (-1, 1, 1)), shape).astype("f4"),
            dict(*more, units=unit),
        )
        for name, (values, unit, *more) in variables.items()
    }
    return xr.Dataset(layers, dict(zip(axes, (times, lat, lon), strict=True)))


def era5(times, rain, light, kind):
    grib, axes = {"GRIB_stepType": kind}, ("valid_time", "latitude", "longitude")
    swing = 5 * np.cos(2 * np.pi * (times.hour.to_numpy() - 14) / 24) * (kind == "accum")
    instant = {"t2m": (288.15 + swing, "K"), "d2m": (273.15 + DEWPOINT, "K"), "sp": (90000, "Pa")}
    wind = (
        {"u10": (2.4, "m s**-1"), "v10": (-3.2, "m s**-1")} if kind == "accum" else {"si10": (4, "m s**-1")}
    )
    amounts = cube(times, axes=axes, tp=(rain, "m", grib), ssrd=(light, "J m**-2", grib))
    return [cube(times, axes=axes, **instant, **wind), amounts]


HOURS = pd.date_range("2001-01-01", "2001-02-28 23:00", freq="h")
DAYS, MONTHS = pd.date_range("2001-01-01", "2001-02-28"), pd.date_range("2001-01", periods=2, freq="MS")
SINCE_MIDNIGHT = (HOURS.hour.to_numpy() - 1) % 24 + 1
SHOWERS = HOURS.hour.to_numpy() % 2 * 2
PRODUCTS = {
    "ERA5, hours": lambda: era5(HOURS, 1e-4 * SHOWERS, 720e3 * SHOWERS, "accum"),
    "ERA5-Land, hours": lambda: era5(HOURS, 1e-4 * SINCE_MIDNIGHT, 720e3 * SINCE_MIDNIGHT, "accum"),
    "ERA5-Land, months": lambda: era5(MONTHS, 2.4e-3, 17.28e6, "avgad"),
    "CMFD": lambda: [
        cube(HOURS[::3], **{name: entry})
        for name, entry in {
            "temp": (288.15, "K"),
            "prec": (0.1, "mm hr-1"),
            "shum": (SPECIFIC, "kg kg-1"),
            "srad": (200, "W m-2"),
            "pres": (90000, "Pa"),
            "wind": (4, "m s-1"),
        }.items()
    ],
    "TerraClimate": lambda: [
        cube(MONTHS, tmax=(20, "degC"), tmin=(10, "degC"), ppt=([74.4, 67.2], "mm"), vap=(1, "kPa")),
        cube(MONTHS, srad=(200, "W m-2"), ws=(WIND_AT_2M, "m/s")),
    ],
    "POWER, on two grids": lambda: [
        cube(
            DAYS,
            0.5,
            T2M=(15, "C"),
            T2MDEW=(DEWPOINT, "C"),
            WS2M=(WIND_AT_2M, "m/s"),
            PRECTOTCORR=(2.4, "mm/day"),
        ),
        cube(DAYS, ALLSKY_SFC_SW_DWN=(RADIATION, "MJ/m^2/day")),
    ],
    "CF, by month": lambda: [
        cube(
            days,
            a=(288.15, "K", {"standard_name": "air_temperature"}),
            b=(2.4 / 86400, "kg m-2 s-1", {"standard_name": "precipitation_flux"}),
            c=(1000, "Pa", {"standard_name": "water_vapor_partial_pressure_in_air"}),
            d=(4, "m s-1", {"standard_name": "wind_speed"}),
            e=(200, "W m-2", {"standard_name": "surface_downwelling_shortwave_flux_in_air"}),
        )
        for days in (DAYS[31:], DAYS[:31])
    ],
}


def saved(parts, folder):
    for number, part in enumerate(parts):
        part.to_netcdf(folder / f"part{number}.nc")
    return folder


@pytest.mark.parametrize("product", PRODUCTS)
def test_every_product_gives_the_same_weather(product, tmp_path):
    maps = read_weather(saved(PRODUCTS[product](), tmp_path), BOX)
    means = {name: values[:, 2, 2] for name, values in maps.means.items()}
    assert maps.months[-2:].equals(MONTHS) and maps.geometry.bounds[0] > 104
    means = {name: values[-2:] for name, values in means.items()}
    assert means["precip"] == approx([74.4, 67.2], rel=0.01)
    assert means["radiation"] == approx(RADIATION, rel=0.01) and means["wind"] == approx(WIND_AT_2M, abs=0.01)
    assert means.get("tmean", 15) == approx(15, abs=0.01) and means.get("vapour_pressure", 10) == approx(
        10, abs=0.02
    )
    if "hours" in product:
        assert means["tmax"] - means["tmin"] == approx(10, abs=0.01)


def noisy_world():
    """ERA5-Land's hours round the globe from Greenwich, with a sea and a missing day."""
    random = np.random.default_rng(0)
    land = xr.merge(PRODUCTS["ERA5-Land, hours"]()).drop_isel(valid_time=range(100, 124))
    world = land.assign_coords(longitude=np.arange(11) * 360 / 11)
    pattern = world["sp"][0].copy(data=random.normal(1, 0.01, world["sp"].shape[1:]).astype("f4"))
    pattern[2, 1] = np.nan
    return world.map(lambda layer: layer.copy(data=layer.values * pattern.values))


@pytest.mark.parametrize("order", [1, -1])
def test_compressed_files_read_in_pieces_give_what_their_values_give(order, tmp_path, monkeypatch):
    world, across_the_seam = noisy_world().isel(valid_time=slice(None, None, order)), (-40, 38, 40, 42)
    expected = read_weather(world, across_the_seam, daily=True)
    stored = {"zlib": True, "complevel": 1, "chunksizes": (100, 4, 3)}
    for number, hours in enumerate((slice(500), slice(500, None))):
        part = world.isel(valid_time=hours)
        part.to_netcdf(tmp_path / f"{number}.nc", encoding=dict.fromkeys(world, stored))
    for module, name in ((steps, "JOB_VALUES"), (steps, "BLOCK_VALUES"), (window, "BLOCK_VALUES")):
        monkeypatch.setattr(module, name, 5000)
    maps = read_weather(tmp_path, across_the_seam, daily=True)
    assert np.isnan(expected.means["tmax"][-1]).sum() == 1 and np.nanstd(expected.means["precip"][-1]) > 0.3
    for name, values in expected.means.items():
        np.testing.assert_allclose(maps.means[name], values, rtol=1e-5)
        np.testing.assert_array_equal(maps.daily.means[name], expected.daily.means[name])


def test_the_data_stores_zip_and_its_real_monthly_file_are_read(shared, tmp_path):
    (tmp_path / "parts").mkdir()
    packed = shutil.make_archive(
        tmp_path / "cds", "zip", saved(PRODUCTS["ERA5-Land, months"](), tmp_path / "parts")
    )
    assert read_weather(packed, BOX).means["precip"][0, 0, 0] == approx(74.4)
    real = read_weather(shared / "formats/era5_land_monthly.nc", (-49.1, -2.0, -49.0, -1.9))
    with xr.open_dataset(shared / "formats/era5_land_monthly.nc") as file:
        pixel = file.sel(latitude=real.geometry.y[1], longitude=real.geometry.x[1]).squeeze().load()
    assert real.means["precip"][0, 1, 1] == approx(28_000 * float(pixel["tp"]))


def test_a_month_that_lacks_days_is_missing_and_options_name_the_rest(tmp_path):
    cube(DAYS[:40], RAIN=(0.24, "?"), temp=(15, "degC")).to_netcdf(tmp_path / "own.nc")
    with pytest.raises(InputError, match="--weather-unit precip=UNIT"):
        read_weather(tmp_path, BOX, WeatherGridSettings(variable={"precip": "RAIN"}))
    stated = WeatherGridSettings(variable={"precip": "RAIN"}, unit={"precip": "cm/day"})
    assert read_weather(tmp_path, BOX, stated).means["precip"][:, 0, 0] == approx([74.4, np.nan], nan_ok=True)


YEARS = pd.date_range("2001-01", periods=24, freq="MS")
SEASON = -np.cos(2 * np.pi * np.arange(24) / 12)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"pre": (30, "mm/month")}, "no temperature.*--rain"),
        ({"tmp": (10, "degrees Celsius")}, "no rain"),
        ({"tmp": (283 + SEASON, "degrees Celsius"), "pre": (30, "mm/month")}, "--weather-unit tmean=UNIT"),
    ],
)
def test_weather_that_cannot_make_a_map_is_refused(variables, message):
    with pytest.raises(InputError, match=message):
        check_inputs(**SMALL, weather=cube(YEARS, **variables))


def test_cru_and_a_bare_grid_get_what_they_lack_estimated():
    given = {"tmp": (8 + 15 * SEASON, "degrees Celsius"), "pre": (30 + 25 * SEASON, "mm/month")}
    cru = gridet.simulate(
        **SMALL, weather=cube(YEARS, **given, vap=(7 + 5 * SEASON, "hPa"), cld=(40, "percentage"))
    )
    bare = gridet.simulate(**SMALL, weather=cube(YEARS, **given))
    assert "from cloud cover" in cru.attrs["comment"] and "Humidity is estimated" in bare.attrs["comment"]
    assert float(bare["epa"].mean()) == approx(float(cru["epa"].mean()), rel=0.2)
    assert 12 * float(cru["precip"].mean()) == approx(360, rel=0.03)


@pytest.fixture(scope="module")
def gldas(shared):
    return shared / "imsyrb/gldas_2012_2022.nc"


@pytest.fixture(scope="module")
def alone(cli, gldas, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gldas") / "run"
    cli("simulate", "--region", "imsyrb", "--weather", gldas, "--resolution", 12000, "--out", folder)
    return Run.open(folder)


def test_the_sample_on_gldas_weather_follows_gldas_et_with_no_blocks(alone, gldas):
    maps = alone.dataset.compute()
    assert alone.record["used"]["stations"] == 0 and (maps["reanalysis"].min() == 1)
    assert 0 < alone.record["summary"]["unfamiliar_share"] < 0.3
    scores = compare(maps["et"], gldas=gldas).scores
    assert scores["r_anomaly"].min() > 0.73
    rain = alone.features(names=("radiation",))["radiation"].mean("time").values
    jumps = np.abs(np.diff(rain, axis=1))
    assert np.nanmax(jumps) < 6 * np.nanmean(jumps)  # blocks of 7 cells would give all of it to one step


def test_later_commands_need_no_stations(cli, alone, gldas, tmp_path):
    folder = shutil.copytree(alone.folder, tmp_path / "run")
    np.testing.assert_allclose(
        Run.open(folder).features(names=("epa",))["epa"], alone.dataset["epa"], rtol=2**-7
    )
    assert "no stations" in cli("validate", folder).output
    cli("report", folder)
    assert "gridded weather" in (folder / "report.html").read_text(encoding="utf-8").lower()
    assert "vapour_pressure" in cli("check", "--region", "imsyrb", "--weather", gldas).output
    assert "--weather" in cli("simulate", "--region", "imsyrb", "--stations", gldas, expect=2).output


def test_gauges_of_rain_alone_correct_a_grid_that_is_too_wet(shared, gldas):
    table = pd.read_csv(shared / "imsyrb/stations.csv")[
        ["station", "date", "lon", "lat", "elevation", "precip"]
    ]
    wet = xr.load_dataset(gldas)
    wet["Rainf_f_tavg"].values *= 1.6
    true, corrected = (gridet.simulate(**SMALL, weather=grid, stations=table) for grid in (gldas, wet))
    assert float(corrected["precip"].mean() / true["precip"].mean()) == approx(1, abs=0.08)
    sources = validate(corrected, folds=5)["sources"].set_index("variable")
    assert sources["blend"]["precip"] < 0.8 * sources["grid"]["precip"]
    wet["Rainf_f_tavg"].values *= 10
    with pytest.raises(InputError, match="times the rain that the gauges caught"):
        check_inputs(**SMALL, weather=wet, stations=table)


def test_a_blend_keeps_its_baseline_and_reopens(shared, gldas, tmp_path):
    inputs = SMALL | {"stations": shared / "imsyrb/stations.csv", "baseline": "2012-2017"}
    whole = gridet.simulate(**inputs, weather=gldas, out=tmp_path)
    early = gridet.simulate(**inputs, weather=xr.load_dataset(gldas).sel(time=slice("2019-06")))
    xr.testing.assert_allclose(early["et"], whole["et"].sel(time=early["time"]), atol=1e-3)
    np.testing.assert_allclose(
        Run.open(tmp_path).features(names=("precip",))["precip"], whole["precip"], rtol=2**-8, atol=0.004
    )
    assert whole["reanalysis"].sel(time="2022").min() == 1 > 0.5 > whole["reanalysis"].sel(time="2015").mean()
