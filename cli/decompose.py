"""gridet decompose"""

from pathlib import Path
from typing import Any

import click

from gridet_cli.options import execution_options, figures_option, out_option, result_folder
from gridet_cli.stack_options import raster_options, raster_settings
from gridet_cli.table_options import table_options_but_variable, table_values


@click.command("decompose", short_help="Split a series or a stack into oscillations.")
@click.argument("sources", metavar="SERIES_OR_STACK...", nargs=-1, required=True)
@click.option(
    "--method",
    default="emd",
    show_default=True,
    help="emd, eemd, ceemd, ceemdan, vmd, lmd, esmd, dwt or ewt.",
)
@click.option("--station", help="One station of a table. Default: all.")
@click.option(
    "--components", type=int, help="How many, counting the residual. Default: by method and length."
)
@click.option(
    "--gaps",
    type=click.Choice(["fill", "refuse"]),
    default="fill",
    show_default=True,
    help="Bridge gaps, or stop at them.",
)
@click.option(
    "--most-filled",
    type=click.FloatRange(0, 1),
    help="The share of a month's rain that may be filled. Default: 0.2.",
)
@click.option(
    "--ends",
    type=click.Choice(["predict", "mirror"]),
    help="How a series goes on past its ends. Default: predict.",
)
@click.option(
    "--engine", type=click.Choice(["gridet", "pyemd"]), help="pyemd runs emd, eemd and ceemdan by PyEMD."
)
@click.option("--seed", type=int, help="Seed of the ensembles' noise. Default: 0.")
@click.option("--sifts", type=int, help="EMD and its ensembles: sifts for each mode. Default: 10.")
@click.option("--trials", type=int, help="Ensembles: noisy copies. Default: 100.")
@click.option("--noise", type=float, help="Ensembles: noise, in standard deviations. Default: 0.2.")
@click.option("--improved/--original", default=None, help="CEEMDAN as of 2014 (the default) or 2011.")
@click.option("--most-sifts", type=int, help="ESMD: the highest number of sifts to try. Default: 30.")
@click.option("--alpha", type=float, help="VMD: bandwidth penalty. Default: 2000.")
@click.option("--tau", type=float, help="VMD: dual step. Default: 0.")
@click.option("--tolerance", type=float, help="VMD: relative change to stop at. Default: 1e-9.")
@click.option("--iterations", type=int, help="VMD: the most iterations. Default: 500.")
@click.option("--wavelet", help="DWT: a wavelet of PyWavelets. Default: db4.")
@out_option("decompose")
@figures_option
@execution_options
@raster_options("the input", unit="--stack-unit")
@table_options_but_variable
def command(
    sources: tuple[str, ...],
    method: str,
    station: str | None,
    out: Path | None,
    figures: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Split a series, or every cell of a stack, into oscillations and a residual."""
    from gridet import decompose
    from gridet.decompose.files import MAPS, TABLE, write_maps, write_table
    from gridet.errors import InputError
    from gridet.grid import is_stack
    from gridet.parallel import execution
    from gridet.progress import dask_progress
    from gridet.publishing import publish
    from gridet.tables.reading import TableSettings

    raster, table = raster_settings(options), table_values(options)
    options = {name: value for name, value in options.items() if value is not None}
    folder = result_folder(out, sources[0], "decompose")
    on_grid = is_stack(sources)
    stray = (
        {*table, *(["station"] if station else []), *options.keys() & {"most_filled"}}
        if on_grid
        else raster.model_fields_set - {"variable"}
    )
    for name in sorted(stray):
        kind = "a stack" if on_grid else "a station table"
        flag = "stack-unit" if name == "unit" and not on_grid else name.replace("_", "-")
        raise InputError(f"{sources[0]} is {kind}, to which --{flag} does not apply. Leave it out.")
    files = [MAPS if on_grid else TABLE, *([f"components.{figures}"] if figures else [])]
    with execution(workers, scheduler), publish(folder, "decompose", files, sources) as stage:
        if on_grid:
            with dask_progress("Decomposing"):
                maps = decompose.decompose_stack(
                    list(sources), method, raster=raster, rounded=True, **options
                )
                summary = write_maps(maps, stage, figures)
        else:
            result = decompose.decompose_table(
                list(sources),
                method,
                raster.variable,
                station=station,
                table=TableSettings.parse(table),
                **options,
            )
            summary = write_table(result, method, stage, figures)
    click.echo("\n".join([*summary, f"Wrote {' and '.join(files)} to {folder}"]))
