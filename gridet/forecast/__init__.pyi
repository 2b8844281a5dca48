from .forecasting import forecast as forecast
from .learners.catalogue import LEARNERS as LEARNERS
from .output.result import ForecastResult as ForecastResult
from .settings import ForecastSettings as ForecastSettings
