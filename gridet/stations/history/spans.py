"""From each month's evidence of a fault to the spans that are faulty."""

import numpy as np

# A faulty span starts once the evidence for it adds up to 1. It ends once this much speaks against it.
CLOSING = 0.25


def faulty_months(evidence: np.ndarray, together: int) -> np.ndarray:
    """The likeliest division of each station's months into sound and faulty ones (Viterbi's).

    `evidence` is (station, month): positive for the fault, negative against it, and 0 where a month says
    nothing. The first `together` months are judged with each other, and each later one by the past alone.

    >>> evidence = np.array([[-1, 0.6, 0.6, -0.1, 0.6, -1, 0.6]])
    >>> faulty_months(evidence, 7).astype(int).tolist(), faulty_months(evidence, 0).astype(int).tolist()
    ([[0, 1, 1, 1, 1, 0, 0]], [[0, 0, 1, 1, 1, 0, 0]])
    """
    total = np.cumsum(evidence, axis=1, dtype=float)
    strongest = (total - np.minimum(np.minimum.accumulate(total, axis=1), 0)).max(axis=1)
    faulty, suspects = np.zeros(evidence.shape, bool), np.flatnonzero(strongest > 1)
    if len(suspects):
        months = evidence[suspects].T
        odds, past, future = np.empty(months.shape), np.full(len(suspects), -1.0), np.zeros(len(suspects))
        for month, own in enumerate(months):
            past = odds[month] = own + past.clip(-1, CLOSING)
        for month in range(together - 1, 0, -1):
            future = (future + months[month]).clip(-CLOSING, 1)
            odds[month - 1] += future
        faulty[suspects] = odds.T > 1e-6
    return faulty
