"""Documents to md, txt and html, from their own structure and not from print.

Each source format has a module or package of its name here, which is imported when needed and defines:

    def read(task, target) -> Iterable[Block]       the document, as this target may show it
    def rewrite(task, target) -> None               only for the pairs in `REWRITTEN`
"""

from importlib import import_module

from recast.errors import ErrorCode, RequestError
from recast_engines.shared import structure
from recast_engines.task import Task

# These keep more of the source than blocks can hold.
REWRITTEN = (("txt", "txt"), ("md", "html"))


def convert(task: Task) -> None:
    kind = task.format.removesuffix("-zip")
    reader = import_module(f"{__name__}.{kind}")
    for target in task.targets:
        if (kind, target.format) in REWRITTEN:
            reader.rewrite(task, target)
            continue
        if target.format == "html" and target.options.pages:
            message = "`pages` cannot choose pages of an html file; leave it out, or ask for pdf, md or txt."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
        try:
            structure.write(reader.read(task, target), target)
        except RecursionError:
            message = "The file's parts are nested too deeply; simplify its tables, lists or groups."
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message) from None
