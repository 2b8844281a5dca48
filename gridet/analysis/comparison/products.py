"""Published ET products as they are downloaded, each version as a reference of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from gridet.errors import InputError
from gridet.grid import open_stack, raster_files
from gridet.grid.rasters.opening import Rasters


class Product(NamedTuple):
    """`version` finds the version in a file's name; `others` matches its files of other quantities."""

    title: str
    variable: str
    version: str
    others: str


PRODUCTS = {
    "gleam": Product("GLEAM", "E", r"GLEAM_v(\d+\.\d+[a-z]?)", r"(?!E_)[A-Z]\w{0,8}?_\d{4}\S*_GLEAM"),
    "gldas": Product("GLDAS", "Evap_tavg", r"\.A\d{6,8}\b.*?\.0(\d)(\d)\.", r"$"),
    "terraclimate": Product("TerraClimate", "aet", r"$()", r"(?i)(agg_)?terraclimate_(?!aet)[a-z]+_"),
}


def open_product(kind: str, files: Rasters, within: xr.DataArray | None = None) -> dict[str, xr.DataArray]:
    """The ET in files of one of `PRODUCTS`, by names such as "GLDAS 2.1", read only around `within`."""
    product, versions = PRODUCTS[kind], defaultdict(list)
    if isinstance(files, xr.DataArray | xr.Dataset):
        return {product.title: open_stack(files, [product.variable], within=within)}
    for file in raster_files(files):
        name = Path(file).name
        if not re.match(product.others, name):
            found = re.search(product.version, name)
            versions[".".join(found.groups()) if found else _stated_version(file, product)].append(file)
    if not versions:
        raise InputError(
            f"The {product.title} files do not hold actual ET. Give those of {product.variable}."
        )
    return {
        f"{product.title} {version}".strip(): open_stack(group, product.variable, within=within)
        for version, group in sorted(versions.items())
    }


def named_sources(sources: Sequence[Rasters]) -> dict[str, Rasters]:
    """Each file, folder, pattern or array under a short name, or under a longer one if names would clash."""
    short, long = [], []
    for number, source in enumerate(sources, 1):
        if isinstance(source, Path | str):
            short.append(re.sub(r"[*?]", "", Path(source).stem).strip("_-. ") or "reference")
            long.append(str(source))
        else:
            short.append("reference")
            long.append(f"reference {number}")
    return dict(zip(short if len(set(short)) == len(short) else long, sources, strict=True))


def _stated_version(file: str, product: Product) -> str:
    """The version in the title of a file that was renamed or cut out."""
    try:
        with xr.open_dataset(file, engine="netcdf4", decode_cf=False) as dataset:
            words = f"{dataset.attrs.get('title')} {dataset[product.variable].attrs.get('long_name')}"
    except (OSError, KeyError):
        return ""  # the reader of stacks says what is wrong with it
    found = re.search(rf"{product.title}[ -]?v?(\d\.\d[a-z]?)\b", words)
    return found[1] if found else ""
