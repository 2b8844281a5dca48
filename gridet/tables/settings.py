"""What users can state about a table that its own text does not settle."""

import codecs
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator

from gridet.settings import Settings, suggestion
from gridet.tables.aliases import parse_heading
from gridet.variables import WEATHER


class TableSettings(Settings):
    """The `[table]` of `config.toml`, and the options of every command that reads a table."""

    sites: Path | None = Field(
        default=None, description="A second table with station, lon, lat and elevation."
    )
    lon: float | None = Field(
        default=None, ge=-180, le=360, description="Longitude of a single station, degrees east."
    )
    lat: float | None = Field(
        default=None, ge=-90, le=90, description="Latitude of a single station, degrees north."
    )
    elevation: float | None = Field(
        default=None, ge=-450, le=8850, description="Elevation of a single station, m."
    )
    wind_height: float | None = Field(
        default=None,
        ge=0.5,
        le=400,
        description="Height of the wind measurement in m, where the table gives none.",
    )
    column: dict[str, str] = Field(
        default={},
        description='Columns with other names, such as {precip = "RSK"}. An empty name leaves one out.',
    )
    unit: dict[str, str] = Field(
        default={}, description='Other units, such as {wind = "km/h", precip = "0.1 mm"}.'
    )
    missing: list[str] = Field(default=[], description="Numbers or words that mean a missing value.")
    trace: list[str] = Field(
        default=[], description="Numbers or words that mean a trace of rain or sunshine, read as 0."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="Order of day, month and year, where the dates fit more than one."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where the numbers fit both."
    )
    encoding: str | None = Field(
        default=None, description="Text encoding, such as cp1252 or gbk. Default: UTF-8."
    )
    sheet: str | None = Field(default=None, description="The one sheet of a workbook to read.")
    variable: str | None = Field(
        default=None,
        description="What a table with a column for each month or station holds, such as precip.",
    )
    accept: list[str] = Field(
        default=[],
        description='Odd records that are real, such as ["precip", "1428:wind", "2331:place"].',
    )

    # Whether a table with only one date is monthly. Its rows alone cannot show that.
    _monthly: bool = PrivateAttr(False)

    @property
    def monthly(self) -> bool:
        return self._monthly

    def of_months(self) -> Self:
        """These settings, for rows that go on from a monthly table."""
        settings = self.model_copy()
        settings._monthly = True
        return settings

    def holding(self, variable: str | None) -> Self:
        """These settings, taking a wide table to hold `variable` unless they name another."""
        return self.model_copy(update={"variable": self.variable or variable})

    @field_validator("missing", "trace", mode="before")
    @classmethod
    def _as_words(cls, codes: Any) -> list[str]:
        return [str(code).strip() for code in (codes if isinstance(codes, list | tuple) else [codes])]

    @field_validator("accept", mode="before")
    @classmethod
    def _known_subjects(cls, entries: Any) -> list[str]:
        """Each entry as `VARIABLE` or `STATION:VARIABLE`, under gridet's name for the variable."""
        accepted, known = [], [*WEATHER, "ndvi", "elevation", "place"]
        for entry in entries if isinstance(entries, list | tuple) else [entries]:
            station, colon, name = (part.strip() for part in str(entry).rpartition(":"))
            subject = name.lower() if name.lower() in known else parse_heading(name).meaning
            if subject not in known:
                raise ValueError(
                    f"'{entry}' is not VARIABLE, STATION:VARIABLE or STATION:place. {suggestion(name, known)}"
                )
            accepted.append(f"{station}{colon}{subject}")
        return accepted

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and "".encode(name).decode(name) + codecs.lookup(name).name
        except (LookupError, UnicodeError):
            raise ValueError(f"'{name}' is not a text encoding. Try utf-8, utf-16, cp1252 or gbk.") from None
