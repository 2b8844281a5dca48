"""Refusals that end by naming the option which puts a raster's tags right."""

from collections.abc import Iterator
from contextlib import contextmanager

from gridet.errors import InputError

# The settings of a run's rasters that `gridet simulate` also takes as flags.
_RUN_FLAGS = {
    "ndvi": ("variable", "scale", "offset", "fill", "crs", "start"),
    "dem": ("crs", "fill"),
    "rain": ("variable", "unit"),
    "mask": (),
    "landcover": (),
    "irrigated": ("scale",),
}
_STACK_FLAGS = ("variable", "unit", "scale", "fill", "crs", "start")


class TagError(InputError):
    """A fault that the `RasterSettings` named in `settings` put right."""

    def __init__(self, message: str, *settings: str) -> None:
        super().__init__(message)
        self.settings = settings


@contextmanager
def naming_options(role: str) -> Iterator[None]:
    """Tell how to state a `TagError`'s settings for a "stack", a "reference", or a run's "ndvi" and so on."""
    try:
        yield
    except TagError as error:
        raise InputError(f"{error} {_options(role, error.settings)}".strip()) from error


def _options(role: str, settings: tuple[str, ...]) -> str:
    if role in _RUN_FLAGS:
        flags = ", ".join(f"--{role}-{key}" for key in settings if key in _RUN_FLAGS[role])
        also = f", or give `gridet simulate` {flags}" if flags else ""
        return f"Set {', '.join(settings)} under [{role}_raster] in the --config file{also}."
    prefix = "reference-" if role == "reference" else ""
    flags = ", ".join(f"--{prefix}{key}" for key in settings if key in _STACK_FLAGS)
    flags = flags.replace("--unit", "--unit (--stack-unit in compare, decompose and forecast)")
    band = "To read one band, save it alone with `gdal_translate -b`." * ("band" in settings)
    return f"Use {flags}. {band}" if flags else band
