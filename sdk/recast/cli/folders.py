"""Checking the sources and the output folder that `convert` and `submit` are given."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from recast.errors import RecastError, RequestError

if TYPE_CHECKING:
    from recast.files.assets import Assets

NO_FILES = "No file was found; check the folder or prefix, and any --include."


def check_sources(sources: list[str], include: list[str] | None, output: Path | None) -> None:
    if not all(sources):  # an unset variable, which would otherwise mean the current folder
        raise typer.BadParameter("a source's name is empty")
    if output and not include and any(os.path.realpath(each) == os.path.realpath(output) for each in sources):
        raise typer.BadParameter(
            "a rerun would convert the outputs too; use another folder, or add --include", param_hint="-o"
        )


def read_assets(
    folder: str | None, sources: list[str], targets: list[str], output: Path | None
) -> Assets | None:
    if folder is None:
        return None
    from recast.cli.printing import printable
    from recast.files.assets import Assets, require_page

    try:
        for source in sources:
            if not os.path.isdir(source):  # noqa: PTH112 (never raises)
                require_page(source)
        return Assets(folder, targets, output)
    except RequestError as error:
        raise typer.BadParameter(printable(error.message), param_hint="--assets") from None


def make_folder(folder: Path) -> None:
    """Before any work is done for it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RecastError(f"Could not write to {folder}: {error.strerror}.") from None
