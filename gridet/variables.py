"""One vocabulary: each variable's name, unit, range and CF attributes."""

from dataclasses import dataclass
from math import inf

WETTEST_MONTH = 9300  # mm, at Cherrapunji in July 1861


@dataclass(frozen=True)
class Variable:
    """`low` and `high` are physical limits; for a total they hold for one day."""

    name: str
    long_name: str
    unit: str
    low: float = -inf
    high: float = inf
    is_total: bool = False
    standard_name: str | None = None

    @property
    def attributes(self) -> dict[str, str]:
        """CF attributes for a NetCDF file."""
        attributes = {"long_name": self.long_name, "units": self.unit}
        return attributes | ({"standard_name": self.standard_name} if self.standard_name else {})


_PLACE = (
    Variable("lon", "longitude", "degrees_east", -180, 180, standard_name="longitude"),
    Variable("lat", "latitude", "degrees_north", -90, 90, standard_name="latitude"),
    Variable("elevation", "elevation", "m", -450, 8850, standard_name="surface_altitude"),
)
_WEATHER = (
    Variable("precip", "precipitation", "mm", 0, 1830, True, "lwe_thickness_of_precipitation_amount"),
    Variable("tmean", "mean air temperature", "degC", -90, 57, standard_name="air_temperature"),
    Variable("tmax", "maximum air temperature", "degC", -90, 57),
    Variable("tmin", "minimum air temperature", "degC", -90, 57),
    Variable("rh", "relative humidity", "%", 0, 100, standard_name="relative_humidity"),
    Variable("rhmax", "maximum relative humidity", "%", 0, 100),
    Variable("rhmin", "minimum relative humidity", "%", 0, 100),
    Variable("vapour_pressure", "vapour pressure", "hPa", 0, 60),
    Variable("dewpoint", "dew point", "degC", -90, 36, standard_name="dew_point_temperature"),
    Variable("wind", "wind speed", "m s-1", 0, 60, standard_name="wind_speed"),
    Variable("pressure", "air pressure at the station", "hPa", 300, 1100),
    Variable("sunshine", "sunshine duration", "h", 0, 24, True, "duration_of_sunshine"),
    Variable("radiation", "incoming shortwave radiation", "MJ m-2 day-1", 0, 50),
)
_OTHER = (
    Variable("wind_height", "height of the wind measurement", "m", 0.5, 400),
    Variable("ndvi", "NDVI", "1", -1, 1, standard_name="normalized_difference_vegetation_index"),
    Variable("eto", "reference evapotranspiration", "mm", 0, is_total=True),
    Variable("eto_hargreaves", "reference evapotranspiration (Hargreaves)", "mm", 0, is_total=True),
    Variable("ee", "equilibrium evaporation", "mm", 0, is_total=True),
    Variable("epa", "apparent potential evaporation (Penman)", "mm", 0, is_total=True),
    Variable("beta_c", "BC2021 coefficient", "1", 0),
    Variable("et", "actual evapotranspiration", "mm", 0, is_total=True),
    Variable("extra_water", "evapotranspiration fed by water other than rain", "mm", 0, is_total=True),
)

VARIABLES = {variable.name: variable for variable in (*_PLACE, *_WEATHER, *_OTHER)}
PLACE = tuple(variable.name for variable in _PLACE)
WEATHER = tuple(variable.name for variable in _WEATHER)
LAND = ("cover", "irrigated")
# The IGBP classes, in the order of their numbers 1 to 17.
COVERS = (
    "ENF", "EBF", "DNF", "DBF", "MF", "CSH", "OSH", "WSA", "SAV", "GRA", "WET", "CRO", "URB", "CVM", "SNO",
    "BSV", "WAT",
)  # fmt: skip
