"""What users may state about gridded weather whose own names and units do not say it."""

from pydantic import Field, field_validator

from gridet.settings import Settings, suggestion

QUANTITIES = (
    *("precip", "tmean", "tmax", "tmin", "dewpoint", "vapour_pressure", "specific_humidity", "rh"),
    *("wind", "wind_east", "wind_north", "pressure", "radiation", "cloud", "elevation"),
)


class WeatherGridSettings(Settings):
    variable: dict[str, str] = Field(
        default={}, description='The files\' own names for quantities, such as { precip = "RR" }.'
    )
    unit: dict[str, str] = Field(
        default={}, description='Units in place of the files\' own, such as { precip = "mm/day" }.'
    )
    wind_height: float | None = Field(
        default=None, ge=0.5, le=400, description="In metres. Default: the product's own, or else 10."
    )
    crs: str | None = Field(default=None, description="The coordinate system, if the files state none.")

    @field_validator("variable", "unit")
    @classmethod
    def _known_quantities(cls, stated: dict[str, str]) -> dict[str, str]:
        for name in stated.keys() - QUANTITIES:
            raise ValueError(f"'{name}' is no quantity of the weather. {suggestion(name, QUANTITIES)}")
        return stated
