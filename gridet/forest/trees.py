"""Regression trees as flat arrays.

Nodes are in depth-first order, so a split's left child is the next node. A node's `value` is its
threshold (rows at or below it go left) or, in a leaf, its prediction. Its `link` is 0 in a leaf, and
otherwise holds the distance to the right child above the feature's number.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gridet.errors import InputError

NODE = np.dtype([("value", np.float32), ("link", np.uint32)], align=True)
FEATURE_BITS = 8
FEATURE_MASK = (1 << FEATURE_BITS) - 1
MAX_FEATURES = FEATURE_MASK
MAX_TREE_NODES = 1 << (32 - FEATURE_BITS)


class Trees(NamedTuple):
    """Tree `t` is `nodes[starts[t]:starts[t + 1]]`. `weights` is the training weight in each leaf."""

    nodes: np.ndarray
    starts: np.ndarray
    weights: np.ndarray

    @property
    def roots(self) -> np.ndarray:
        return self.starts[:-1]

    def tree(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """One tree's nodes and leaf weights. Every tree has one more leaf than it has splits."""
        start, end = self.starts[number : number + 2]
        return self.nodes[start:end], self.weights[(start + number) // 2 : (end + number + 1) // 2]


def pack_tree(tree: Any) -> Trees:
    """One scikit-learn `tree_` as arrays."""
    if tree.n_features > MAX_FEATURES or tree.node_count > MAX_TREE_NODES:
        raise InputError(
            f"A tree has {tree.n_features} features and {tree.node_count:,} nodes, and gridet holds up to "
            f"{MAX_FEATURES} and {MAX_TREE_NODES:,}. Use fewer features, or a larger min_samples_leaf."
        )
    order, distance = _depth_first(tree.children_left, tree.children_right)
    is_leaf = distance <= 0
    exact = tree.threshold[order]
    # scikit-learn compares float32 inputs with float64 thresholds; rounding down gives the same sides.
    threshold = exact.astype(np.float32)
    threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
    nodes = np.empty(len(distance), NODE)
    nodes["value"] = np.where(is_leaf, tree.value[order, 0, 0], threshold)
    nodes["link"] = np.where(is_leaf, 0, distance << FEATURE_BITS | tree.feature[order])
    weights = tree.weighted_n_node_samples[order][is_leaf].astype(np.float32)
    return Trees(nodes, np.array([0, len(nodes)], np.int64), weights)


def join_trees(trees: Iterable[Trees], most_nodes: int) -> Trees:
    """Single trees as one set. Each is copied in as it comes, so memory never holds the forest twice."""
    nodes, weights = np.empty(most_nodes, np.uint64), np.empty(most_nodes, np.float32)
    starts, leaves = [0], 0
    for tree in trees:
        starts.append(starts[-1] + len(tree.nodes))
        nodes[starts[-2] : starts[-1]] = tree.nodes.view(np.uint64)  # whole words copy faster than records
        weights[leaves : leaves + len(tree.weights)] = tree.weights
        leaves += len(tree.weights)
    return Trees(nodes[: starts[-1]].view(NODE), np.array(starts, np.int64), weights[:leaves])


def _depth_first(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
    """The nodes' depth-first order, and in that order the distance to each right child."""
    numbers = np.arange(len(left))
    if np.all((left < 0) | (left == numbers + 1)):
        return slice(None), right - numbers
    order, waiting = [], [0]  # trees with `max_leaf_nodes` are stored best first
    while waiting:
        order.append(node := waiting.pop())
        if left[node] >= 0:
            waiting += [right[node], left[node]]
    return np.array(order), np.where(left[order] < 0, 0, np.argsort(order)[right[order]] - numbers)
