"""What `gridet trend` found."""

from functools import partial
from pathlib import Path

import pandas as pd
import xarray as xr

from gridet.analysis.trend_figures import period_unit
from gridet.analysis.trends.tables import years_with_data
from gridet.output.tables import read_csv
from gridet.report.overview import SEASON_NAMES
from gridet.report.parts import Columns, Section, Table, figures
from gridet.report.wording import SIGNIFICANT, p_phrase, p_value, percent, rough, signed, variable

MAIN_FIGURES = {
    "maps_annual": "The mean, the trend and its significance. The trend is the change from year to year.",
    "regional_annual": "The region's years. Where the cumulative anomaly turns, the mean level has shifted.",
}
MORE_FIGURES = {
    "regional_seasons": "The region's seasons. The four axes span the same range, so slopes compare by eye.",
    "maps_seasons": "Means, trends and significance by season. A place can gain in one and lose in another.",
    "maps_decades": "The same by decade. Ten years are few, so these slopes are mostly weather.",
}


def trend_section(folder: Path) -> Section:
    with xr.open_dataset(folder / "trend.nc", engine="netcdf4") as result:
        name, yearly = variable(result.attrs["variable"]), period_unit(result)
        (first, last), left_out = years_with_data(result), result.attrs.get("notes")
    yearly, unit = f" {yearly}".rstrip(), f" {yearly.removesuffix(' a year')}".rstrip()
    trends = read_csv(folder / "regional_trends.csv").set_index("period").join(_area_shares(folder))
    annual = trends.loc["annual"]
    finding = (
        f"From {first} to {last}, annual {name} rose significantly over {percent(annual['rising'])} of the "
        f"area and fell significantly over {percent(annual['falling'])}."
    )
    notes = [
        f"That is by the t test at {SIGNIFICANT:.0%}. With false discoveries controlled, the shares are "
        f"{percent(annual['rising_fdr'])} and {percent(annual['falling_fdr'])}. For the region, Sen's "
        f"slope, which extreme years sway less, is {signed(annual['sen_slope'], None)}{yearly} each year "
        f"(95%: {signed(annual['sen_low'], None)} to {signed(annual['sen_high'], None)})."
    ]
    if annual["change_p"] < SIGNIFICANT:
        notes[0] += (
            f" The series can also be read as a step after {annual['change_after']:.0f}, from "
            f"{rough(annual['mean_before'])} to {rough(annual['mean_after'])}{yearly} "
            f"(Pettitt's test, {p_phrase(annual['change_p'])})."
        )
    notes += filter(None, [left_out])
    slope = partial(signed, decimals=2 if unit else None)
    rate = f"{unit} each year".strip()
    columns: Columns = {
        "period": (
            "Period",
            lambda period: {"annual": "Whole year", **SEASON_NAMES}.get(period, period.replace("-", "–")),
        ),
        "mean": ("Mean" + f" ({unit.strip()})" * bool(unit), rough),
        "ols_slope": (f"Trend ({rate})", slope),
        "ols_p": ("p", p_value),
        "sen_slope": (f"Sen's slope ({rate})", slope),
        "mk_p": ("Mann-Kendall p", p_value),
        "rising": ("Area rising", percent),
        "falling": ("Area falling", percent),
    }
    caption = f"Trends in the region's {name}. Areas count significant trends only."
    table = Table.of(trends.reset_index(), caption, columns)
    numbers = _series(folder, unit.strip())
    main = figures(folder, MAIN_FIGURES, numbers)
    return Section(finding, notes, [*main[:1], table, *main[1:]], figures(folder, MORE_FIGURES, numbers))


def _series(folder: Path, unit: str) -> dict[str, pd.DataFrame]:
    series = read_csv(folder / "regional_series.csv").set_index("year").rename_axis("Year")
    annual = {"annual": "Whole year", "anomaly": "Anomaly", "cumulative_anomaly": "Cumulative anomaly"}
    return {
        name: series.filter(headings)
        .rename(columns=headings)
        .add_suffix(f" ({unit})" * bool(unit))
        .reset_index()
        for name, headings in {"regional_annual": annual, "regional_seasons": SEASON_NAMES}.items()
    }


def _area_shares(folder: Path) -> pd.DataFrame:
    areas = read_csv(folder / "areas.csv")
    sides = {"rising": areas["trend_class"] > 0, "falling": areas["trend_class"] < 0}
    shares = {
        f"{side}{test}": areas[chosen].groupby("period")[f"percent{test}"].sum() / 100
        for side, chosen in sides.items()
        for test in ("", "_fdr")
    }
    return pd.DataFrame(shares)
