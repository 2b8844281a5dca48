"""EMD, EEMD and CEEMDAN by PyEMD, with its own defaults for every option that is not given.

`sifts`, `trials` and `noise` become PyEMD's `FIXE`, `trials`, and `noise_width` or `epsilon`. Set
`components` high enough for all its modes. By default PyEMD stops sifting at thresholds, which gives other
slow modes than gridet's fixed number of sifts.
"""

from typing import Any

import numpy as np

from gridet.decompose.settings import DecomposeSettings


def emd(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    from PyEMD import EMD

    sifter = EMD(**_given(settings, sifts="FIXE"))
    for series, rows in zip(batch, modes, strict=True):
        sifter.emd(series, max_imf=len(rows) - 1)
        found = sifter.get_imfs_and_residue()[0]
        rows[: len(found)] = found


def eemd(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    from PyEMD import EEMD

    options = _given(settings, sifts="FIXE", trials="trials", noise="noise_width")
    _run_ensemble(EEMD(parallel=False, **options), batch, modes, settings.seed)


def ceemdan(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    from PyEMD import CEEMDAN

    options = _given(settings, sifts="FIXE", trials="trials", noise="epsilon")
    _run_ensemble(CEEMDAN(parallel=False, **options), batch, modes, settings.seed)


def _run_ensemble(ensemble: Any, batch: np.ndarray, modes: np.ndarray, seed: int) -> None:
    for series, rows in zip(batch, modes, strict=True):
        ensemble.noise_seed(seed)
        found = ensemble(series, max_imf=len(rows) - 1)[:-1][: len(rows) - 1]
        rows[: len(found)] = found


def _given(settings: DecomposeSettings, **their_names: str) -> dict[str, Any]:
    given = settings.model_fields_set
    return {theirs: getattr(settings, ours) for ours, theirs in their_names.items() if ours in given}
