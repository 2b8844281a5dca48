"""The discrete wavelet transform as a sum of details and one approximation (Mallat 1989)."""

import numpy as np
import pywt

from gridet.decompose.settings import DecomposeSettings
from gridet.errors import InputError
from gridet.settings import suggestion


def wavelet_named(name: str) -> pywt.Wavelet:
    """The discrete wavelet of PyWavelets with this name."""
    try:
        return pywt.Wavelet(name)
    except (ValueError, TypeError):
        known = pywt.wavelist(kind="discrete")
        raise InputError(f"'{name}' is not a discrete wavelet. {suggestion(name, known)}") from None


def wavelet_components(length: int) -> int:
    """The approximation, and a detail for each level down to where the eight taps of db4 span the series."""
    return max(2, (length // 7).bit_length())


def dwt(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    """Each detail is the difference of two approximations. Unlike `pywt.mra`, this goes to any depth."""
    reach = (batch.shape[1] - modes.shape[2]) // 2
    middle = np.s_[:, reach : reach + modes.shape[2]]
    coarse, finer, lengths = batch, batch, []
    for level in range(modes.shape[1] - 1):
        lengths.append(coarse.shape[1])
        smooth = coarse = pywt.dwt(coarse, settings.wavelet)[0]
        for length in reversed(lengths):
            smooth = pywt.idwt(smooth, None, settings.wavelet)[:, :length]
        modes[:, level] = finer[middle] - smooth[middle]
        finer = smooth
