"""Weather services whose tables need only their own column names, units and codes."""

from dataclasses import dataclass, field

from gridet.tables.settings import TableSettings
from gridet.tables.sheets.sheet import Sheet


@dataclass(frozen=True)
class Preset:
    """`column`, `unit` and `trace` are as in `TableSettings`. `station` names rows that have no id."""

    column: dict[str, str] = field(default_factory=dict)
    unit: dict[str, str] = field(default_factory=dict)
    trace: tuple[str, ...] = ()
    station: str | None = None
    note: str | None = None

    def apply(self, named: dict[str, str], settings: TableSettings) -> tuple[dict[str, str], TableSettings]:
        """The named columns and the settings, with the preset's wherever users gave none."""
        columns = {name: heading for name, heading in self.column.items() if heading not in named.values()}
        units = settings.unit | {name: unit for name, unit in self.unit.items() if name not in settings.unit}
        traces = [*settings.trace, *self.trace]
        return columns | named, settings.model_copy(update={"unit": units, "trace": traces})


DWD = Preset(
    column={
        "station": "STATIONS_ID", "date": "MESS_DATUM", "precip": "RSK", "tmean": "TMK", "tmax": "TXK",
        "tmin": "TNK", "rh": "UPM", "vapour_pressure": "VPM", "wind": "FM", "pressure": "PM",
        "sunshine": "SDK",
    },
)  # fmt: skip
# Its PG is the pressure at sea level.
KNMI = Preset(
    column={
        "station": "STN", "date": "YYYYMMDD", "precip": "RH", "tmean": "TG", "tmax": "TX", "tmin": "TN",
        "rh": "UG", "rhmax": "UX", "rhmin": "UN", "wind": "FG", "sunshine": "SQ", "radiation": "Q",
    },
    unit={
        "RH": "0.1 mm", "TG": "0.1 °C", "TX": "0.1 °C", "TN": "0.1 °C", "FG": "0.1 m/s", "SQ": "0.1 h",
        "UG": "%", "UX": "%", "UN": "%", "Q": "J/cm2", "PG": "0.1 hPa",
    },
    trace=("-1",),
)  # fmt: skip
METEOSTAT = Preset(unit={"wspd": "km/h", "tsun": "minutes"})
# The headings that tell each service's table.
_MARKED = [
    (("STATIONS_ID", "MESS_DATUM", "RSK", "TMK"), DWD),
    (("STN", "YYYYMMDD"), KNMI),
    (("wspd", "wpgt"), METEOSTAT),
]


def marked_preset(sheet: Sheet) -> Preset | None:
    """The preset of the service whose headings the sheet has, if any."""
    return next((preset for marks, preset in _MARKED if sheet.has(*marks)), None)
