"""The commands `crop` and `reframe`, which cut to a new shape around what stands out."""

import click

import salplug
from salplug_reframe.commands import crop, reframe


@salplug.hookimpl
def salplug_commands() -> dict[str, click.Command]:
    return {"crop": crop, "reframe": reframe}
