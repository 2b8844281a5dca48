"""Which variable of a file is which quantity of the weather."""

from collections.abc import Mapping
from typing import Any

from gridet.grid.weather.settings import WeatherGridSettings

# In order of merit: the names in ERA5, GLDAS, CMFD, CRU TS, TerraClimate, POWER, E-OBS, CMIP and CF.
_NAMES = {
    "precip": "tp rainf_f_tavg prec pre ppt prectotcorr prectot rr pr prcp precip precipitation "
    "avg_tprate mtpr precipitation_flux precipitation_amount "
    "lwe_precipitation_rate lwe_thickness_of_precipitation_amount",
    "tmean": "t2m tair_f_inst temp tmp tg tas tmean tavg air_temperature",
    "tmax": "tmx tmax t2m_max tx tasmax",
    "tmin": "tmn tmin t2m_min tn tasmin",
    "dewpoint": "d2m t2mdew tdps dewpoint dew_point_temperature",
    "vapour_pressure": "vap vp vapour_pressure water_vapor_partial_pressure_in_air "
    "water_vapor_partial_pressure",
    "specific_humidity": "qair_f_inst shum qv2m huss specific_humidity",
    "rh": "rh2m rhum hu hurs rh relative_humidity",
    "wind": "ws2m si10 wind_f_inst wind ws ws10m fg sfcwind wind_speed",
    "wind_east": "u10 u10m uas eastward_wind",
    "wind_north": "v10 v10m vas northward_wind",
    "pressure": "sp psurf_f_inst pres ps pressure surface_air_pressure",
    "radiation": "ssrd swdown_f_tavg srad allsky_sfc_sw_dwn qq rsds radiation avg_sdswrf msdwswrf "
    "surface_downwelling_shortwave_flux_in_air surface_downwelling_shortwave_flux",
    "cloud": "cld tcc clt cloud_area_fraction",
    "elevation": "z orog elevation surface_altitude surface_geopotential",
}
_WIND_AT_2M = ("ws2m", "ws")
# In NASA POWER's monthly files these are the month's records, not the means of its days' extremes.
MONTHLY_RECORDS = ("t2m_max", "t2m_min")


def identify(name: str, attrs: Mapping[str, Any], settings: WeatherGridSettings) -> tuple[str, int] | None:
    """The quantity that a variable holds, and its rank among the variables that may hold it.

    >>> attrs = {"standard_name": "air_temperature", "cell_methods": "time: maximum"}
    >>> identify("x", attrs, WeatherGridSettings())[0]
    'tmax'
    """
    for quantity, stated in settings.variable.items():
        if stated.lower() == name.lower():
            return quantity, 0
    for word in (name.lower(), attrs.get("standard_name")):
        for quantity, names in _NAMES.items():
            if word not in names.split():
                continue
            rank = names.split().index(word)
            for extreme, method in (("tmax", "time: max"), ("tmin", "time: min")):
                if quantity == "tmean" and method in str(attrs.get("cell_methods")):
                    quantity = extreme
            return None if quantity in settings.variable else (quantity, rank)
    return None


def wind_height(name: str, settings: WeatherGridSettings) -> float:
    """In metres."""
    return settings.wind_height or (2.0 if name.lower() in _WIND_AT_2M else 10.0)
