"""The empirical wavelet transform (Gilles 2013): Meyer filters, cut halfway between the spectrum's peaks."""

import numpy as np
from scipy.fft import dct, idct, rfft

from gridet.decompose.settings import DecomposeSettings

# Peaks below this share of the spectrum's top are rounding.
LEAST_PEAK = 1e-11


def ewt(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    """Each band passes its filter twice, for analysis and synthesis, so the bands add up to the series."""
    length = batch.shape[1]
    bounds = _boundaries(np.abs(rfft(batch)), modes.shape[1] - 1) / length
    above = np.concatenate([np.full((len(batch), 1), 0.5), bounds[:, :-1]], axis=1)
    # The widest transitions that do not overlap.
    ratio = np.where(bounds > 0, (above - bounds) / np.maximum(above + bounds, 1e-300), 1)
    gamma = (1 - 0.5 / length) * ratio.min(axis=1, keepdims=True)
    frequency = np.arange(length) / (2 * length)
    bounds = np.where(bounds > 0, bounds, bounds.min(axis=1, where=bounds > 0, initial=1, keepdims=True))
    across = (frequency - ((1 - gamma) * bounds)[..., None]) / (2 * gamma * bounds)[..., None]
    high_pass = (across >= 1).astype(float)
    within = (across > 0) & (across < 1)
    x = across[within]
    high_pass[within] = np.sin(np.pi / 2 * (x * x) ** 2 * (35 + x * (-84 + x * (70 - 20 * x)))) ** 2
    high_pass[:, 1:] -= high_pass[:, :-1]
    high_pass *= dct(batch)[:, None]
    modes[:, :-1] = idct(high_pass, overwrite_x=True)


def _boundaries(spectrum: np.ndarray, count: int) -> np.ndarray:
    """The bands' boundaries, from the highest frequency down: halfway between the `count` highest peaks.

    They are zero once there are no more peaks.
    """
    inner = spectrum[:, 1:-1]
    floor = np.maximum(spectrum[:, :-2], LEAST_PEAK * spectrum.max(axis=1, keepdims=True))
    heights = np.zeros((len(spectrum), spectrum.shape[1] + count))
    heights[:, 1 : inner.shape[1] + 1] = np.where((inner > floor) & (inner > spectrum[:, 2:]), inner, 0)
    highest = np.argpartition(-heights, count, axis=1)[:, :count]
    peaks = -np.sort(-highest * (np.take_along_axis(heights, highest, axis=1) > 0), axis=1)
    below = np.concatenate([peaks[:, 1:], np.zeros((len(peaks), 1))], axis=1)
    return (peaks + below) / 2
