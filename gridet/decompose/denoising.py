"""Wavelet denoising by soft thresholds (Donoho and Johnstone 1994; Chang, Yu and Vetterli 2000)."""

from typing import Any

import numpy as np
import pywt
import xarray as xr

from gridet.decompose.arrays import apply
from gridet.decompose.dwt import wavelet_named
from gridet.decompose.methods import Method
from gridet.decompose.settings import DecomposeSettings

MEDIAN_OF_ABSOLUTE_NORMAL = 0.6744897501960817
MOST_LEVELS = 3
TINY = np.finfo(float).tiny


def denoise(
    values: Any,
    *,
    wavelet: str = "db4",
    threshold: str = "bayes",
    ends: str = "predict",
    gaps: str = "refuse",
    workers: int | None = None,
) -> Any:
    """(..., time) without its white noise, for the same kinds of array as `decompose`.

    The noise is measured in the finest details. `threshold` is "bayes" (BayesShrink, one for each level) or
    "universal" (VisuShrink, which smooths more). `wavelet`, `ends` and `gaps` are as in `DecomposeSettings`,
    and `workers` counts threads. The result has the unit of `values`.
    """
    options = {"wavelet": wavelet, "threshold": threshold, "ends": ends, "gaps": gaps}
    settings = DecomposeSettings.parse(options, "denoise")
    wavelet_named(wavelet)
    parts = apply(values, Method(_noise, (), lambda length: 2), settings, workers)
    if isinstance(parts, xr.DataArray):
        return parts.isel(component=-1, drop=True).transpose(*values.dims)
    return parts[..., -1, :]


def _noise(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    """The noise that a soft threshold removes: the part of each detail that lies within it."""
    length = batch.shape[1]
    levels = min(MOST_LEVELS, pywt.dwt_max_level(length, settings.wavelet))
    if levels < 1:
        return
    coarse, *details = pywt.wavedec(batch, settings.wavelet, level=levels)
    sigma = np.median(np.abs(details[-1]), axis=1, keepdims=True) / MEDIAN_OF_ABSOLUTE_NORMAL
    noise = [np.zeros_like(coarse)]
    for detail in details:
        if settings.threshold == "universal":
            limit = sigma * np.sqrt(2 * np.log(length))
        else:
            signal_variance = np.square(detail).mean(axis=1, keepdims=True) - sigma**2
            limit = sigma**2 / np.sqrt(np.maximum(signal_variance, TINY))
        noise.append(np.clip(detail, -limit, limit))
    modes[:, 0] = pywt.waverec(noise, settings.wavelet)[:, :length]
