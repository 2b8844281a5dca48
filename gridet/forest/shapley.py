"""Exact TreeSHAP (Lundberg et al. 2020, path-dependent), as an integral.

Let each feature be known with probability t. The tree's expected value is then a polynomial in t,
and a feature's Shapley value is its partial derivative integrated over [0, 1] (Owen 1972), which a
few Gauss-Legendre points give exactly. At one t, a row turns left at a split with probability

    share + known * pull

`share` is the part of the training weight that went left. `pull` is 1 - share or -share, by the
row's side, and 0 if an earlier split on this feature sent the row elsewhere. With `cover` the product
of the shares on the way here at splits on this feature, known = t / (t + (1 - t) cover). One
depth-first pass carries the chance of reaching a node down, and the node's expected value up.

A feature's interactions add up to half the change in its derivative from t = 0 to t = 1, so main
effects need only those two more points.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy import float32, int64

from gridet.compiled import kernel
from gridet.forest.trees import FEATURE_BITS, FEATURE_MASK, Trees
from gridet.forest.vectors import aligned, load, store, times_plus, where
from gridet.parallel import thread_map
from gridet.progress import track

VECTOR_ROWS = 32
BLOCK = 4 * VECTOR_ROWS
CHUNK = 16 * BLOCK
# Nodes in one task: a fraction of a second on a full chunk of rows.
TASK_NODES = 200_000

# `low` and `high` bound the values of the split's feature that lead to it.
PATH = np.dtype(
    [(name, np.int32) for name in ("parent", "depth", "features")]
    + [(name, float32) for name in ("low", "high", "share", "cover")]
    + [("weight", np.float64)],
    align=True,
)


def expected_value(trees: Trees) -> float:
    """The mean over the trees of each one's mean on its training rows."""
    return float(np.mean([_mean(*trees.tree(number)) for number in range(len(trees.roots))]))


