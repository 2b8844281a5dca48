"""A Zarr 2 store on a web server, read a chunk at a time through the cache.

zarr's own remote stores would pass by the retries, the mirrors and the checks of each reply.
"""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import pandas as pd
import xarray as xr

from gridet.sources import recent
from gridet.sources.cache import Store
from gridet.sources.service import Absent, Broken, SourceError

# Only these codecs are allowed. The server names the codec, and another could unpickle what it sends.
CODECS = {"blosc", "zlib", "gzip", "zstd", "lz4", "bz2", "shuffle", "delta", "fixedscaleoffset", "quantize"}
CODECS |= {"bitround", "astype"}
# A store's end can lag by many months, so a chunk is asked for again until this long after its last day.
LONGEST_LAG = pd.DateOffset(years=1)


class RemoteZarr:
    """The store at `location`, as far as the day `until`. `name` sets its files apart in the cache."""

    def __init__(self, store: Store, name: str, location: str, until: pd.Timestamp) -> None:
        self._store, self._name, self._location = store, name, location
        self._until = until + LONGEST_LAG
        self._metadata = store.download(
            f"{name}.json",
            f"{location}/.zmetadata",
            lambda path: dict(json.loads(path.read_bytes())["metadata"]),
            until=self._until,
        )
        self.axes = {axis: self.read(axis, {}).to_index() for axis in ("time", "lat", "lon")}

    def read(self, variable: str, positions: Mapping[str, np.ndarray]) -> xr.DataArray:
        """`variable` at `positions` along each axis (all, along one that is not named), unpacked."""
        try:
            layout, attrs = (dict(self._metadata[f"{variable}/.{part}"]) for part in ("zarray", "zattrs"))
            dims = attrs.pop("_ARRAY_DIMENSIONS")
        except KeyError:
            raise SourceError(f"{self._store.service.title}: {self._name} lacks {variable}.") from None
        wanted = [
            positions.get(dim, np.arange(size)) for dim, size in zip(dims, layout["shape"], strict=True)
        ]
        homes, within = zip(*map(np.divmod, wanted, layout["chunks"]), strict=True)
        values = np.full(list(map(len, wanted)), np.nan, np.float32 if positions else np.float64)
        keys = list(itertools.product(*map(np.unique, homes)))

        def one(key: tuple[int, ...]) -> np.ndarray | None:
            until = self._until
            if "time" in positions:
                axis, days = dims.index("time"), self.axes["time"]
                until = days[: (key[axis] + 1) * layout["chunks"][axis]][-1] + LONGEST_LAG
            return self._chunk(variable, layout, key, min(until, recent.now()))

        for key, chunk in zip(keys, self._store.each(one, keys), strict=True):
            if chunk is not None:
                here = [home == number for home, number in zip(homes, key, strict=True)]
                values[np.ix_(*here)] = chunk[np.ix_(*map(np.compress, here, within))]
            elif not positions:
                raise SourceError(f"{self._store.service.title}: {self._name} lacks its {variable} axis.")
        if positions and layout["fill_value"] is not None:
            values[values == np.float32(layout["fill_value"])] = np.nan
        return xr.decode_cf(xr.Dataset({variable: (dims, values, attrs)}))[variable]

    def _chunk(
        self, variable: str, layout: dict[str, Any], key: tuple[int, ...], until: pd.Timestamp
    ) -> np.ndarray | None:
        """None for a chunk that was never written."""
        codecs = [codec for codec in (layout["compressor"], *reversed(layout["filters"] or ())) if codec]
        if unknown := {codec["id"] for codec in codecs} - CODECS:
            raise SourceError(f"{self._store.service.title}: gridet does not decode {min(unknown)!r}.")

        def read(path: Path) -> np.ndarray:
            content = path.read_bytes()
            try:
                for codec in codecs:
                    content = numcodecs.get_codec(codec).decode(content)
            except (RuntimeError, OSError) as error:
                raise Broken("the reply is damaged") from error
            return np.frombuffer(content, layout["dtype"]).reshape(layout["chunks"], order=layout["order"])

        numbers = list(map(str, key))
        name = "_".join([self._name, variable, "x".join(str(int(n)) for n in layout["chunks"]), *numbers])
        location = f"{self._location}/{variable}/{layout.get('dimension_separator', '.').join(numbers)}"
        try:
            return self._store.download(name, location, read, optional=True, until=until)
        except Absent:
            return None
