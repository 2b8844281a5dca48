"""The result that users hold, and the folder that it writes."""

from pathlib import Path

import pandas as pd

from gridet.forecast.models.model import HINDCAST
from gridet.forecast.output.figures import draw_figures
from gridet.forecast.output.maps import write_maps
from gridet.forecast.output.tables import ForecastTables
from gridet.output.tables import write_csv
from gridet.timesteps import Step

CSV_FILES = (
    "forecast",
    "weights",
    "scores",
    "station_scores",
    "backtest",
    "holdout",
    "correlations",
    "search",
)


class ForecastResult(ForecastTables):
    """The tables and maps of a forecast or a backtest. Each attribute is the file of that name."""

    def write(self, folder: Path, figures: str | None = "png") -> None:
        """Write the files into `folder`. `figures` is "png", "pdf" or "svg", or None to leave them out."""
        for name in CSV_FILES:
            table = getattr(self, name)
            if isinstance(table, pd.DataFrame) and not (name == "backtest" and self.skill is not None):
                _write_table(table, folder / f"{name}.csv", self.step)
        if self.scores is not None and self.scores["model"].str.endswith(HINDCAST).any():
            _write_table(self.comparison(), folder / "hindcast.csv", self.step)
        write_maps(self, folder, figures)
        if figures:
            draw_figures(self, folder, figures)


def _write_table(table: pd.DataFrame, path: Path, step: Step) -> None:
    """Write a table with seven significant digits, which suit every unit as fixed decimals would not."""
    write_csv(table.astype(dict.fromkeys(table.select_dtypes("float64"), "float32")), path, step=step)
