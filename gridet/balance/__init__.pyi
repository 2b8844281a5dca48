from .files import write_balance as write_balance
from .maps import balance_maps as balance_maps
from .table import balance as balance
