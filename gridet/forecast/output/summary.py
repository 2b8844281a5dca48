"""What the command prints."""

import pandas as pd
import xarray as xr

from gridet.forecast.models.model import HINDCAST
from gridet.forecast.output.season import season_sentences
from gridet.forecast.output.tables import ForecastTables
from gridet.timesteps import period_labels


def summarise(result: ForecastTables) -> list[str]:
    """The notes, the scores and the span of the forecast, as lines."""
    lines = list(result.notes)
    if result.scores is not None:
        lines += _scores(result, result.scores)
    if result.forecast is not None:
        dates = pd.DatetimeIndex(
            result.forecast["date" if isinstance(result.forecast, pd.DataFrame) else "time"]
        )
        first, last = period_labels(dates[[dates.argmin(), dates.argmax()]], result.step)
        lines.append(f"Forecast {result.variable} from {first} to {last}, with {result.level:.0%} intervals.")
    if isinstance(result.forecast, xr.Dataset) and "chance_low" in result.forecast:
        lines += season_sentences(result.forecast, result.variable)
    if result.weights is not None and "outlook" in result.weights:
        weights = result.weights["outlook"]
        lines.append(
            f"In the default model the run's outlook has a weight of {weights.iloc[0]:.2f} at lead 1"
            + (f", and {weights.mean():.2f} over all leads" if len(weights) > 1 else "")
            + ". For the chance of a low or high season, give --model outlook."
        )
    if result.weights is not None:
        weights = result.weights.groupby("lead")["hybrid"].mean()
        lines.append(
            f"In the default model the EMD hybrid kept a weight of {weights.iloc[0]:.2f} "
            f"at lead {weights.index[0]}"
            + (f", and {weights.mean():.2f} over all leads" if len(weights) > 1 else "")
            + ". The rest went to other forecasts: see weights.csv."
        )
    return lines


def _scores(result: ForecastTables, scores: pd.DataFrame) -> list[str]:
    form = ".3f" if scores["rmse"].max() > 0.1 else ".3g"
    table = result.comparison().map(
        lambda value: f"{value:{form}}" if isinstance(value, float) else str(value)
    )
    cells = [list(table.columns), *table.replace("nan", "").to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    first = scores.iloc[0]
    lines = [
        f"RMSE of {result.variable} over the last 20% of the record"
        + (f" ({result.unit}):" if result.unit not in ("", "1") else ":"),
        *("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells),
    ]
    if pd.notna(first["skill"]):
        lines.append(
            f"At lead {first['lead']} the default model's skill over climatology is {first['skill']:.1%}, "
            f"and its {result.level:.0%} interval held {first['picp']:.1%} of the values."
        )
    else:
        lines.append("Skill is undefined: climatology made no errors, or there was nothing to score.")
    if scores["model"].str.endswith(HINDCAST).any():
        lines.append(
            "A hindcast decomposes the whole series, future included. No forecast can reach its scores."
        )
    return lines
