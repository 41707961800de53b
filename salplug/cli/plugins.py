"""`salplug plugins`"""

from __future__ import annotations

import inspect
import json
from collections import Counter
from typing import Any

import click

from salplug.hookspecs import HOOKS
from salplug.registry import Entry, installed


@click.command("plugins")
@click.option("--json", "as_json", is_flag=True, help="Write JSON instead of text.")
def command(as_json: bool) -> None:
    """List every part and recipe, and any plugin that failed to load."""
    registry = installed()
    entries = sorted(
        registry.entries, key=lambda entry: (list(HOOKS).index(entry.kind), entry.name)
    )
    parts = [_described(entry) for entry in entries]
    if as_json:
        failed = [{"package": name, "reason": reason} for name, reason in registry.failures.items()]
        click.echo(json.dumps({"parts": parts, "failed": failed}, indent=1, default=repr))
        return
    claims = Counter((part["kind"], part["name"]) for part in parts)
    width = max(len(part["name"]) for part in parts)
    for kind in HOOKS:
        click.secho(f"{kind.capitalize()}s", bold=True)
        for part in (part for part in parts if part["kind"] == kind):
            clash = " [name claimed twice]" if claims[kind, part["name"]] > 1 else ""
            origin = f"({part['package']} {part['version']}){clash}"
            click.echo(f"  {part['name']:{width}}  {part['summary']} {origin}")
            if options := ", ".join(_option(*item) for item in part["options"].items()):
                click.secho(f"  {'':{width}}    {options}", dim=True)
    for package, reason in registry.failures.items():
        click.echo(f"Failed to load {package}: {reason}")


def _described(entry: Entry) -> dict[str, Any]:
    from salplug.recipe import options_of

    if entry.kind == "recipe":
        summary, options = str(entry.value.get("summary", "")), {}
    else:
        summary = inspect.getdoc(entry.value) or ""
        options = {} if entry.kind == "command" else options_of(entry.kind, entry.value)
    return {
        "kind": entry.kind,
        "name": entry.name,
        "package": entry.package,
        "version": entry.version,
        "summary": summary.partition("\n")[0],
        "options": {
            name: None if p.default is p.empty else p.default for name, p in options.items()
        },
    }


def _option(name: str, default: object) -> str:
    if default is None:
        return name
    return f"{name}={default:.3g}" if isinstance(default, float) else f"{name}={default!r}"
