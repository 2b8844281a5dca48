"""A run's years, seasons and means, as GeoTIFFs and as the figures of its summary."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from propcache import cached_property

from gridet.analysis.intervals import DEPTHS, SHARES, SHARING, et_bounds, rain_minus_et_bounds
from gridet.analysis.periods import regional_mean
from gridet.analysis.statistics.lines import fit_line
from gridet.analysis.zones import zones_on
from gridet.chunks import TIMES
from gridet.grid import Grid
from gridet.mapping.run.averaging import Sums, filled_share, mean_maps, read_sums, whole_years
from gridet.mapping.tiles import Tile
from gridet.output.geotiff import extend_geotiff, write_geotiff
from gridet.output.styles import Classes, Diverging, Sequential, Style
from gridet.output.tiff import TILE
from gridet.progress import track

GEOTIFF_BLOCK = {"time": 4 * TIMES, "y": TILE, "x": TILE}
YEARLY = Sequential(unit="mm/year")
FAMILIARITY = Classes({0: ("like some station", "#f0f0f0"), 1: ("unlike every station", "#d55e00")})
LAND_COVER = Classes(
    {
        1: ("evergreen needleleaf forest", "#05450a"),
        2: ("evergreen broadleaf forest", "#086a10"),
        3: ("deciduous needleleaf forest", "#54a708"),
        4: ("deciduous broadleaf forest", "#78d203"),
        5: ("mixed forest", "#009900"),
        6: ("closed shrubland", "#a08b3c"),
        7: ("open shrubland", "#dcd159"),
        8: ("woody savanna", "#9bbb59"),
        9: ("savanna", "#d9e07a"),
        10: ("grassland", "#c8f0a0"),
        11: ("wetland", "#27c7b0"),
        12: ("cropland", "#e69f00"),
        13: ("built-up", "#8c8c8c"),
        14: ("cropland mosaic", "#f5c878"),
        15: ("snow and ice", "#e0f7ff"),
        16: ("barren", "#f3ecd2"),
        17: ("open water", "#1c5fd0"),
    }
)


@dataclass(frozen=True)
class Means:
    """`means` is means.nc: small maps and the region's months, in memory. `monthly` and `annual` may be lazy.

    Beside each mean stands the count of its years or months, so that an update can add to it.
    """

    monthly: xr.DataArray
    annual: xr.DataArray
    means: xr.Dataset
    comment: str
    # After an update: the run's earlier GeoTIFFs, to which `monthly` or `annual` is only added.
    earlier: Mapping[str, Path] = field(default_factory=dict)

    @classmethod
    def of(cls, maps: xr.Dataset, sums: Iterable[tuple[Tile, Sums]] | None = None) -> Self:
        """`sums` spares reading the maps again, where their tiles were added up as they were made."""
        return cls._beside(maps, *mean_maps(maps, sums or read_sums(maps)))

    @classmethod
    def updated(cls, earlier: xr.Dataset, before: xr.Dataset, maps: xr.Dataset, since: pd.Timestamp) -> Self:
        """From the `earlier` means of the maps `before`, which differ from `maps` only from `since` on."""
        recent = slice(pd.Timestamp(since.year - 1, 12, 1), None)
        spans = before.sel(time=recent), maps.sel(time=recent)
        old, new = (mean_maps(part, read_sums(part))[0] for part in spans)
        means = earlier.drop_dims("date")
        for name in (str(name).removesuffix("_count") for name in new if str(name).endswith("_count")):
            if name not in earlier:
                return cls.of(maps)
            parts = [
                (part[name].fillna(0), sign * part[f"{name}_count"])
                for part, sign in ((earlier, 1), (old, -1), (new, 1))
            ]
            count = parts[0][1] + parts[1][1] + parts[2][1]
            total = sum(mean.astype(float) * count for mean, count in parts)
            means[f"{name}_count"], means[name] = count, (total / count.where(count > 0)).astype(np.float32)
        # A cell without a whole year, or without a recent month, takes every month to judge.
        if ((means["filled_count"] > 0) & ((means["et_count"] == 0) | (new["filled_count"] == 0))).any():
            return cls.of(maps)
        for name in (str(name) for name, series in new.items() if series.dims == ("date",)):
            pieces = earlier[name][earlier["date"] < since], new[name][new["date"] >= since]
            means[name] = xr.concat([part.reset_coords(drop=True) for part in pieces], "date")
        return cls._beside(maps, means, _annual(maps))

    def after(self, geotiffs: Mapping[str, Path], maps: xr.Dataset, since: pd.Timestamp) -> Self:
        """The same, with no more of `maps` than the `geotiffs`, which are good up to `since`, lack."""
        means = replace(self, earlier=geotiffs)
        if "et_monthly" in geotiffs:
            means = replace(means, monthly=maps["et"].sel(time=slice(since, None)).chunk(GEOTIFF_BLOCK))
        if "et_annual" in geotiffs:
            means = replace(means, annual=_annual(maps.sel(time=slice(str(since.year), None))))
        return means

    @classmethod
    def _beside(cls, maps: xr.Dataset, means: xr.Dataset, annual: xr.DataArray) -> Self:
        return cls(maps["et"].chunk(GEOTIFF_BLOCK), annual, means, maps.attrs.get("comment", ""))

    def summary(self) -> dict[str, Any]:
        """The region's mean year, the least-squares trend of its whole years, and what was not measured."""
        means, missing = self.means, self.means["missing"].to_series()
        summary: dict[str, Any] = {
            f"mean_{name}": float(regional_mean(means[name])) for name in ("et", "precip", "extra_water")
        }
        summary |= {f"mean_{name}": float(end) for name, end in self._regional_bounds().items()}
        summary |= {
            f"{name}_share": float(regional_mean(means[name]))
            for name in ("unfamiliar", "irrigated", *SHARES)
            if name in means
        }
        summary |= {"months_in_mean": self.months_in_mean, "annual_et": {}}
        summary["missing_months"] = {
            f"{month:%Y-%m}": round(share, 4) for month, share in missing[missing > 0].items()
        }
        if len(self._series):
            totals = self._series.to_series().dropna()
            years = pd.DatetimeIndex(totals.index).year
            summary["annual_et"] = dict(zip(map(str, years), totals.round(2).tolist(), strict=True))
            if np.isfinite((line := fit_line(years, totals.to_numpy())).slope):
                summary |= {"trend": float(line.slope), "trend_p": float(line.p)}
        return summary

    @property
    def months_in_mean(self) -> int:
        """12, unless the map lacks some of the calendar months, so that its means are totals of the rest."""
        missing = self.means["missing"].to_series()
        return pd.DatetimeIndex(missing.index[missing < 1]).month.nunique()

    @cached_property
    def _series(self) -> xr.DataArray:
        """The region's ET in each whole year."""
        region = self.means[["region_et", "region_filled"]].rename(date="time")
        return whole_years(region["region_et"], region["region_filled"])

    def _half_width(self, means: Mapping[Any, Any], cells: float = 1) -> Any:
        """Of the 90% interval of ET in the mean year, for the cells' `means` or for the region's."""
        years = int(self._series.count())
        return SHARING.half_width(means, max(self.months_in_mean, 1), max(years, 1), cells)

    def _regional_bounds(self) -> dict[str, Any]:
        means = {name: regional_mean(self.means[name]) for name in (*DEPTHS, *SHARES) if name in self.means}
        cells = SHARING.between_cells(zones_on(Grid.of(self.means["et"]))).item()
        return et_bounds(means["et"], self._half_width(means, cells))

    def write_geotiffs(self, folder: Path) -> None:
        means, count = self.means, self.months_in_mean
        over, total = ("Mean annual", YEARLY) if count == 12 else (f"{count} months'", Sequential(unit="mm"))
        layers: dict[str, tuple[xr.DataArray, str, Style]] = {
            "et_monthly": (self.monthly, "Monthly ET", Sequential(unit="mm/month")),
            "et_annual": (self.annual, "Annual ET", YEARLY),
            "et_mean": (means["et"], f"{over} ET", total),
            "rain_minus_et": (
                means["precip"] - means["et"],
                f"{over} rain minus ET",
                Diverging(unit=total.unit),
            ),
            "extra_water": (
                means["extra_water"],
                f"{over} ET from water other than rain",
                replace(total, ramp="purple"),
            ),
        }
        fixed: dict[str, tuple[str, Style]] = {
            "irrigated": ("Irrigated share", Sequential(unit="share", ramp="purple")),
            "landcover": ("Commonest land cover", LAND_COVER),
            "unfamiliar": ("Cells unlike every station", FAMILIARITY),
        }
        layers |= {name: (means[name], *shown) for name, shown in fixed.items() if name in means}
        if "precip_doubt" in means:
            ends = rain_minus_et_bounds(
                means["precip"], means["precip_doubt"], means["et"], self._half_width(means)
            )
            for name, bound in ends.items():
                title = f"{over} rain minus ET, {name.rpartition('_')[2]} end of the 90% interval"
                layers[name] = (bound, title, Diverging(unit=total.unit))
        for layer in means["seasons"]:
            if layer.notnull().any():
                season = layer["season"].item()
                layers[f"et_{season.lower()}"] = (layer, f"Mean ET in {season}", Sequential(unit="mm/season"))

        def write(name: str) -> None:
            layer, title, style = layers[name]
            attributes = {"long_name": title, "units": style.unit, "comment": self.comment}
            shown = layer.drop_attrs(deep=False).assign_attrs(attributes).rename(name)
            if name in self.earlier and not layer.size:
                for suffix in (".tif", ".qml"):
                    shutil.copyfile(self.earlier[name].with_suffix(suffix), folder / f"{name}{suffix}")
            elif name in self.earlier:
                extend_geotiff(self.earlier[name], shown, folder / f"{name}.tif", style)
            else:
                write_geotiff(shown, folder / f"{name}.tif", style)

        names = [name for name, (layer, _, _) in layers.items() if layer.size or name in self.earlier]
        folder.mkdir(parents=True, exist_ok=True)
        for name in track(names, "Writing GeoTIFFs"):
            write(name)


def _annual(maps: xr.Dataset) -> xr.DataArray:
    """The ET of each whole year, lazily."""
    return whole_years(*(layer.chunk(GEOTIFF_BLOCK) for layer in (maps["et"], filled_share(maps))))
