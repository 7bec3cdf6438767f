"""Taking containers apart, and joining the parts of a bundle into one file.

zips, portfolios     the parts of each
merging/             PDFs as one
texts                txt or md files as one
"""

from importlib import import_module

from recast_engines.task import Task


def unpack(task: Task) -> None:
    import_module(f"{__name__}.{task.format}s").unpack(task)


def convert(task: Task) -> None:
    joiner = import_module(f"{__name__}.{'merging' if task.format == 'pdf' else 'texts'}")
    for target in task.targets:
        joiner.join(task, target)
