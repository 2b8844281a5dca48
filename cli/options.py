"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

EXISTING = click.Path(exists=True, path_type=Path)
PATH = click.Path(path_type=Path)
FILE_LISTS = {
    "--stations",
    "--weather",
    "--ndvi",
    "--rain",
    "--gleam",
    "--gldas",
    "--terraclimate",
    "--reference",
    "--tower",
}


class FileLists(click.Command):
    """Lets an option of `FILE_LISTS` take all the files that a shell makes of a pattern."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # An argument that comes after the options could not be told from one more file.
        takes_argument = any(isinstance(parameter, click.Argument) for parameter in self.params)
        if takes_argument and args and args[0].startswith("-"):
            return super().parse_args(ctx, args)
        spread: list[str] = []
        option = None
        for previous, word in zip([None, *args], args, strict=False):
            if word.startswith("-"):
                option = word if word in FILE_LISTS else None
            elif option and previous != option:
                spread.append(option)
            spread.append(word)
        return super().parse_args(ctx, spread)


def combine(*options: Decorator) -> Decorator:
    """One decorator that adds the options in the order given."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


workers_option = click.option("--workers", type=click.IntRange(1), help="Threads to use. Default: all cores.")
execution_options = combine(
    workers_option,
    click.option("--scheduler", metavar="URL", help="Run on the dask cluster at this address."),
)
figures_option = click.option(
    "--figures",
    type=click.Choice(["png", "pdf", "svg", "none"]),
    default="png",
    show_default=True,
    callback=lambda context, option, kind: None if kind == "none" else kind,
    help="The format of the figures, which have 300 dpi and fit a journal's columns.",
)


def out_option(command: str) -> Decorator:
    return click.option(
        "--out",
        type=PATH,
        help=f"Folder for the results. Default: {command}/ in the run folder, or else gridet-{command}/.",
    )


def result_folder(out: Path | None, source: Path | str, command: str) -> Path:
    """Where a command writes: --out, else inside the run that `source` is or belongs to, else here."""
    if out is not None:
        return out
    for folder in (Path(source), Path(source).parent):
        if (folder / "run.json").is_file():
            return folder / command
    return Path(f"gridet-{command}")
