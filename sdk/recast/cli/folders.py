"""Checking the sources and the output folder that `convert` and `submit` are given."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from recast.errors import RecastError, RequestError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from recast.files.assets import Assets
    from recast.files.finding import Finder

NO_FILES = "No file was found; check the folder or prefix, and any --include."


def check_sources(sources: list[str], include: list[str] | None, output: Path | None) -> None:
    if not all(sources):  # an unset variable, which would otherwise mean the current folder
        raise typer.BadParameter("a source's name is empty")
    if output and not include and any(os.path.realpath(each) == os.path.realpath(output) for each in sources):
        raise typer.BadParameter(
            "a rerun would convert the outputs too; use another folder, or add --include", param_hint="-o"
        )


def check_merge(name: str, assets: str | None) -> None:
    if not name.strip() or "/" in name:
        raise typer.BadParameter(
            "give a name such as claim.pdf, and its folder with -o", param_hint="--merge"
        )
    if assets is not None:
        raise typer.BadParameter("with --merge, list a zip of the page and its files", param_hint="--assets")


def check_not_its_own_input(
    bundle: str, finder: Finder, sources: list[str], found: Iterable[object], output: Path
) -> None:
    from recast.files.bundling import refuse_folder_of_outputs, refuse_own_outputs

    folder = os.path.realpath(output)
    if folder in map(os.path.realpath, sources):
        refuse_folder_of_outputs(bundle, finder, f"{output}/")
    there = (path for path in found if isinstance(path, Path) and os.path.realpath(path.parent) == folder)
    refuse_own_outputs(bundle, finder.targets, f"{output}/", (path.name for path in there))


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
