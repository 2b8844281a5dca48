"""Which files a user means by a folder, a glob or a zip."""

import glob
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gridet.errors import InputError
from gridet.publishing import FINISH_MARK, recover

IMAGE_SUFFIXES = (".tif", ".tiff", ".gtiff", ".cog", ".img", ".asc", ".bil", ".hgt")
CUBE_SUFFIXES = (".nc", ".nc4", ".nc3", ".cdf", ".netcdf", ".h5", ".hdf5")
RUN_STACKS = ("et.nc", "et.zarr")

_ZIP_MEMBER = re.compile(r"^/vsizip/(.*?\.zip)/.*", re.IGNORECASE)


def raster_files(rasters: Path | str | Iterable[Path | str]) -> list[str]:
    """The files on disk behind folders, globs, zips and Zarr stores."""
    holders = (Path(_ZIP_MEMBER.sub(r"\1", address)) for address in raster_addresses(rasters, ""))
    files = (file for path in dict.fromkeys(holders) for file in (path, *sorted(path.rglob("*"))))
    return [str(file) for file in files if file.is_file()]


def is_stack(source: Any) -> bool:
    """Whether paths, or a pandas or xarray object, hold rasters or a run folder rather than tables."""
    if hasattr(source, "attrs"):
        return hasattr(type(source), "dims")
    try:
        first = raster_addresses(source, "")[0]
    except InputError:
        return False
    return first.lower().endswith((*IMAGE_SUFFIXES, *CUBE_SUFFIXES)) or is_zarr(Path(first))


def raster_addresses(rasters: Path | str | Iterable[Path | str], word: str) -> list[str]:
    """Every file meant. In a folder that mixes quantities, those with `word` in their names."""
    addresses: list[str] = []
    for given in [rasters] if isinstance(rasters, str | os.PathLike) else rasters:
        path = Path(given).expanduser()
        found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not found:
            raise InputError(f"{given} does not exist. Check the path of the raster.")
        addresses += [address for match in found for address in _expand(match.resolve(), word)]
    if not addresses:
        raise InputError("No raster was given. Name a GeoTIFF, a NetCDF file, a Zarr store or a folder.")
    return list(dict.fromkeys(addresses))


def is_run_stack(address: str) -> bool:
    """Whether these are the maps of a finished run."""
    return Path(address).name in RUN_STACKS and Path(address).with_name(FINISH_MARK).is_file()


def is_zarr(path: Path) -> bool:
    return path.is_dir() and any((path / name).exists() for name in ("zarr.json", ".zgroup"))


def unreadable(name: str, error: object) -> InputError:
    if name.lower().endswith((".csv", ".tsv", ".xlsx", ".xls")):
        return InputError(f"{name} is a table, and maps are needed. Give GeoTIFF, NetCDF or Zarr files.")
    return InputError(
        f"Cannot read {name}: {str(error).rstrip('.')}. If it is a GeoTIFF, NetCDF or Zarr file, it is "
        "damaged or cut short: download or copy it again."
    )


def _expand(path: Path, word: str) -> list[str]:
    if path.suffix.lower() == ".zip" and path.is_file():
        try:
            with zipfile.ZipFile(path) as archive:
                members = [Path(name) for name in sorted(archive.namelist())]
        except (zipfile.BadZipFile, OSError) as error:
            raise unreadable(str(path), error) from error
        found = [f"/vsizip/{path}/{member.as_posix()}" for member in _rasters(members, IMAGE_SUFFIXES, word)]
    elif not path.is_dir() or is_zarr(path):
        return [str(path)]
    else:
        recover(path)
        for name in RUN_STACKS:
            if is_run_stack(str(path / name)) and (path / name).exists():
                return [str(path / name)]
        members = sorted(member.relative_to(path) for member in path.rglob("*"))
        chosen = _rasters(members, (*IMAGE_SUFFIXES, *CUBE_SUFFIXES, ".zarr"), word)
        chosen = chosen or _rasters(members, (".zip",), word)
        found = [address for member in chosen for address in _expand(path / member, word)]
    if not found:
        raise InputError(f"{path} holds no GeoTIFF or NetCDF files. Name the folder that does, or the files.")
    return found


def _rasters(members: list[Path], suffixes: tuple[str, ...], word: str) -> list[Path]:
    visible = [member for member in members if not any(part.startswith(".") for part in member.parts)]
    rasters = [member for member in visible if member.suffix.lower() in suffixes]
    named = [member for member in rasters if len(word) > 2 and word.lower() in member.name.lower()]
    return named or rasters