def shapley_values(
    trees: Trees, rows: np.ndarray, main_effects: bool, workers: int | None, progress: bool
) -> np.ndarray:
    """(row, feature) contributions for float32 rows; NaN for a row that is not all finite."""
    complete = np.flatnonzero(np.isfinite(rows).all(axis=1))
    result = np.full(rows.shape, np.nan)
    result[complete] = 0
    count = len(trees.roots)
    batch = max(1, TASK_NODES * count // len(trees.nodes))
    tasks = list(product(range(0, len(complete), CHUNK), range(0, count, batch)))

    def explain(task: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        chosen = complete[task[0] : task[0] + CHUNK]
        numbers = range(task[1], min(task[1] + batch, count))
        return chosen, _sum_trees(trees, numbers, rows[chosen], main_effects)

    parts = thread_map(explain, tasks, workers)
    for chosen, values in track(parts, "Computing SHAP", len(tasks)) if progress else parts:
        result[chosen] += values
    return result / count


def _sum_trees(trees: Trees, numbers: range, rows: np.ndarray, main_effects: bool) -> np.ndarray:
    count, features = rows.shape
    padded = np.pad(rows, ((0, -count % BLOCK), (0, 0))).reshape(-1, BLOCK, features)
    blocks = aligned((len(padded), features, BLOCK), float32)
    blocks[:] = padded.transpose(0, 2, 1)
    totals, part = np.zeros(blocks.shape), aligned(blocks.shape, float32)
    for number in numbers:
        nodes, weights = trees.tree(number)
        paths = np.empty(len(nodes), PATH)
        _trace_paths(nodes, weights, paths)
        # With n features on its longest path, a tree's derivatives have degree n - 1.
        points = _quadrature(max(1, (int(paths["features"].max()) + 1) // 2), main_effects)
        levels, width = int(paths["depth"].max()) + 1, points.shape[1] * BLOCK
        reach, means = aligned((levels, width), float32), aligned((levels, 2, width), float32)
        pulls, factors = aligned((levels, BLOCK), float32), np.empty((levels, 2, points.shape[1]), float32)
        reach[0], part[:] = 1, 0
        _add_tree(nodes, paths, _mean(nodes, weights), points, blocks, reach, means, pulls, factors, part)
        totals += part
    return totals.transpose(0, 2, 1).reshape(-1, features)[:count]


def _mean(nodes: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(nodes["value"].compress(nodes["link"] == 0), weights=weights.astype(float)))


@cache
def _quadrature(count: int, main_effects: bool) -> np.ndarray:
    """Values of t, and their weights."""
    abscissae, weights = np.polynomial.legendre.leggauss(count)
    points = np.array([(abscissae + 1) / 2, weights / 2])
    return np.hstack([points, [[0, 1], [0.5, -0.5]]]) if main_effects else points


@kernel()
def _trace_paths(nodes: np.ndarray, weights: np.ndarray, paths: np.ndarray) -> None:
    """Fill in `PATH` for one tree. `features` counts the different features split on so far."""
    leaf = len(weights)
    for number in range(len(nodes) - 1, -1, -1):
        path, right = paths[number], number + (int64(nodes[number].link) >> FEATURE_BITS)
        path.parent = path.depth = path.features = 0
        if right == number:
            leaf -= 1
            path.weight = weights[leaf]
        else:
            path.weight = paths[number + 1].weight + paths[right].weight
            path.share = paths[number + 1].weight / path.weight
            paths[number + 1].parent = paths[right].parent = number
    for number in range(len(nodes)):
        path = paths[number]
        path.depth = paths[path.parent].depth + (number > 0)
        if nodes[number].link == 0:
            continue
        path.low, path.high, path.cover = -np.inf, np.inf, 1
        path.features = paths[path.parent].features + 1
        child = number
        while child > 0:
            above = int(paths[child].parent)
            if (nodes[above].link ^ nodes[number].link) & FEATURE_MASK == 0:
                earlier, threshold = paths[above], nodes[above].value
                path.low = earlier.low if child == above + 1 else max(earlier.low, threshold)
                path.high = min(earlier.high, threshold) if child == above + 1 else earlier.high
                path.cover = earlier.cover * paths[child].weight / earlier.weight
                path.features -= 1
                break
            child = above


@kernel()
def _add_tree(
    nodes: np.ndarray,
    paths: np.ndarray,
    centre: float,
    points: np.ndarray,
    blocks: np.ndarray,
    reach: np.ndarray,
    means: np.ndarray,
    pulls: np.ndarray,
    factors: np.ndarray,
    result: np.ndarray,
) -> None:
    """Add one tree's contributions for (block, feature, row) values. Work arrays have a row for each depth.

    `reach` is the chance of reaching a node, `means` a left and a right child's expected value, and
    `factors` each point's `known` and its weighted derivative.
    Leaves are taken from `centre`, which changes no contribution and keeps float32 precise.
    """
    count, features = points.shape[1], blocks.shape[1]
    width = count * BLOCK
    zero = where(load(reach, 0, VECTOR_ROWS) > 0, 0.0, 0.0)
    for block in range(len(blocks)):
        for number in range(len(nodes)):
            node, path = nodes[number], paths[number]
            depth, is_right = int64(path.depth), number != path.parent + 1
            if node.link != 0:
                column = (block * features + (int64(node.link) & FEATURE_MASK)) * BLOCK
                for row in range(0, BLOCK, VECTOR_ROWS):
                    values = load(blocks, column + row, VECTOR_ROWS)
                    pull = where(values > node.value, -path.share, float32(1) - path.share)
                    pull = where(values > path.high, zero, where(values > path.low, pull, zero))
                    store(pulls, depth * BLOCK + row, pull)
                for point in range(count):
                    t = points[0, point]
                    scale = 1 / (t + (1 - t) * path.cover)
                    factors[depth, 0, point] = t * scale
                    factors[depth, 1, point] = points[1, point] * path.cover * scale * scale
                if depth == 0:
                    continue
                share, sign = float32(path.weight / paths[path.parent].weight), float32(1 - 2 * is_right)
                for row in range(0, BLOCK, VECTOR_ROWS):
                    pull = load(pulls, (depth - 1) * BLOCK + row, VECTOR_ROWS) * sign
                    for point in range(count):
                        at = depth * width + point * BLOCK + row
                        turn = times_plus(pull, factors[depth - 1, 0, point], share)
                        store(reach, at, load(reach, at - width, VECTOR_ROWS) * turn)
                continue

            # A leaf: finish each split above it whose right side ends here.
            store(means, (2 * depth + is_right) * width, zero + float32(node.value - centre))
            child = number
            while is_right and depth > 0:
                split = int(paths[child].parent)
                # A leaf's mean is the same for every row and point, so it is stored once.
                left_step, right_step = int64(nodes[split + 1].link != 0), int64(nodes[child].link != 0)
                left, right = 2 * depth * width, (2 * depth + 1) * width
                child, depth, is_right = split, depth - 1, split != paths[split].parent + 1
                column = (block * features + (int64(nodes[split].link) & FEATURE_MASK)) * BLOCK
                share = paths[split].share
                for row in range(0, BLOCK, VECTOR_ROWS):
                    pull, slope = load(pulls, depth * BLOCK + row, VECTOR_ROWS), zero
                    for point in range(count):
                        at = point * BLOCK + row
                        right_mean = load(means, right + at * right_step, VECTOR_ROWS)
                        gap = load(means, left + at * left_step, VECTOR_ROWS) - right_mean
                        turn = times_plus(pull, factors[depth, 0, point], share)
                        store(means, (2 * depth + is_right) * width + at, times_plus(gap, turn, right_mean))
                        change = load(reach, depth * width + at, VECTOR_ROWS) * gap
                        slope = times_plus(change, factors[depth, 1, point], slope)
                    store(
                        result, column + row, times_plus(pull, slope, load(result, column + row, VECTOR_ROWS))
                    )
