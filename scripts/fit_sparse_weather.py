"""Fit the regressions of gridet/stations/sparse_weather.py, and score them on stations left out.

Usage: python scripts/fit_sparse_weather.py TOWER_WEATHER.csv

The table is monthly, with measured humidity and radiation. The shipped coefficients come from 102
FLUXNET2015 sites (Pastorello et al. 2020, CC BY 4.0).
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from gridet.stations import prepare_weather, read_stations
from gridet.stations.records import Records
from gridet.stations.sparse_weather import Wetness

FOLDS = 5
DIMMEST_SKY = 2.0  # MJ m-2 a day; below it, clearness is a ratio of two errors


def fit(predictors: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    start = np.zeros(predictors.shape[1])
    return least_squares(lambda trial: (expit(predictors @ trial) - target) * weight, start).x


def main(path: str) -> None:
    readings = read_stations(path)
    records = Records(replace(readings, table=prepare_weather(readings).monthly))
    extraterrestrial, _ = records.sky
    rows = np.flatnonzero(records.inside & (records.by_season(extraterrestrial) > DIMMEST_SKY))
    predictors = Wetness(records).predictors(rows).astype(float)
    station = records.station[rows]
    weight = np.bincount(station)[station] ** -0.5  # each station counts the same
    targets = {
        "HUMIDITY": records.at("rh", rows) / 100,
        "CLEARNESS": records.at("radiation", rows) / records.by_season(extraterrestrial, rows),
    }
    for name, target in targets.items():
        predicted = np.empty(len(rows))
        for fold in range(FOLDS):
            out = station % FOLDS == fold
            predicted[out] = expit(predictors[out] @ fit(predictors[~out], target[~out], weight[~out]))
        print(f"{name} = {tuple(fit(predictors, target, weight).round(3).tolist())}")
        print(f"  RMSE at stations left out {np.sqrt(np.mean((predicted - target) ** 2)):.3f}", end="; ")
        print(f"of a constant {target.std():.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
