"""Figures of the validation tables."""

from pathlib import Path

import pandas as pd

from gridet.output.figures import INK, TEXT_POINTS, TWO_COLUMNS, new_figure, save_figure
from gridet.validation.holdout import METHODS


def write_figures(tables: dict[str, pd.DataFrame], folder: Path, kind: str = "png") -> None:
    if "held_out" in tables:
        _held_out(tables["held_out"], tables["scores"].set_index("method"), folder / f"held_out.{kind}")
    if "curves" in tables:
        _curves(tables["curves"], folder / f"curves.{kind}")
    if "balance" in tables:
        _balance(tables["balance"], folder / f"balance.{kind}")


def _held_out(months: pd.DataFrame, scores: pd.DataFrame, path: Path) -> None:
    figure, axes = new_figure(1, len(METHODS), (TWO_COLUMNS, 2.8), sharex=True, sharey=True)
    alpha = 0.25 if len(months) > 10_000 else 0.6
    for ax, (name, label) in zip(axes, METHODS.items(), strict=True):
        ax.plot(
            months["station_et"],
            months[name],
            ".",
            markersize=2,
            markeredgewidth=0,
            alpha=alpha,
            rasterized=True,
        )
        ax.axline((0, 0), slope=1, color=INK, linewidth=0.8)
        ax.set_title(f"{label[0].upper()}{label[1:]}\nRMSE {scores.rmse[label]:.1f} mm a month", loc="left")
    figure.supxlabel("ET modelled from the station's own weather (mm a month)", size=TEXT_POINTS)
    axes[0].set_ylabel("ET without the station (mm a month)")
    save_figure(figure, path)


def _curves(curves: pd.DataFrame, path: Path) -> None:
    groups = curves.groupby("setting", sort=False)
    figure, axes = new_figure(2, len(groups), (TWO_COLUMNS, 3.2), sharey="row", sharex="col")
    for column, (setting, rows) in zip(axes.T, groups, strict=True):
        for ax, score in zip(column, ("rmse", "r2"), strict=True):
            ax.plot(rows["value"].astype(str), rows[score], "o-", markersize=3)
        column[1].set_xlabel(str(setting).replace("_", " "))
    axes[0, 0].set_ylabel("RMSE (mm a month)")
    axes[1, 0].set_ylabel("R²")
    save_figure(figure, path)


def _balance(balance: pd.DataFrame, path: Path) -> None:
    figure, ax = new_figure()
    ax.plot(balance["year"], balance["et"], "o-", label="Mapped ET")
    ax.plot(balance["year"], balance["rain_minus_runoff"], "s-", label="Rain minus runoff")
    ax.set_ylabel("mm a year")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend(frameon=False)
    save_figure(figure, path)
