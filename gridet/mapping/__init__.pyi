from .inputs.preview import check_inputs as check_inputs
from .run.opening import Run as Run
from .run.opening import RunLike as RunLike
