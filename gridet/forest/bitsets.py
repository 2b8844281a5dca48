"""Walk each tree once for a whole tile of rows.

Like rows reach few leaves. The rows at a node are a bitset, and a split is one AND with a vector
comparison; a split outside the tile's range needs neither. A group of trees advances a level at a
time, in short loops that have no branches and write to addresses known in advance, so that the
processor overlaps their memory reads. Unsigned indices spare numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from gridet.compiled import kernel
from gridet.forest.trees import FEATURE_BITS, FEATURE_MASK
from gridet.forest.vectors import aligned, any_bit, load, ones_if, prefetch, shift_in, store

# A tile reaches at most 256 leaves of a tree, so a row's leaf is one byte, collected as eight bit planes.
PLANES = 8
TILE = 1 << PLANES
WORDS = TILE // 32
# After a tree's planes come a spare one, which the 256th leaf flips, and the rows with no leaf yet.
WAITING = PLANES + 1
TREE_WORDS = (WAITING + 1) * WORDS
# A cursor is a node's number, above a flag that some row is there, above the tree's number in the group.
GROUP = OCCUPIED = 8
NODE_SHIFT = 4
LEVEL = 2 * GROUP * TILE + 8

LOWEST_BIT = np.array([max((number & -number).bit_length() - 1, 0) for number in range(TILE + 1)], np.uint8)
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
SET_BITS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(uint32)
BIT_COUNT = _BITS.sum(axis=1, dtype=np.uint8)
LOWER_HALVES = np.array([0x55555555, 0x33333333, 0x0F0F0F0F], uint32)
# Comparing and transposing shuffle the rows: this is where `add_leaves` puts each row's total.
_BIT, _WORD = np.divmod(np.arange(TILE), WORDS)
TOTAL_OF_ROW = ((31 - _BIT) % 8 * WORDS + _WORD) * 4 + (31 - _BIT) // 8


class Frontier(NamedTuple):
    """Work space for two levels of a group of trees, and for the leaves that the group has reached."""

    cursors: np.ndarray
    rows: np.ndarray
    splits: np.ndarray
    passes: np.ndarray
    leaves: np.ndarray
    leaf_counts: np.ndarray
    leaf_values: np.ndarray
    planes: np.ndarray
    leaf_codes: np.ndarray

    @classmethod
    def empty(cls) -> "Frontier":
        planes = aligned(GROUP * TREE_WORDS, uint32)
        return cls(
            cursors=np.empty(2 * LEVEL, uint64),
            rows=aligned(2 * LEVEL * WORDS, uint32),
            splits=np.empty(LEVEL, uint32),
            passes=np.empty(LEVEL, uint32),
            leaves=np.empty(LEVEL, uint32),
            leaf_counts=np.empty(GROUP, int64),
            leaf_values=np.empty(GROUP * TILE),
            planes=planes,
            leaf_codes=planes.view(np.uint8),
        )


@kernel(inline="always")
def step(node: np.record, value: float) -> Any:
    """The distance from a split to the child that `value` goes to."""
    return 1 + ((int64(node.link) >> FEATURE_BITS) - 1 & ones_if(value > node.value))


@kernel()
def find_leaves(
    nodes: np.ndarray, roots: np.ndarray, tile: np.ndarray, ranges: np.ndarray, frontier: Frontier
) -> int:
    """Find, and count, the leaves that a (feature, row) tile reaches in up to `GROUP` trees.

    `ranges` holds each feature's lowest and highest value in the tile, in turn.
    """
    cursors, rows, splits, passes, leaves, leaf_counts, leaf_values, planes, _ = frontier
    nothing = load(rows, 0, WORDS) & 0
    for tree in range(GROUP):
        leaf_counts[tree] = leaf_values[tree * TILE] = 0
        for plane in range(PLANES):
            store(planes, tree * TREE_WORDS + plane * WORDS, nothing)
        store(planes, tree * TREE_WORDS + WAITING * WORDS, nothing | -1)
        store(rows, tree * WORDS, nothing | -1)
        cursors[tree] = roots[tree] << NODE_SHIFT | OCCUPIED | tree if tree < len(roots) else 0

    first, end, reached = 0, GROUP, 0
    while end > first:
        # List the level's leaves, the splits within the tile's range, and the splits that pass it whole.
        store(cursors, end, load(cursors, end, 8) & 0)
        leaf_count = split_count = pass_count = 0
        for slot in range(first, end, 8):
            occupied = leaf_bits = split_bits = 0
            for bit in range(8):
                cursor = int64(cursors[uint64(slot + bit)])
                node = nodes[uint64(cursor >> NODE_SHIFT)]
                low = 2 * (int64(node.link) & FEATURE_MASK)
                occupied |= (cursor != 0) << bit
                leaf_bits |= (node.link == 0) << bit
                split_bits |= ((ranges[low] <= node.value) & (node.value < ranges[low + 1])) << bit
            leaf_bits &= occupied
            split_bits &= occupied ^ leaf_bits
            pass_bits = occupied ^ leaf_bits ^ split_bits
            store(leaves, leaf_count, load(SET_BITS, 8 * leaf_bits, 8) | slot)
            store(splits, split_count, load(SET_BITS, 8 * split_bits, 8) | slot)
            store(passes, pass_count, load(SET_BITS, 8 * pass_bits, 8) | slot)
            leaf_count += BIT_COUNT[leaf_bits]
            split_count += BIT_COUNT[split_bits]
            pass_count += BIT_COUNT[pass_bits]

        # Leaves are numbered in Gray code, so each one flips a single plane for the rows still waiting.
        reached += leaf_count
        for index in range(leaf_count):
            cursor = int64(cursors[leaves[index]])
            tree, node = int(cursor & (GROUP - 1)), nodes[uint64(cursor >> NODE_SHIFT)]
            number = leaf_counts[tree]
            leaf_counts[tree] = number + 1
            leaf_values[uint64(tree * TILE + (number ^ number >> 1))] = node.value
            word = tree * TREE_WORDS + WAITING * WORDS
            waiting = load(planes, word, WORDS) ^ load(rows, leaves[index] * WORDS, WORDS)
            store(planes, word, waiting)
            word = tree * TREE_WORDS + LOWEST_BIT[uint64(number + 1)] * WORDS
            store(planes, word, load(planes, word, WORDS) ^ waiting)

        end = first = LEVEL - first
        for index in range(pass_count):
            cursor = int64(cursors[passes[index]])
            node = nodes[uint64(cursor >> NODE_SHIFT)]
            cursor += step(node, ranges[2 * (int64(node.link) & FEATURE_MASK)]) << NODE_SHIFT
            prefetch(nodes, cursor >> NODE_SHIFT)
            cursors[uint64(end)] = cursor
            store(rows, end * WORDS, load(rows, passes[index] * WORDS, WORDS))
            end += 1

        for index in range(split_count):
            cursor = int64(cursors[splits[index]])
            node = nodes[uint64(cursor >> NODE_SHIFT)]
            column, jump = (int64(node.link) & FEATURE_MASK) * TILE, int64(node.link) >> FEATURE_BITS
            above = nothing
            for byte in range(4):  # four short chains overlap better than one long one
                part = nothing
                for bit in range(8 * byte, 8 * byte + 8):
                    part = shift_in(part, load(tile, column + bit * WORDS, WORDS) > node.value)
                above = above << 8 | part
            here = load(rows, splits[index] * WORDS, WORDS)
            right = here & above
            left = here ^ right
            prefetch(nodes, (cursor >> NODE_SHIFT) + jump)
            cursors[uint64(end)] = cursor + (1 << NODE_SHIFT) & ones_if(any_bit(left))
            cursors[uint64(end + 1)] = cursor + (jump << NODE_SHIFT) & ones_if(any_bit(right))
            store(rows, end * WORDS, left)
            store(rows, (end + 1) * WORDS, right)
            end += 2
    return reached


@kernel()
def add_leaves(frontier: Frontier, totals: np.ndarray) -> None:
    """Add what `find_leaves` found to the totals, which are placed as `TOTAL_OF_ROW` says."""
    planes, leaf_codes, leaf_values = frontier.planes, frontier.leaf_codes, frontier.leaf_values
    # Transposing each 8 x 8 block of bits turns the planes into one byte a row.
    for tree in range(GROUP):
        for stage in range(3):
            apart = 1 << stage
            for plane in range(PLANES):
                if not plane & apart:
                    word = tree * TREE_WORDS + plane * WORDS
                    low, high = load(planes, word, WORDS), load(planes, word + apart * WORDS, WORDS)
                    swap = (low >> apart ^ high) & LOWER_HALVES[stage]
                    store(planes, word, low ^ swap << apart)
                    store(planes, word + apart * WORDS, high ^ swap)
    for row in range(TILE):
        total = totals[row]
        for tree in range(GROUP):
            total += leaf_values[uint64(tree * TILE) + leaf_codes[tree * TREE_WORDS * 4 + row]]
        totals[row] = total
