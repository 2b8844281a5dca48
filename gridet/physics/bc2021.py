"""BC2021: the generalised complementary relationship, with its coefficient taken from Fu's curve."""

import numpy as np

from gridet.physics.fao56 import LATENT_HEAT, Values

TINY = 1e-9


def equilibrium_evaporation(slope: Values, gamma: Values, net_radiation: Values) -> Values:
    """Ee in mm a day, at least 0.

    >>> round(float(equilibrium_evaporation(1.5, 0.5, 9.8)), 1)
    3.0
    """
    return np.maximum(slope / (slope + gamma) * net_radiation / LATENT_HEAT, 0)


def drying_power(slope: Values, gamma: Values, wind2: Values, deficit: Values) -> Values:
    """What Penman's Epa adds to Ee, in mm a day; the deficit is in hPa.

    >>> round(float(drying_power(1.5, 0.5, 0, 10)), 2)
    0.65
    """
    return gamma / (slope + gamma) * 0.26 * (1 + 0.54 * wind2) * deficit


def fu_curve(wetness: Values, w: float) -> Values:
    """E/Epa over a long period, from P/Epa.

    >>> round(float(fu_curve(1, 2.41)), 4)
    0.6668
    """
    return 1 + wetness - (1 + wetness**w) ** (1 / w)


def complementary_curve(x: Values) -> Values:
    """E/Epa from x = βc·Ee/Epa, which is held between 0 and 1.

    >>> round(float(complementary_curve(0.5)), 3)
    0.375
    """
    x = np.minimum(np.maximum(x, 0.0), 1.0)
    return x * x * (2 - x)


def complementary_root(share: Values) -> Values:
    """The x at which `complementary_curve` gives `share`.

    >>> round(float(complementary_root(0.375)), 1)
    0.5
    """
    return np.maximum(2 / 3 + 4 / 3 * np.sin(np.arcsin(27 / 16 * np.clip(share, 0, 1) - 1) / 3), 0)


def coefficient(precip: Values, ee: Values, epa: Values, w: float) -> Values:
    """βc from totals over whole years.

    >>> round(float(coefficient(1000, 1300, 2000, 2.41)), 3)
    0.831
    """
    return complementary_root(fu_curve(precip / np.maximum(epa, TINY), w)) * epa / np.maximum(ee, TINY)


def evaporation(beta_c: Values, ee: Values, epa: Values) -> Values:
    """Actual ET, between 0 and Epa.

    >>> round(float(evaporation(0.831, 1300, 2000)), 1)
    851.9
    """
    return epa * complementary_curve(beta_c * ee / np.maximum(epa, TINY))
