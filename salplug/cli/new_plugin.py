"""`salplug new-plugin`"""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

import click

from salplug.errors import InputError
from salplug.registry import installed

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "module.py": "src/$module/__init__.py",
    "test.py": "tests/test_$module.py",
}


@click.command("new-plugin")
@click.argument("name")
def command(name: str) -> None:
    """Start a plugin package in the new folder NAME."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise click.UsageError(
            "NAME must start with a letter, and hold only letters, digits, - and _"
        )
    part = re.sub("^salplug[-_]", "", name.lower())
    if part in installed().names("prior") + installed().names("recipe"):
        raise click.UsageError(f"a prior or recipe named {part!r} is already installed")
    folder = Path(name)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} already exists")
    names = {
        "name": part,
        "package": f"salplug-{part.replace('_', '-')}",
        "module": f"salplug_{part.replace('-', '_')}",
    }
    for source, target in _FILES.items():
        path = folder / Template(target).substitute(names)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (Path(__file__).with_name("template") / f"{source}.in").read_text("utf-8")
        path.write_text(Template(text).substitute(names), "utf-8")
    click.echo(
        f"Wrote {folder}. Next:\n  pip install -e ./{folder}\n  salplug demo --recipe {part}",
        err=True,
    )
