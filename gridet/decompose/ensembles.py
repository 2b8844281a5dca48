"""EMD averaged over noisy copies: EEMD, CEEMD and CEEMDAN.

The noise depends only on the seed and the length, so a series gives one result in any batch.
"""

from functools import lru_cache

import numpy as np

from gridet.decompose.settings import DecomposeSettings
from gridet.decompose.sifting import add_modes


def eemd(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    """Wu and Huang 2009."""
    _average(batch, modes, _white_noise(settings.trials, batch.shape[1], settings.seed), settings)


def ceemd(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    """Yeh et al. 2010: the noise comes in pairs of opposite sign."""
    shape = (settings.trials + 1) // 2, batch.shape[1]
    half = np.random.default_rng(settings.seed).standard_normal(shape)
    _average(batch, modes, np.concatenate([half, -half]), settings)


def ceemdan(batch: np.ndarray, modes: np.ndarray, settings: DecomposeSettings) -> None:
    """Torres et al. 2011, Colominas et al. 2014: each mode is the mean first mode of the rest plus noise."""
    count, length = modes.shape[1] - 1, batch.shape[1]
    stages = _stage_noise(settings.trials, length, settings.seed, count, settings.sifts, settings.improved)
    for rest, rows in zip(batch, modes, strict=True):
        for noise, mode in zip(stages, rows[:-1], strict=True):
            direction = np.sign(np.diff(rest))
            if np.count_nonzero(np.diff(direction[direction != 0])) < 3:
                break
            add_modes(rest + settings.noise * rest.std() * noise, mode[None, None], 1, settings.sifts)
            mode /= settings.trials
            rest = rest - mode


def _average(batch: np.ndarray, modes: np.ndarray, noise: np.ndarray, settings: DecomposeSettings) -> None:
    for series, rows in zip(batch, modes, strict=True):
        add_modes(series + settings.noise * series.std() * noise, rows[None], len(rows) - 1, settings.sifts)
    modes /= len(noise)


def _white_noise(trials: int, length: int, seed: int) -> np.ndarray:
    """Noise whose mean over the trials is zero, since any other mean would stay in the residual."""
    noise = np.random.default_rng(seed).standard_normal((trials, length))
    return noise - noise.mean(axis=0)


@lru_cache(maxsize=1)
def _stage_noise(trials: int, length: int, seed: int, count: int, sifts: int, improved: bool) -> np.ndarray:
    """The noise for each mode, as (mode, trial, time).

    Torres et al. add white noise, then its modes, each at unit spread. Colominas et al. start from its first
    mode and scale only that one, which leaves fewer spurious modes.
    """
    white = _white_noise(trials, length, seed)
    modes = np.zeros((trials, count, length))
    add_modes(white, modes, count, sifts)
    # With a mean of zero, averaging first modes (Torres) and local means (Colominas) come to the same.
    modes -= modes.mean(axis=0)
    stages = modes.swapaxes(0, 1)
    if not improved:
        stages = np.concatenate([white[None], stages[:-1]])
    for stage in stages[: 1 if improved else None]:
        stage /= stage.std() or 1
    return stages
