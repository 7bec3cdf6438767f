"""The files of a zip, in the order in which a file manager lists them."""

import re

from recast.errors import RequestError
from recast_engines.shared.archive import Archive, folded
from recast_engines.shared.wording import listed
from recast_engines.task import Task


def unpack(task: Task) -> None:
    archive = Archive(task)
    names = sorted(archive.names, key=natural_order)
    task.expect_parts(len(names), sum(map(archive.size, names)))
    for name in names:
        *folders, own = name.split("/")
        try:
            with task.new_part(own, folders=folders).open("wb") as file:
                archive.copy(name, file)
        except RequestError as error:
            task.give_up_part(error)
    if repeated := archive.repeated:
        message = f"The zip has several files of one name, and the last was used: {listed(repeated)}."
        task.leave_out_files(message)
    task.left_out_a_file |= archive.has_hidden_files


def natural_order(path: str) -> list[tuple[list[str | int], str]]:
    """`2.pdf` comes before `10.pdf`, `a.pdf` before `a 2.pdf`, and a folder's files stay together."""

    def runs(name: str) -> list[str | int]:
        pieces = re.split(r"([0-9]{1,30})", folded(name).replace(".", "\0"))
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]

    return [(runs(name), name) for name in path.split("/")]
