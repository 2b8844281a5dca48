"""The `gridet` command. Command modules import the library inside their functions, so help is quick."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from gridet import InputError, __version__

COMMANDS = (
    "simulate",
    "update",
    "stations",
    "init",
    "check",
    "fetch",
    "validate",
    "calibrate",
    "balance",
    "scenario",
    "attribute",
    "trend",
    "explain",
    "compare",
    "extract",
    "decompose",
    "forecast",
    "drought",
    "report",
)
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return import_module(f"{__package__}.{cmd_name}").command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Stopped. Earlier results are unchanged.", err=True)
            os._exit(130)  # an ordinary exit would wait for every compiled task that has started


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="gridet")
def main() -> None:
    """Map actual evapotranspiration where measurements are scarce.

    Start with the bundled sample: gridet simulate --region imsyrb
    """
    # Searching the libraries' objects for cycles, as they are imported and again at exit, costs a second.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Windows redirects output in a code page that lacks β, and most of the world's place names.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
