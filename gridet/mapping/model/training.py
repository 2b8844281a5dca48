"""A run's forest: the one that corrects the physics at towers, or the paper's, which learns station ET."""

import numpy as np
import pandas as pd

from gridet.analysis.calibration.growing import bundled_rows, grow, with_own_towers
from gridet.analysis.calibration.sites import Sites
from gridet.config import Config
from gridet.errors import InputError
from gridet.forest import Forest
from gridet.forest.rows import TrainingRows
from gridet.mapping.model.features import IMITATING, PAPER, Features
from gridet.mapping.weather.network import Network
from gridet.physics.tower_forest import EARLIER_FEATURES, FEATURES, bundled_forest, load_forest
from gridet.physics.years import within
from gridet.tables import TableSettings
from gridet.tables.towers import read_towers, tower_et


def borrowed_forest(config: Config) -> Forest | None:
    """The config's saved forest, if it names one."""
    if config.saved_forest is None:
        return None
    saved = config.source("saved_forest")
    forest = saved if isinstance(saved, Forest) else load_forest(saved)
    usable = (
        (FEATURES, EARLIER_FEATURES, IMITATING)
        if config.map.features == "physical"
        else (PAPER, _with_radiation(PAPER))
    )
    if forest.feature_names not in usable:
        raise _other_features(config, forest, usable[0])
    return forest


def tower_rows(monthly: pd.DataFrame, config: Config) -> TrainingRows:
    """The bundled rows, and the baseline's months at the config's towers, whose weather is in `monthly`."""
    if not config.towers:
        return bundled_rows()
    source = config.objects.get("towers", list(config.towers))
    towers = read_towers(source, TableSettings(encoding=config.table.encoding))
    towers = towers[within(pd.DatetimeIndex(towers["date"]), config.baseline)]
    if towers.empty:
        raise InputError("The towers have no month in the baseline, from which alone the forest learns.")
    return with_own_towers(
        Sites.of(monthly, towers.assign(et=tower_et(towers)), config.baseline), config.model
    )


def tower_forest(rows: TrainingRows, config: Config) -> Forest:
    """The bundled forest, unless the config would grow another from its `tower_rows`."""
    return grow(rows, config.forest, config.seed) if config.grows_forest else bundled_forest()


def station_rows(network: Network, config: Config, borrowed: Forest | None = None) -> TrainingRows:
    """The paper's rows: the baseline's months at the stations, with the station model's ET as the label."""
    features = Features(network.own(), config.model, config.baseline)
    known = np.isfinite(features["model_et"]) & within(network.times, config.baseline)[:, None]
    names = PAPER if np.isfinite(network.values["sunshine"][known]).all() else _with_radiation(PAPER)
    if borrowed and borrowed.feature_names == IMITATING:
        names = IMITATING
    elif borrowed and borrowed.feature_names != names:
        raise _other_features(config, borrowed, names)
    table = features.stack(names)
    steps, where = np.nonzero(np.isfinite(table).all(axis=-1) & known)
    return TrainingRows(
        pd.DataFrame(table[steps, where], columns=list(names)),
        features["model_et"][steps, where],
        network.names.to_numpy(str)[where],
        network.times.values[steps],
        np.ones(len(steps)),
    )


def _with_radiation(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("radiation" if name == "sunshine" else name for name in names)


def _other_features(config: Config, forest: Forest, given: tuple[str, ...]) -> InputError:
    return InputError(
        f"{config.saved_forest} takes {', '.join(forest.feature_names)}, but this run gives "
        f"{', '.join(given)}. Use the --preset that trained it, or leave out --forest."
    )
