"""`forest.npz`: plain arrays that are checked in full before any compiled code follows them.

The file holds no links between nodes. The order of splits and leaves fixes each tree's shape, so the
links are rebuilt on loading and cannot point outside their tree.
"""

import zlib
from pathlib import Path

import numpy as np

from gridet.compiled import kernel
from gridet.errors import InputError, damaged_run_file
from gridet.forest.trees import FEATURE_BITS, MAX_FEATURES, MAX_TREE_NODES, NODE, Trees

FORMAT_VERSION = 1
LEAF = MAX_FEATURES
# The kinds of number that each array may hold, as numpy's one-letter codes.
ARRAYS = {"feature_names": "U", "feature": "B", "value": "f", "leaf_weight": "Bf"}


def write_trees(
    path: Path, trees: Trees, feature_names: tuple[str, ...], sites: np.ndarray | None = None
) -> None:
    link = trees.nodes["link"]
    feature = link.astype(np.uint8)
    feature |= (link == 0) * np.uint8(LEAF)
    counts = np.minimum(trees.weights, 255).astype(np.uint8)
    arrays = {
        "feature_names": np.array(feature_names),
        "feature": feature,
        "value": np.ascontiguousarray(trees.nodes["value"]),
        "leaf_weight": counts if np.array_equal(counts, trees.weights) else trees.weights,
    }
    if sites is not None:
        arrays["sites"] = np.asarray(sites, np.float32)
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, checksum=checksum(arrays), **arrays)


def read_sites(path: Path, traits: int) -> np.ndarray:
    """The (site, trait) table of the places that a forest learned from."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            sites = np.asarray(archive["sites"], np.float32)
    except Exception as error:  # as in `_read_arrays`
        raise damaged_run_file(path, f"its sites cannot be read: {error}") from error
    if sites.shape[1:] != (traits,) or not sites.size or not np.isfinite(sites).all():
        raise damaged_run_file(path, "its sites have the wrong shape or impossible numbers")
    return sites


def read_trees(path: Path) -> tuple[Trees, tuple[str, ...]]:
    arrays = _read_arrays(path)
    names, feature, value, weights = (arrays[name] for name in ARRAYS)
    is_leaf = feature == LEAF
    if not 0 < len(set(names)) == len(names) <= MAX_FEATURES or (~is_leaf & (feature >= len(names))).any():
        raise damaged_run_file(path, "its splits do not match its feature names")
    if len(value) != len(feature) or len(weights) != np.count_nonzero(is_leaf):
        raise damaged_run_file(path, "its arrays differ in length")
    if (
        np.isnan(value).any()
        or (np.isinf(value) & is_leaf).any()
        or not np.all((weights > 0) & (weights < np.inf))
    ):
        raise damaged_run_file(path, "it holds impossible numbers")
    nodes = np.empty(len(value), NODE)
    nodes["value"] = value
    starts = np.zeros(len(weights) + 1, np.int64)
    starts = starts[: _link(feature, nodes, starts) + 1].copy()
    if len(starts) < 2 or starts[-1] != len(nodes) or np.diff(starts).max() > MAX_TREE_NODES:
        raise damaged_run_file(path, "its nodes do not form whole trees")
    return Trees(nodes, starts, weights.astype(np.float32)), tuple(names.tolist())


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            version = int(archive["format_version"])
            if version == FORMAT_VERSION:
                recorded = int(archive["checksum"])
                arrays = {name: np.asarray(archive[name]) for name in ARRAYS}
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. `gridet simulate` writes it.") from None
    except Exception as error:  # zipfile, zlib and numpy's header parser each have errors of their own
        raise damaged_run_file(path, f"it cannot be read: {error}") from error
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gridet reads version {FORMAT_VERSION}. "
            "Use the gridet that wrote it, or run `gridet simulate` again."
        )
    for name, array in arrays.items():
        if array.ndim != 1 or array.dtype.char not in ARRAYS[name]:
            raise damaged_run_file(path, f"'{name}' has the wrong shape or type")
    if checksum(arrays) != recorded:
        raise damaged_run_file(path, "its checksum does not match")
    return arrays


def checksum(arrays: dict[str, np.ndarray]) -> int:
    total = 0
    for name in ARRAYS:
        total = zlib.crc32(arrays[name].view(np.uint8).data, total)
    return total


@kernel()
def _link(feature: np.ndarray, nodes: np.ndarray, starts: np.ndarray) -> int:
    """Fill in the links and the trees' ends, and return the number of whole trees."""
    # Until its right child is found, a split's link is the distance back to the last such split.
    waiting, trees = -1, 0
    for node in range(len(feature)):
        if feature[node] != LEAF:
            nodes[node].link = node - waiting
            waiting = node
            continue
        nodes[node].link = 0
        if waiting < 0:
            trees += 1
            starts[trees] = node + 1
        else:
            parent = waiting
            waiting = parent - nodes[parent].link
            nodes[parent].link = (node + 1 - parent) << FEATURE_BITS | np.int64(feature[parent])
    return trees
