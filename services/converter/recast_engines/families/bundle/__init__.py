"""Joining the parts of a bundle into one file."""

import pikepdf

from recast_engines.shared.pdf_objects import save
from recast_engines.task import Task


def convert(task: Task) -> None:
    merged = task.afterwards.enter_context(pikepdf.new())
    for file in task.inputs:
        merged.add_pages_from(task.afterwards.enter_context(pikepdf.open(file.path)))
    for target in task.targets:
        save(merged, target.new_file(pages=len(merged.pages)))
