"""Users' tables as they come, read into gridet's names and units."""

from gridet.tables.reading import Readings, read_stations
from gridet.tables.settings import TableSettings
from gridet.tables.towers import read_towers

__all__ = ["Readings", "TableSettings", "read_stations", "read_towers"]
