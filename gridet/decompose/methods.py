"""The table of methods."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gridet.decompose import pyemd
from gridet.decompose.dwt import dwt, wavelet_components
from gridet.decompose.emd import emd
from gridet.decompose.ensembles import ceemd, ceemdan, eemd
from gridet.decompose.esmd import esmd
from gridet.decompose.ewt import ewt
from gridet.decompose.lmd import lmd
from gridet.decompose.settings import DecomposeSettings
from gridet.decompose.vmd import vmd

# Fills all but the last component of a zeroed (series, component, time) from (series, time).
Split = Callable[[np.ndarray, np.ndarray, DecomposeSettings], None]


@dataclass(frozen=True)
class Method:
    """One decomposition. `components` gives its default count for a length, and `cost` its time over EMD's.

    A `dyadic` method halves the series for each component, so its result depends on where the series starts.
    Its ends are therefore continued far. It writes only the middle part, and needs no zeroed modes.
    """

    split: Split
    options: tuple[str, ...]
    components: Callable[[int], int]
    cost: int = 1
    by_pyemd: Split | None = None
    dyadic: bool = False


def _octaves(length: int) -> int:
    """Each mode is about twice as slow as the one before."""
    return length.bit_length()


def _six(length: int) -> int:
    return 6


_ENSEMBLE = ("sifts", "trials", "noise")

METHODS = {
    "emd": Method(emd, ("sifts",), _octaves, by_pyemd=pyemd.emd),
    "eemd": Method(eemd, _ENSEMBLE, _octaves, 100, pyemd.eemd),
    "ceemd": Method(ceemd, _ENSEMBLE, _octaves, 100),
    "ceemdan": Method(ceemdan, (*_ENSEMBLE, "improved"), _octaves, 100, pyemd.ceemdan),
    "vmd": Method(vmd, ("alpha", "tau", "tolerance", "iterations"), _six),
    "lmd": Method(lmd, (), _octaves, 10),
    "esmd": Method(esmd, ("most_sifts",), _octaves, 10),
    "dwt": Method(dwt, ("wavelet",), wavelet_components, dyadic=True),
    "ewt": Method(ewt, (), _six),
}
