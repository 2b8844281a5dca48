"""Apply trees to many rows.

Rows are put in an order that brings like rows together, and cut into tiles. A tile goes down the
trees as bitsets or, if its rows still scatter, row by row. Both ways add the trees in the same order,
so a row's result never depends on the other rows.
"""

import numpy as np
from numpy import int64, uint64

from gridet.compiled import kernel
from gridet.forest.bitsets import GROUP, TILE, TOTAL_OF_ROW, Frontier, add_leaves, find_leaves, step
from gridet.forest.grouping import group_rows, sample_splits
from gridet.forest.trees import FEATURE_MASK, Trees
from gridet.forest.vectors import aligned, ones_if
from gridet.parallel import thread_count, thread_map

# Bitsets are the slower way with fewer trees or rows than these, or more leaves reached in a tree.
FEWEST_TREES = 4
FEWEST_ROWS = 32
MOST_LEAVES = TILE // 2
# The most rows in one task. More would group better, but no longer fit the processor's cache.
CHUNK = 128 * TILE
# Few enough trees that the nodes which one tile visits are still in the cache for the next.
TREES_A_PASS = 128
# Rows that step down a tree together, so that none waits on its own comparison.
ROWS_AT_ONCE = 32


def predict_rows(trees: Trees, rows: np.ndarray, workers: int | None) -> np.ndarray:
    """The trees' mean for each of float32 (row, feature); NaN for a row that is not all finite."""
    result = np.full(len(rows), np.nan)
    tasks = max(thread_count(workers), -(-len(rows) // CHUNK))
    size = TILE * max(1, -(-len(rows) // (TILE * tasks)))
    splits = sample_splits(trees)

    def predict_chunk(first: int) -> None:
        columns = np.array(rows[first : first + size].T, order="C")
        complete = np.isfinite(columns).all(axis=0)
        if not complete.all():
            columns = columns.compress(complete, axis=1)
        result[first : first + size][complete] = _sum_trees(trees, columns, splits) / len(trees.roots)

    for _ in thread_map(predict_chunk, range(0, len(rows), size), workers):
        pass
    return result


def _sum_trees(trees: Trees, columns: np.ndarray, splits: np.ndarray) -> np.ndarray:
    features, count = columns.shape
    totals = np.zeros(count)
    if len(trees.roots) < FEWEST_TREES or count < FEWEST_ROWS:
        _add_rows(trees.nodes, trees.roots, columns, totals, np.empty(count, uint64))
        return totals
    members = group_rows(splits, columns)
    tile, ranges = aligned((features, TILE), np.float32), np.empty(2 * features, np.float32)
    sums = np.empty((2, TILE))
    frontier = Frontier.empty()
    for first in range(0, len(trees.roots), TREES_A_PASS):
        roots = trees.roots[first : first + TREES_A_PASS]
        _add_tiles(trees.nodes, roots, columns, members, tile, ranges, frontier, sums, totals)
    return totals


@kernel()
def _add_tiles(
    nodes: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    members: np.ndarray,
    tile: np.ndarray,
    ranges: np.ndarray,
    frontier: Frontier,
    sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add the trees to the totals of the rows that `members` lists, tile by tile."""
    shuffled, ordered = sums[0], sums[1]
    for number in range(len(members)):
        for feature in range(len(columns)):
            low = high = columns[feature, members[number, 0]]
            for row in range(TILE):
                value = tile[feature, row] = columns[feature, uint64(members[number, row])]
                low = value if value < low else low
                high = value if value > high else high
            ranges[2 * feature], ranges[2 * feature + 1] = low, high
        for row in range(TILE):
            shuffled[uint64(TOTAL_OF_ROW[row])] = totals[uint64(members[number, row])]
        done = reached = 0
        while done < len(roots) and reached <= MOST_LEAVES * GROUP:
            reached = find_leaves(nodes, roots[done : done + GROUP], tile, ranges, frontier)
            add_leaves(frontier, shuffled)
            done += GROUP
        for row in range(TILE):
            ordered[row] = shuffled[uint64(TOTAL_OF_ROW[row])]
        _add_rows(nodes, roots[done:], tile, ordered, frontier.cursors)
        for row in range(TILE):
            totals[uint64(members[number, row])] = ordered[row]


@kernel()
def _add_rows(
    nodes: np.ndarray, roots: np.ndarray, columns: np.ndarray, totals: np.ndarray, cursors: np.ndarray
) -> None:
    """Add the trees to each row's total. `cursors` is work space."""
    for root in roots:
        for first in range(0, len(totals), ROWS_AT_ONCE):
            end = min(first + ROWS_AT_ONCE, len(totals))
            for row in range(first, end):
                cursors[uint64(row)] = root
            moving = int64(1)
            while moving:
                moving = int64(0)
                for row in range(first, end):
                    node = nodes[cursors[uint64(row)]]
                    link = int64(node.link)
                    distance = step(node, columns[link & FEATURE_MASK, uint64(row)])
                    cursors[uint64(row)] += uint64(distance & ones_if(link != 0))
                    moving |= link
            for row in range(first, end):
                totals[uint64(row)] += nodes[cursors[uint64(row)]].value
