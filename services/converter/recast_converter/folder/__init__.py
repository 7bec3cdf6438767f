"""A folder as big work in the job.

splitting, forecast    list the folder, and cut it into parts of a sensible length
files                  a part's files, and what the destination holds for each
part                   does one part, with `lanes` to convert and `notes` to outlive a task or a wave
report                 a part's lines, and joining them into the report and the result
"""

from collections.abc import Callable, Iterable, Iterator

from recast.messages.work import Report
from recast_converter.attempt import Attempt
from recast_converter.folder import part, report, splitting
from recast_converter.folder.files import Description, Files
from recast_converter.folder.lanes import Lanes
from recast_converter.job.parts import Made, Part, Stored, Try


class Folder:
    unit = "files"

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._files = Files(attempt)
        self._lanes = Lanes(attempt)  # here, so that warm engines outlive a part

    def split(self, after: str | None) -> Iterator[Part]:
        last = Description.model_validate_json(after).last if after else None
        return splitting.split(self._attempt, self._files, last, self._lanes.count)

    def do(self, description: str, this_try: Try) -> Made:
        wanted = Description.model_validate_json(description)
        return part.do(self._attempt, self._files, self._lanes, wanted, this_try)

    def head_start(self, results: Callable[[], Iterable[Stored]]) -> None:
        return None

    def join(self, results: Callable[[], Iterable[Stored]]) -> Report:
        return report.join(self._attempt, results())
