from .reading import Readings as Readings
from .reading import read_stations as read_stations
from .settings import TableSettings as TableSettings
from .towers import read_towers as read_towers
