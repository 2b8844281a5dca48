"""The `gridet` command. Command modules import the library inside their functions, so help is quick."""

import atexit
import ctypes
import gc
import os
import platform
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
# The numbers that glibc gives M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, and their bytes.
MALLOC_OPTIONS = {-1: 2**28, -2: 2**26, -3: 2**25}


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
    if platform.libc_ver()[0] == "glibc":
        _keep_freed_memory()
    # Windows redirects output in a code page that lacks β, and most of the world's place names.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]


def _keep_freed_memory() -> None:
    """Handing each tile's arrays back to the system, and asking for them again, takes a seventh of a run."""
    for option, size in MALLOC_OPTIONS.items():
        ctypes.CDLL(None).mallopt(option, size)
