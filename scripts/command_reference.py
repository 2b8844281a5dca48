"""Print the command reference from the commands' own help.

Usage: python scripts/command_reference.py > docs/commands.md
"""

import inspect
import re
import sys
from collections import defaultdict

import click

from gridet_cli.main import main
from gridet_cli.options import Decorator, combine, execution_options, figures_option, out_option
from gridet_cli.run_options import run_options
from gridet_cli.stack_options import most_filled_option, years_option
from gridet_cli.table_options import table_options

INTRODUCTION = """# Commands

This page is made from `gridet COMMAND --help`, but explains a shared option only once.
[config.toml](../config.toml) explains every setting. A command exits with 0 on success, and with 2 and a
message for a fault in the input.
"""

Options = dict[str, click.Option]


def by_flag(command: click.Command) -> Options:
    return {option.opts[0]: option for option in command.params if isinstance(option, click.Option)}


def added_by(decorator: Decorator) -> Options:
    return by_flag(click.command()(decorator(lambda: None)))


def as_typed(option: click.Option) -> str:
    """The option's flags, and the form of its value where that is not obvious."""
    flags = "/".join(option.opts + option.secondary_opts)
    value = "|".join(option.type.choices) if isinstance(option.type, click.Choice) else option.metavar
    return f"{flags} {value}" if value else flags


class Page:
    """Sections of options, in which a repeated option is only a link to the place that explains it."""

    def __init__(self) -> None:
        self.explained_in: dict[tuple[str, str], str] = {}

    def option_list(self, title: str, options: Options) -> str:
        lines, repeated = [], defaultdict(list)
        for flag, option in options.items():
            text = re.sub(rf"\b{title}/", "COMMAND/", option.help or "")
            home = self.explained_in.setdefault((flag, text), title)
            if home == title:
                default = f" Default: {option.default}." if option.show_default else ""
                lines.append(f"- `{as_typed(option)}`: {text}{default}\n")
            else:
                repeated[home].append(f"`{flag}`")
        for home, flags in repeated.items():
            lines.append(f"- {', '.join(flags)}: see [{home}](#{home.replace(' ', '-')}).\n")
        return "".join(lines)

    def command(self, context: click.Context, groups: dict[str, Options]) -> str:
        """The command's usage, help and options. A link stands for each of `groups` that it takes whole."""
        command, name = context.command, context.info_name or ""
        options, links = by_flag(command), ""
        for title, group in groups.items():
            if group.keys() <= options.keys():
                options = {flag: option for flag, option in options.items() if flag not in group}
                links += f"- All [{title}](#{title.replace(' ', '-')}).\n"
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        about = inspect.cleandoc(command.help or "").replace("\b\n", "")
        return f"## {name}\n\n    {usage}\n\n{about}\n\n{self.option_list(name, options)}{links}"


def reference() -> str:
    table = added_by(table_options)
    run = {flag: option for flag, option in added_by(run_options).items() if flag not in table}
    groups = {"run options": run, "table options": table}
    common = added_by(
        combine(out_option("COMMAND"), years_option, most_filled_option, figures_option, execution_options)
    )
    page, root = Page(), click.Context(main, info_name="gridet")
    shared = [
        f"## {title.capitalize()}\n\n{page.option_list(title, options)}"
        for title, options in ({"common options": common} | groups).items()
    ]
    commands = []
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        assert command is not None
        commands.append(page.command(click.Context(command, root, name), groups))
    return "\n".join([INTRODUCTION, *commands, *shared])


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
