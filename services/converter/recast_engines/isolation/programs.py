"""Find the program that an engine drives. The caller does so, since a worker inherits no environment."""

import os
import shutil
from pathlib import Path

from recast_engines.families import Program


def find(program: Program) -> Path | None:
    names = [chosen] if (chosen := os.environ.get(program.setting)) else program.names
    return next((Path(found).resolve() for name in names if (found := shutil.which(name))), None)


def files_of(program: Program, path: Path) -> Path:
    """What the worker must be able to read: the folder, only if that is the program's own."""
    return path.parent if path.with_name(program.companion).exists() else path
