"""Arrays that are too large for memory, kept in a file."""

import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

BLOCK_VALUES = 2**22
IN_MEMORY_VALUES = 2**25


class DiskArray:
    """An array in a .npy file, read and assigned to as numpy indexes.

    The file is mapped only during each access, so its pages do not pile up in the process. A pickled
    copy holds just the path, so any worker that sees the file can read it.

    >>> array = DiskArray.zeros((2, 3))
    >>> array[1, [0, 2]] = 5
    >>> array[:, 2]
    array([0., 5.], dtype=float32)
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        mapped = np.load(path, mmap_mode="r")
        self.shape, self.dtype, self.ndim, self._header = (
            mapped.shape,
            mapped.dtype,
            mapped.ndim,
            mapped.offset,
        )

    @classmethod
    def zeros(cls, shape: tuple[int, ...], dtype: DTypeLike = np.float32, path: Path | None = None) -> Self:
        """Zeros at `path`, or in a temporary file that goes when this object does."""
        # Really written: with a sparse file, a full disk would kill the process that maps it.
        blocks = (np.zeros((part.stop - part.start, *shape[1:]), dtype) for part in _layer_batches(shape))
        return cls._write(blocks, shape, dtype, path)

    @classmethod
    def store(cls, values: Any, path: Path | None = None) -> Self:
        """A float32 copy of an array, made in parts. A file already at `path` is whole, and is kept."""
        if path is not None and path.exists():
            return cls(path)
        if not hasattr(values, "dask"):
            return cls._write(
                (values[part] for part in _layer_batches(values.shape)), values.shape, np.float32, path
            )
        array = cls.zeros(values.shape, path=path and path.with_suffix(".partial"))
        values.store(array, lock=False, scheduler="threads")
        return cls(array.path.replace(path)) if path else array

    @classmethod
    def _write(
        cls, blocks: Iterable[Any], shape: tuple[int, ...], dtype: DTypeLike, path: Path | None
    ) -> Self:
        handle, name = tempfile.mkstemp(".npy", "gridet-", path and path.parent)
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": tuple(map(int, shape))}
        try:
            with os.fdopen(handle, "wb") as file:
                np.lib.format.write_array_header_1_0(file, header)
                for block in blocks:
                    file.write(np.ascontiguousarray(block, dtype).data)
        except BaseException:
            Path(name).unlink()
            raise
        if path is not None:
            Path(name).chmod(path.parent.stat().st_mode & 0o666)  # as open to workers as its folder is
            return cls(Path(name).replace(path))
        array = cls(Path(name))
        weakref.finalize(array, array.path.unlink, missing_ok=True)
        return array

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> np.ndarray:
        return np.array(np.memmap(self.path, self.dtype, "r", self._header, self.shape)[index])

    def __setitem__(self, index: Any, values: Any) -> None:
        np.memmap(self.path, self.dtype, "r+", self._header, self.shape)[index] = values


def spilling_zeros(shape: tuple[int, ...], one_of: int = 1) -> Any:
    """Float32 zeros: a numpy array while `one_of` such take up to 128 MB, and a `DiskArray` past that."""
    return (
        np.zeros(shape, np.float32) if one_of * np.prod(shape) <= IN_MEMORY_VALUES else DiskArray.zeros(shape)
    )


def batches(count: int, values_each: int, most: int | None = None) -> list[slice]:
    """Runs of `count` items that hold about `BLOCK_VALUES` values, and at `most` so many items."""
    size = max(min(BLOCK_VALUES // max(values_each, 1), most or count), 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def _layer_batches(shape: tuple[int, ...]) -> list[slice]:
    return batches(shape[0], int(np.prod(shape[1:])))
