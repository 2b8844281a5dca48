"""Variational mode decomposition (Dragomiretskiy and Zosso 2014).

The method mirrors the series at both ends. The spectrum of that is the series' cosine transform, so
the iteration needs only real numbers, half of the frequencies, and no even length.
"""

import numpy as np
from scipy.fft import dct, idct

from gridet.compiled import kernel
from gridet.decompose.settings import DecomposeSettings


def vmd(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    count, length = modes.shape[1] - 1, batch.shape[1]
    spectra, centres = np.zeros((len(batch), count, length)), np.empty((len(batch), count))
    frequency = np.arange(length) / (2 * length)
    limits = settings.alpha, settings.tau, settings.tolerance, settings.iterations
    _iterate(dct(batch), frequency, spectra, centres, *limits)
    fastest_first = np.argsort(-centres, axis=1, kind="stable")
    modes[:, :-1] = idct(spectra[np.arange(len(batch))[:, None], fastest_first], overwrite_x=True)


@kernel(fastmath={"reassoc", "contract"})
def _iterate(
    signals: np.ndarray,
    frequency: np.ndarray,
    spectra: np.ndarray,
    centres: np.ndarray,
    alpha: float,
    tau: float,
    tolerance: float,
    iterations: int,
) -> None:
    """Fill each mode's spectrum and centre. `signals` is used up: it holds what the modes leave."""
    rows, count, length = spectra.shape
    dual = np.empty(length)
    for row in range(rows):
        rest = signals[row]
        variation = 0.0
        for j in range(length):
            dual[j] = 0
            variation += rest[j] ** 2 if j else 0.0
        for k in range(count):
            centres[row, k] = 0.5 * k / count
        for _ in range(iterations):
            change = 0.0
            for k in range(count):
                mode, centre = spectra[row, k], centres[row, k]
                power = moment = 0.0
                for j in range(length):
                    new = (rest[j] + mode[j]) / (1 + alpha * (frequency[j] - centre) ** 2)
                    step = new - mode[j]
                    mode[j] = new
                    rest[j] -= step
                    change += step * step
                    power += new * new
                    moment += new * new * frequency[j]
                if power > 0:
                    centres[row, k] = moment / power
            if tau > 0:
                for j in range(length):
                    step = 0.5 * tau * (rest[j] - dual[j])
                    dual[j] += step
                    rest[j] += step
            if change <= tolerance * variation:
                break
