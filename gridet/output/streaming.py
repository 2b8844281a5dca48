"""Lazy arrays go to a file block by block, from this process, wherever they are computed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array
import dask.threaded
import numpy as np
from dask.array.core import normalize_chunks, slices_from_chunks
from dask.base import get_scheduler
from dask.delayed import delayed

from gridet.disk import BLOCK_VALUES
from gridet.parallel import cluster_client

Region = tuple[slice, ...]
Writer = Callable[[Region, Any], None]
Encoder = Callable[[np.ndarray], Any]

BLOCKS_PER_THREAD = 2


def aligned(array: Any, units: tuple[int, ...]) -> Any:
    """`array` in blocks that begin at whole `units` along each axis, so that each is compressed alone."""
    if not hasattr(array, "dask"):
        if array.size <= BLOCK_VALUES:
            return array
        chunks = normalize_chunks("auto", array.shape, 4 * BLOCK_VALUES, array.dtype, units)
        array = dask.array.from_array(array, chunks, name=False)
    askew = {
        axis: max(round(max(sizes) / unit), 1) * unit
        for axis, (sizes, unit) in enumerate(zip(array.chunks, units, strict=True))
        if any(size % unit for size in sizes[:-1])
    }
    return array.rechunk(askew, method="tasks") if askew else array


def stream(arrays: Sequence[Any], writers: Sequence[Writer], encoders: Sequence[Encoder] = ()) -> None:
    """Call each writer with every block of its array. Writers may be called from several threads.

    With `encoders`, a writer gets what its encoder makes of the block, where that is computed.
    """
    lazy = []
    for array, *steps in zip(arrays, writers, encoders or [np.asarray] * len(arrays), strict=True):
        target = _Target(*steps)
        if hasattr(array, "dask"):
            lazy.append((array, target))
        else:
            target[tuple(slice(0, size) for size in array.shape)] = np.asarray(array)
    if not lazy:
        return
    if client := cluster_client():
        _stream_from_cluster(client, lazy)
        return
    sources, targets = zip(*lazy, strict=True)
    # An open file cannot be handed to other processes.
    dask.array.store(
        sources, targets, lock=False, scheduler=dask.get if get_scheduler() is dask.get else dask.threaded.get
    )


@dataclass
class _Target:
    write: Any
    encode: Any

    def __setitem__(self, region: Region, block: np.ndarray) -> None:
        self.write(region, self.encode(block))

    def __dask_tokenize__(self) -> int:
        return id(self)


def _stream_from_cluster(client: Any, lazy: list[tuple[Any, _Target]]) -> None:
    """Blocks at the same place are asked for together, so that the work they share is done once.

    Only a few places are asked for at a time: the workers would otherwise outrun the disk and fill up.
    """
    from distributed import as_completed

    places: dict[tuple[int, ...], list[tuple[Any, Region, _Target]]] = {}
    for array, target in lazy:
        blocks = array.to_delayed(optimize_graph=False).ravel()
        for block, region in zip(blocks, slices_from_chunks(array.chunks), strict=True):
            places.setdefault(tuple(part.start for part in region[-2:]), []).append((block, region, target))
    groups = list(places.values())
    size = max(8, BLOCKS_PER_THREAD * sum(client.nthreads().values()))

    def submit(start: int) -> dict[Any, tuple[Region, Writer]]:
        jobs = [job for group in groups[start : start + size] for job in group]
        # Equal blocks share a key, and a key asked for again just as it is released can come back cancelled.
        blocks = [delayed(target.encode, pure=False)(block) for block, _, target in jobs]
        futures = client.compute(blocks, optimize_graph=False) if jobs else []
        return {future: (job[1], job[2].write) for future, job in zip(futures, jobs, strict=True)}

    running = submit(0)
    for start in range(0, len(groups), size):
        waiting = submit(start + size)
        for future in as_completed(list(running), loop=client.loop):
            region, write = running[future]
            write(region, future.result())
        running = waiting
