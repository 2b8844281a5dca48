from .files import scenario_figure as scenario_figure
from .files import write_scenario as write_scenario
from .maps import scenario as scenario
from .table import scenario_table as scenario_table
