"""Taking a lone source to be what its name says, which spares it a task in the detection worker.

The worker of its first step detects it instead, and converts it only if it finds just that format. In any
doubt, the detection worker decides as it does for every other file.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from recast import formats
from recast.errors import RequestError
from recast.messages.output import Output
from recast_engines.families import DETECTING
from recast_engines.interruptions import StepNeeded, Unconfirmed
from recast_engines.isolation.assignments import Answer, Assignment
from recast_engines.parts import Finder, Part
from recast_engines.steps import Run

T = TypeVar("T")


def is_possible(claimed: str, outputs: Sequence[Output], recipes: formats.Recipes) -> bool:
    """Only the detection worker may let a page's scripts run, so a page is never presumed."""
    ways = (formats.chains(claimed, output.format, recipes) for output in outputs)
    return claimed not in formats.MARKUP and all(way and way[0][0].recipe.engine in DETECTING for way in ways)


def attempt(source: Part, convert: Callable[[Run], T], run: Run, finder: Finder) -> T | RequestError | None:
    """What came of it, or None if the source is still to be converted. Either way, it is now detected."""
    claim, confirmed, refusal = source.file, False, None

    def confirming(engine: str, assignment: Assignment) -> Answer:
        nonlocal confirmed
        if not (confirmed or engine in DETECTING):  # an option has chosen another way
            raise Unconfirmed
        try:
            answer = run(engine, assignment._replace(presumed=not confirmed))
        except StepNeeded:
            confirmed = True
            raise
        confirmed = True
        return answer

    try:
        return convert(confirming)
    except Unconfirmed:
        pass
    except RequestError as error:  # the worker may have failed before it had looked
        refusal = error
    if not confirmed:
        finder.detect(source)
    return refusal if (source.file.path, source.file.format) == (claim.path, claim.format) else None
