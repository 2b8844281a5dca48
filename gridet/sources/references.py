"""Other ET products, as files for `gridet compare`. One that fails does not cost the user the inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import xarray as xr

from gridet.errors import InputError
from gridet.output import write_netcdf
from gridet.sources import earthdata, gldas, terraclimate
from gridet.sources.area import Box
from gridet.sources.client import Client
from gridet.sources.service import SourceError, Years, overlap


@dataclass
class References:
    """`files` and `failures` are keyed by the option of `gridet compare` that reads the product."""

    files: dict[str, list[str]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


def write_references(
    client: Client, login: earthdata.Login | None, box: Box, years: Years, stage: Path
) -> References:
    result = References()

    def attempt(option: str, name: str, get: Callable[[], xr.Dataset], advice: str = "") -> None:
        try:
            write_netcdf(get(), stage / name)
        except InputError as error:
            (stage / name).unlink(missing_ok=True)
            result.failures[option] = (
                f"{error.what if isinstance(error, SourceError) else error} {advice}".strip()
            )
        else:
            result.files.setdefault(option, []).append(name)

    if client.settings.terraclimate and (span := overlap(years, terraclimate.YEARS)):
        attempt("terraclimate", "terraclimate_aet.nc", partial(terraclimate.monthly_et, client, box, span))
    for version, span in gldas.spans(years).items():
        # A wrong password is not tried twice, lest the account be locked.
        if login and "gldas" not in result.failures:
            get = partial(gldas.monthly_et, client, login, box, version, span)
            attempt("gldas", f"gldas_{version}.nc", get, f"If the login is at fault: {earthdata.ADVICE}")
    return result
