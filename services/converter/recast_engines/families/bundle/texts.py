"""The txt or md of a bundle: each part's own text, after a mark and a heading."""

from recast_engines.shared.structure import joining
from recast_engines.task import Target, Task


def join(task: Task, target: Target) -> None:
    sections, before = [], None
    for file in task.inputs:
        [origin] = file.origins
        opened = origin.trail[origin.shared_levels(before) :]
        sections.append(
            joining.Section(file.path, origin.public_name, [title for _, title in opened], len(origin.trail))
        )
        before = origin
    joining.write(sections, target)
