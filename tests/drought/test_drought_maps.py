import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

MONTHS = pd.date_range("1985", periods=414, freq="MS")


@pytest.fixture
def rain(tmp_path):
    rng = np.random.default_rng(1)
    values = rng.gamma(3, 10, (414, 1, 1)) * rng.gamma(2, 1, (414, 3, 4))
    coords = {"time": MONTHS, "lat": 42.0 - np.arange(3), "lon": np.arange(4.0)}
    xr.DataArray(values, coords, name="precip", attrs={"units": "mm"}).to_netcdf(tmp_path / "rain.nc")
    return tmp_path / "rain.nc"


def test_any_month_or_year_is_mapped_and_the_driest_is_the_charts(cli, rain, tmp_path):
    cli("drought", rain, "--scales", 3, "--map", "2005-8,2019", "--out", out := tmp_path / "out")
    classes = xr.load_dataset(out / "drought.nc")["class_spi_3"]
    driest = pd.read_csv(out / "regional.csv", index_col="date")["spi_3"].idxmin()
    for name, period in {"2005-08": "2005-08", "2019": "2019", "driest": driest}.items():
        with rasterio.open(out / "geotiff" / f"spi_3_{name}.tif") as file:
            np.testing.assert_array_equal(file.read(), classes.sel(time=period))
    assert (out / "spi_maps_2005-08.png").is_file() and (out / "spi_3_maps_2019.png").is_file()


def test_stations_are_mapped_too(cli, rain, tmp_path):
    table = xr.load_dataarray(rain).to_dataframe().reset_index().rename(columns={"time": "date"})
    table.assign(station=table.groupby(["lon", "lat"]).ngroup()).to_csv(tmp_path / "rain.csv", index=False)
    cli(
        "drought",
        tmp_path / "rain.csv",
        "--scales",
        3,
        "--map",
        2019,
        "--figures",
        "svg",
        "--out",
        tmp_path / "o",
    )
    assert "SPI-3, 2019-06" in (tmp_path / "o" / "spi_3_maps_2019.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("period", "fix"), [("2005-13", "as 2005-08 or 2005"), ("1970", "1985-01 to 2019-06")]
)
def test_a_period_that_cannot_be_mapped_is_refused(cli, rain, tmp_path, period, fix):
    assert fix in cli("drought", rain, "--map", period, "--out", tmp_path / "out", expect=2).output
