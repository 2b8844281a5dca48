"""The rows that a forest learns from, and `training.npz`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from gridet.errors import damaged_run_file


@dataclass(frozen=True)
class TrainingRows:
    """One month at one place a row. `labels` are in mm, and `weights` say how much each row counts."""

    features: pd.DataFrame
    labels: np.ndarray
    station: np.ndarray
    date: np.ndarray
    weights: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["TrainingRows"]) -> Self:
        arrays = zip(*((part.labels, part.station, part.date, part.weights) for part in parts), strict=True)
        return cls(
            pd.concat([part.features for part in parts], ignore_index=True), *map(np.concatenate, arrays)
        )

    def only(self, chosen: np.ndarray) -> Self:
        arrays = (values[chosen] for values in (self.labels, self.station, self.date, self.weights))
        return type(self)(self.features.iloc[chosen].reset_index(drop=True), *arrays)

    def save(self, path: Path, compress: bool = False) -> None:
        arrays = {"labels": self.labels, "station": self.station, "date": self.date, "weights": self.weights}
        arrays |= {"names": np.array(self.features.columns, dtype=str), "features": self.features.to_numpy()}
        (np.savez_compressed if compress else np.savez)(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                features = pd.DataFrame(arrays["features"], columns=arrays["names"].tolist())
                weights = arrays.get("weights", np.ones(len(features)))
                return cls(features, arrays["labels"], arrays["station"], arrays["date"], weights)
        except Exception as error:  # zipfile, zlib and numpy's header parser each have errors of their own
            raise damaged_run_file(path, error) from error
