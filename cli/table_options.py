"""Options that describe a station table, for every command that reads one."""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import Decorator, combine


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals:
            raise click.BadParameter(f"write it as {option.metavar}, not '{text}'.")
        if pairs.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given twice, as '{pairs[name]}' and '{value}'.")
    return pairs


_OPTIONS: dict[str, dict[str, Any]] = {
    "sites": {
        "type": click.Path(exists=True, dir_okay=False, path_type=Path),
        "help": "A table of station, lon, lat and elevation.",
    },
    "lon": {"type": float, "help": "Longitude of a single station, in degrees east."},
    "lat": {"type": float, "help": "Latitude of a single station, in degrees north."},
    "elevation": {"type": float, "help": "Elevation of a single station, in m."},
    "wind_height": {"type": float, "help": "Height of the wind measurement, in m. Default: 10."},
    "column": {
        "multiple": True,
        "callback": _pairs,
        "metavar": "NAME=COLUMN",
        "help": "A column with another name, as in precip=RSK. Repeatable.",
    },
    "unit": {
        "multiple": True,
        "callback": _pairs,
        "metavar": "NAME=UNIT",
        "help": "A column's unit, as in wind=km/h or 'precip=0.1 mm'. Repeatable.",
    },
    "missing": {"multiple": True, "metavar": "CODE", "help": "A code for a missing value. Repeatable."},
    "trace": {
        "multiple": True,
        "metavar": "CODE",
        "help": "A code for a trace of rain or sunshine, read as 0.",
    },
    "date_order": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "For dates that fit several orders."},
    "decimal": {"type": click.Choice([".", ","]), "help": "For numbers that fit both decimal marks."},
    "encoding": {"metavar": "NAME", "help": "Text encoding, such as cp1252 or gbk. Default: UTF-8."},
    "sheet": {"metavar": "NAME", "help": "The one sheet of a workbook to read."},
    "variable": {
        "metavar": "NAME",
        "help": "What a table with a column for each month or station holds, such as precip.",
    },
    "accept": {
        "multiple": True,
        "metavar": "[STATION:]VARIABLE",
        "help": "Take an odd record as real, as in 1428:precip or 2331:place. Repeatable.",
    },
}


def some_table_options(*names: str) -> Decorator:
    """Only the options for these `TableSettings` fields."""
    return combine(*(click.option(f"--{name.replace('_', '-')}", **_OPTIONS[name]) for name in names))


table_options = some_table_options(*_OPTIONS)
# For commands whose own --variable serves stacks and tables alike.
table_options_but_variable = some_table_options(*(name for name in _OPTIONS if name != "variable"))


def table_values(options: dict[str, Any]) -> dict[str, Any]:
    """Take the table options out of `options`, and return those given, as `TableSettings` fields."""
    values = {name: options.pop(name, None) for name in _OPTIONS}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value not in (None, (), {})
    }
