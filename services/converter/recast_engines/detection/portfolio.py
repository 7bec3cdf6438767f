"""Whether a PDF is a portfolio: a cover, with its documents attached."""

from contextlib import suppress

from recast.errors import RequestError
from recast_engines.task import MEGA, Task

# A cover is small, so the first attached file begins early. The catalogue may be at either end.
FIRST_BYTES, LAST_BYTES = 4 * MEGA, MEGA
TELLTALES = (b"/EmbeddedFile", b"/Collection")


def is_one(task: Task) -> bool:
    size = task.source.stat().st_size
    with task.source.open("rb") as file:
        ends = file.read(min(size, FIRST_BYTES))  # room is made for all that is asked for
        file.seek(max(file.tell(), size - LAST_BYTES))
        ends += file.read()
    if not any(telltale in ends for telltale in TELLTALES):
        return False
    import pikepdf

    from recast_engines.shared.pdf_objects import at, opened, tree_entries

    # The PDF engine gives the verdict on a file that does not open.
    with suppress(pikepdf.PdfError, RequestError), opened(task.source, task) as pdf:
        files = tree_entries(at(pdf.Root, "/Names", "/EmbeddedFiles"), "/Names")
        return "/Collection" in pdf.Root and any(files)
    return False
