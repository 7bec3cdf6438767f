"""Ways in which a conversion ends with no verdict on the file."""

from recast.errors import RecastError


class TooHeavy(RecastError):
    """The file is allowed, but needs more time or memory than this caller has."""


class OutOfTime(RecastError):
    """The caller's deadline passed."""


class Stopped(RecastError):
    """The caller asked for the work to stop."""


class Unconfirmed(RecastError):
    """The file may not be of the format that it was presumed to be."""


class StepNeeded(RecastError):
    """An engine wants the extra step `extra` taken first, for the targets at these positions."""

    def __init__(self, extra: str, targets: list[int]) -> None:
        super().__init__(extra, targets)
        self.extra = extra
        self.targets = targets
