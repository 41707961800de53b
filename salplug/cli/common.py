"""Options and displays that several commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

recipe_option = click.option(
    "--recipe", default="objects", show_default=True, help="A recipe's name, or a TOML file."
)
profile_option = click.option("--profile", is_flag=True, help="Show the time that each part takes.")


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Show a bar on a terminal's standard error. Yields the function that advances it by one."""
    if not sys.stderr.isatty() or total == 1:
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    redirect = sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=redirect) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda: bar.advance(task)
