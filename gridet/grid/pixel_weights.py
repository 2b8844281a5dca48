"""Weighted sums of a raster's pixels, for cells or zones, in memory or on dask."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import dask.array
import numpy as np

from gridet.compiled import kernel

# Layers are summed this many values at a time, so that a copy of them stays in the processor's cache.
CACHED_VALUES = 2**18


@dataclass(frozen=True, eq=False)
class PixelWeights:
    """A window of a raster, and the weight of its pixels in each of the `cells` that it feeds.

    Cell i takes the entries from `starts[i]` to `starts[i + 1]`: `indices` into the window, with `weights`.
    """

    rows: slice
    columns: slice
    cells: np.ndarray
    starts: np.ndarray
    indices: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, window: tuple[slice, slice], *entries: np.ndarray) -> Self:
        """From each entry's cell, row and column in the raster, and weight."""
        cell, row, column, weight = entries
        rows, columns = window
        firsts = np.flatnonzero(np.diff(cell, prepend=-1))
        indices = (row - rows.start) * (columns.stop - columns.start) + column - columns.start
        return cls(*window, cell[firsts], np.append(firsts, len(cell)), indices.astype(np.uint32), weight)

    def entries(self) -> tuple[np.ndarray, ...]:
        """What `of` takes."""
        row, column = np.divmod(self.indices.astype(int), self.columns.stop - self.columns.start)
        cell = self.cells.repeat(np.diff(self.starts))
        return cell, row + self.rows.start, column + self.columns.start, self.weights

    @property
    def pixels(self) -> int:
        return (self.rows.stop - self.rows.start) * (self.columns.stop - self.columns.start)

    def sums(self, values: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
        """For the window (layer, y, x): the weighted sums and weights of valid pixels, (2, layer, cell)."""
        sums = np.empty((2, len(values), len(self.cells)), dtype)
        kind, step = np.result_type(values.dtype, np.float32), max(CACHED_VALUES // self.pixels, 1)
        for start in range(0, len(values), step):
            layers = np.require(values[start : start + step], kind, ["C", "W"]).reshape(-1, self.pixels)
            _sum_entries(layers, self.starts, self.indices, self.weights, *sums[:, start : start + step])
        return sums


def sum_pixels(layers: Any, targets: Sequence[tuple[Sequence[PixelWeights], int]], dtype: Any) -> list[Any]:
    """`PixelWeights.sums` of `layers` (layer, y, x) over each target's windows, for its number of cells.

    On dask, a sum splits over chunks: each is reduced where it lies, and those under no weight are not read.
    """
    if not hasattr(layers, "dask"):
        return [
            _add_up(
                [_sums(window, layers[:, window.rows, window.columns], dtype) for window in windows],
                (2, len(layers), cells),
                dtype,
            )
            for windows, cells in targets
        ]
    used = [window for windows, _ in targets for window in windows]
    rows, columns = _around([window.rows for window in used]), _around([window.columns for window in used])
    needed = layers[:, rows, columns]
    blocks, results = needed.to_delayed(), []
    edges = np.cumsum([rows.start, *needed.chunks[1]]), np.cumsum([columns.start, *needed.chunks[2]])
    for windows, cells in targets:
        parts = [
            (dask.delayed(part, traverse=False), blocks[:, down, across])
            for window in windows
            for down, across, part in _split(window, *edges)
        ]
        runs = []
        for run, count in enumerate(needed.chunks[0]):
            sums = [dask.delayed(_sums)(part, chunks[run], dtype) for part, chunks in parts]
            total = dask.delayed(_add_up)(sums, (2, count, cells), dtype)
            runs.append(dask.array.from_delayed(total, (2, count, cells), dtype))
        results.append(dask.array.concatenate(runs, axis=1))
    return results


def _around(spans: list[slice]) -> slice:
    return (
        slice(min(span.start for span in spans), max(span.stop for span in spans)) if spans else slice(0, 1)
    )


def _split(
    window: PixelWeights, rows: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[int, int, PixelWeights]]:
    """The part of a window on each chunk that it meets, where `rows` and `columns` are the chunks' edges."""
    entries = window.entries()
    chunks = (rows.searchsorted(entries[1], "right") - 1) * len(columns)
    chunks += columns.searchsorted(entries[2], "right") - 1
    order = np.argsort(chunks, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(chunks[order], prepend=-1)))[1:]:
        down, across = divmod(chunks[members[0]], len(columns))
        chunk = slice(*rows[down : down + 2]), slice(*columns[across : across + 2])
        yield down, across, PixelWeights.of(chunk, *(part[members] for part in entries))


def _sums(window: PixelWeights, values: np.ndarray, dtype: Any) -> tuple[np.ndarray, np.ndarray]:
    return window.cells, window.sums(values, dtype)


def _add_up(parts: list[tuple[np.ndarray, np.ndarray]], shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    total = np.zeros(shape, dtype)
    for cells, sums in parts:
        _add_at(total.reshape(-1, shape[-1]), cells, sums.reshape(-1, len(cells)))
    return total


@kernel()
def _add_at(total: Any, cells: Any, sums: Any) -> None:
    for layer in range(len(total)):
        for at, cell in enumerate(cells):
            total[layer, cell] += sums[layer, at]


@kernel()
def _sum_entries(layers: Any, starts: Any, indices: Any, weights: Any, totals: Any, covers: Any) -> None:
    for layer in range(len(layers)):
        values = layers[layer]
        for cell in range(len(starts) - 1):
            total = cover = 0.0
            for entry in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
                value = values[indices[entry]]
                if math.isfinite(value):
                    total, cover = total + weights[entry] * value, cover + weights[entry]
            totals[layer, cell], covers[layer, cell] = total, cover
