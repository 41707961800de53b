"""The `salplug` command. Each subcommand is the `command` of the module that bears its name."""

from __future__ import annotations

import importlib
import logging
import os
import sys
from typing import Any

import click

from salplug.errors import RecipeError, SalplugError, one_line
from salplug.registry import extensions

_OWN = ("demo", "detect", "stream", "search", "convert", "eval", "plugins", "new-plugin")


class _Commands(click.Group):
    """Loads a command when it is asked for, and turns errors into one line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_OWN, *(name for name in extensions().names("command") if name not in _OWN)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _OWN:
            return importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        try:
            return extensions().find("command", cmd_name, also=_OWN).value
        except RecipeError as error:
            # A stand-in, so that --help still lists the rest when two plugins claim one name.
            problem = click.UsageError(str(error))

        def refuse(**_: object) -> None:
            raise problem

        return click.Command(
            cmd_name,
            {"ignore_unknown_options": True, "allow_extra_args": True},
            refuse,
            add_help_option=False,
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            # The reader has gone, as `head` does. Python must not try to flush to it again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except (SalplugError, OSError, MemoryError) as error:
            click.echo(f"salplug: {one_line(error)}", err=True)
            ctx.exit(2 if isinstance(error, RecipeError) else 1)
        except Exception as error:
            import cv2

            if not isinstance(error, cv2.error) or error.code != cv2.Error.StsNoMem:
                raise
            click.echo("salplug: out of memory", err=True)
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="salplug")
def main() -> None:
    """Find what stands out in a picture or a live video, outline it, and follow it."""
    logging.basicConfig(format="salplug: %(message)s")
