from .files import attribution_figure as attribution_figure
from .files import write_attribution as write_attribution
from .maps import attribute as attribute
from .table import attribution_table as attribution_table
