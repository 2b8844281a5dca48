import pytest

from gridet.grid.rasters.naming import calendar_months, date_in, dates_of_layers, extreme_in


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("PKU_GIMMS_NDVI_V1.2_19820102", "1982-01-16"),
        ("PKU_GIMMS_NDVI_V1.2_20221201", "2022-12-01"),
        ("MOD13A1.A2014193.h26v05.061.2021259111213", "2014-07-12"),
        ("MOD13Q1.061__250m_16_days_NDVI_doy2014017_aid0001", "2014-01-17"),
        ("MOD13A2_M_NDVI_2014-07-01_rgb_3600x1800", "2014-07-01"),
        ("GLDAS_NOAH10_M.A201402.021", "2014-02-01"),
        ("PERSIANN-CDR_v01r01_19830104_c20140523", "1983-01-04"),
        ("chirps-v2.0.1981.03", "1981-03-01"),
        ("chirps-v2.0.1981.03.21", "1981-03-21"),
        ("c_gls_NDVI300_202001110000_GLOBE", "2020-01-11"),
        ("ndvi_2001_7", "2001-07-01"),
        ("ndvi_2001_07_1km", "2001-07-01"),
        ("ndvi_2001_250m", "2001-01-01"),
        ("ndvi_2001_1km", "2001-01-01"),
        ("ndvi_2001_033", "2001-02-02"),
        ("ndvi_200107b", "2001-07-16"),
        ("NDVI_July_2001", "2001-07-01"),
        ("ndvi_07_2001", "2001-07-01"),
        ("2001年7月", "2001-07-01"),
        ("ndvi_1982_2011", None),
        ("ndvi_2000m", None),
        ("dem", None),
    ],
)
def test_dates_in_file_names(name, date):
    found = date_in(name)
    assert (found and str(found[0])) == date


@pytest.mark.parametrize(
    ("name", "count", "last"),
    [
        ("ndvi_2001", 12, "2001-12-01"),
        ("ndvi_2001", 24, "2001-12-16"),
        ("ndvi_2001", 23, "2001-12-19"),
        ("rain_2004", 366, "2004-12-31"),
        ("rain_2004-02", 29, "2004-02-29"),
        ("et_2001-2012", 144, "2012-12-01"),
        ("et_2001_2012", 12, "2012-01-01"),
        ("et_2001_2012", 143, None),
    ],
)
def test_layers_that_fill_the_named_years(name, count, last):
    dates = dates_of_layers(name, count)
    assert (None if dates is None else str(dates[-1])) == last


def test_months_and_extremes_by_name():
    assert calendar_months([f"v2_ndvi_{month}" for month in sorted(map(str, range(1, 13)))])[:3] == [
        1,
        10,
        11,
    ]
    assert [extreme_in(name) for name in ("Minqin_NDVImax", "ndvi_minimum", "min_max")] == [
        "max",
        "min",
        None,
    ]
