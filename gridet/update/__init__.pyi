from .job import Update as Update
from .job import update_run as update_run
