"""`gridet trend`"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import execution_options, figures_option, out_option, result_folder
from gridet_cli.stack_options import (
    most_filled_option,
    raster_options,
    raster_settings,
    years_option,
)


@click.command()
@click.argument("stack", nargs=-1, required=True)
@out_option("trend")
@years_option
@click.option("--hamed-rao", is_flag=True, help="Correct Mann-Kendall for autocorrelation.")
@click.option("--seasonal", is_flag=True, help="Add the seasonal Mann-Kendall test on the twelve months.")
@click.option(
    "--aggregate",
    type=click.Choice(["total", "mean"]),
    help="How months make a year. Default: totals for ET and rain, means for the rest.",
)
@most_filled_option
@figures_option
@raster_options()
@execution_options
def command(
    stack: tuple[str, ...],
    out: Path | None,
    figures: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Map trends by year, season and decade, with their significance.

    STACK is a run folder, or NetCDF, Zarr or GeoTIFF files of days, months or years.
    """
    from gridet.analysis import trend, write_trend
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish

    settings = raster_settings(options)
    folder = result_folder(out, stack[0], "trend")
    with execution(workers, scheduler), publish(folder, "trend", ["trend.nc", "areas.csv"], stack) as stage:
        with dask_progress("Testing trends"):
            result = trend(list(stack), settings=settings, **options)
        write_trend(result, stage, figures)
    click.echo("\n".join([*_summary(result), f"Wrote {folder}."]))


def _summary(result: Any) -> list[str]:
    from gridet.analysis.trends.tables import class_areas, regional_trends, years_with_data
    from gridet.output.panels import p_text
    from gridet.output.styles import shown_unit

    annual = result.drop_dims(["season", "decade"], errors="ignore")
    unit = f" {shown_unit(result['average'].attrs)}".rstrip()
    first, last = years_with_data(result)
    lines = [f"Annual {result.attrs['aggregate']}s of {result.attrs['variable']}, {first}-{last}."]
    if result.attrs["aggregate"] == "total" and not unit:
        lines.append("The stack states no unit. If its months should be averaged, give --aggregate mean.")
    lines += [
        f"Region: mean {row.mean:.4g}{unit}; trend {row.ols_slope:+.3g}{unit} per year "
        f"({p_text(row.ols_p)}); Sen's slope {row.sen_slope:+.3g} "
        f"(95%: {row.sen_low:+.3g} to {row.sen_high:+.3g})."
        for row in regional_trends(annual).itertuples()
    ]
    shares = class_areas(annual).set_index("trend_class")
    for words, column in {"at p < 0.05": "percent", "after false-discovery control": "percent_fdr"}.items():
        rising, falling = shares.loc[1:, column].sum(), shares.loc[:-1, column].sum()
        lines.append(f"Area {words}: {rising:.1f}% rising, {falling:.1f}% falling.")
    if count := int(result["hamed_rao_fallback"].sum()) if "hamed_rao_fallback" in result else 0:
        lines.append(
            f"In {count:,} cells the Hamed-Rao variance was not positive, so the plain test was used."
        )
    return [*lines, *filter(None, [result.attrs["notes"]])]
