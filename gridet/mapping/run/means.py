"""A run's years, seasons and means, as GeoTIFFs and as the figures of its summary."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr

from gridet.analysis.periods import annual_totals, regional_mean, seasonal_totals
from gridet.analysis.statistics.lines import fit_line
from gridet.output.geotiff import write_geotiff
from gridet.output.styles import Classes, Diverging, Sequential, Style
from gridet.parallel import thread_map
from gridet.progress import dask_progress, track

IN_MEMORY_BYTES = 2**25
YEARLY = Sequential(unit="mm/year")
FAMILIARITY = Classes({0: ("like some station", "#f0f0f0"), 1: ("unlike every station", "#d55e00")})


@dataclass(frozen=True)
class Digest:
    """`means` holds small maps and the region's annual ET, in memory. `monthly` and `annual` may be lazy."""

    monthly: xr.DataArray
    annual: xr.DataArray
    means: xr.Dataset
    comment: str

    @classmethod
    def of(cls, maps: xr.Dataset) -> Self:
        et = maps["et"].compute() if maps["et"].nbytes <= IN_MEMORY_BYTES else maps["et"]
        annual = _whole_years(et)
        means = {name: _mean_year(maps[name]) for name in ("precip", "extra_water")}
        means |= {
            "et": _mean_year(et),
            "seasons": seasonal_totals(et).mean("time"),
            "unfamiliar": maps["unfamiliar"],
        }
        if len(annual):
            means["series"] = regional_mean(annual)
        with dask_progress("Adding up years"):  # computed together, these read each tile once
            return cls(et, annual, xr.Dataset(means).compute(), maps.attrs["comment"])

    def summary(self) -> dict[str, Any]:
        """The region's mean year, and the least-squares trend of its whole calendar years."""
        means = self.means
        summary: dict[str, Any] = {
            f"mean_{name}": float(regional_mean(means[name])) for name in ("et", "precip", "extra_water")
        }
        summary |= {"unfamiliar_share": float(regional_mean(means["unfamiliar"])), "annual_et": {}}
        if "series" in means:
            years, totals = means.indexes["time"].year, means["series"].values
            summary["annual_et"] = dict(zip(map(str, years), totals.round(2).tolist(), strict=True))
            if np.isfinite((line := fit_line(years, totals)).slope):
                summary |= {"trend": float(line.slope), "trend_p": float(line.p)}
        return summary

    def write_geotiffs(self, folder: Path) -> None:
        means = self.means
        layers: dict[str, tuple[xr.DataArray, str, Style]] = {
            "et_monthly": (self.monthly, "Monthly ET", Sequential(unit="mm/month")),
            "et_annual": (self.annual, "Annual ET", YEARLY),
            "et_mean": (means["et"], "Mean annual ET", YEARLY),
            "rain_minus_et": (
                means["precip"] - means["et"],
                "Mean annual rain minus ET",
                Diverging(unit=YEARLY.unit),
            ),
            "extra_water": (
                means["extra_water"],
                "Mean annual ET from water other than rain",
                replace(YEARLY, ramp="purple"),
            ),
            "unfamiliar": (means["unfamiliar"], "Cells unlike every station", FAMILIARITY),
        }
        for layer in means["seasons"]:
            if layer.notnull().any():
                season = layer["season"].item()
                layers[f"et_{season.lower()}"] = (layer, f"Mean ET in {season}", Sequential(unit="mm/season"))

        def write(name: str) -> None:
            layer, title, style = layers[name]
            attributes = {"long_name": title, "units": style.unit, "comment": self.comment}
            write_geotiff(
                layer.drop_attrs(deep=False).assign_attrs(attributes).rename(name),
                folder / f"{name}.tif",
                style,
            )

        names = [name for name, (layer, _, _) in layers.items() if layer.size]
        list(track(thread_map(write, names), "Writing GeoTIFFs", len(names)))


def _whole_years(layer: xr.DataArray) -> xr.DataArray:
    _, months = np.unique(layer.indexes["time"].year, return_counts=True)
    return annual_totals(layer).isel(time=months == 12)


def _mean_year(layer: xr.DataArray) -> xr.DataArray:
    """The mean total of whole calendar years; in a record without one, the total of its first 12 months."""
    years = _whole_years(layer)
    return years.mean("time") if len(years) else layer.isel(time=slice(12)).sum("time", skipna=False)
