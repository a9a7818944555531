"""The `biomarker-portal` command. A subcommand's module is imported only when it is run."""

from pkgutil import resolve_name
from typing import Any

import click

from biomarker_science.refusal import Refusal

# Name: its module in this package, and its line in --help.
COMMANDS = {
    "serve": ("serve", "Run the portal."),
    "demo": ("serve", "Run a portal on this machine that holds simulated studies."),
    "inspect": ("inspect", "Read an instrument file as an upload would, and say what is in it."),
    "analyze": ("analyze", "Run an analysis on a local table, with no server."),
    "backup": ("backup", "Write the whole portal to one file."),
    "restore": ("backup", "Load a backup into an empty instance."),
    "verify": ("backup", "Check stored files, locks and frozen models against their hashes."),
    "manage": ("manage", "Run a Django command on the portal's database."),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return resolve_name(f"{__name__}.{COMMANDS[cmd_name][0]}:{cmd_name}")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            click.echo(str(refusal), err=True)
            ctx.exit(2)


@click.group("biomarker-portal", cls=Commands)
@click.version_option(package_name="biomarker-portal")
def main() -> None:
    """Blinded, multi-site biomarker validation studies, from enrolment to verdict."""
