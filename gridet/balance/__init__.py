"""Water accounts: a run's rain, ET and what is left of them, by zone and period."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
