"""Joining a bundle's sources on another core while they are checked, since they are nearly always sound."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from recast import formats
from recast.errors import RecastError
from recast.messages.output import Output
from recast_engines.chains import Leg
from recast_engines.isolation.assignments import Answer, Assignment, Order
from recast_engines.parts import Part
from recast_engines.plan import plan
from recast_engines.steps import Run, sets_no_option
from recast_engines.task import MEGA, InputFile, Origin

MOST_BYTES = 16 * MEGA  # such a join has no forecast, and may be in vain


def likely_join(
    roots: list[Part], outputs: Sequence[Output], recipes: formats.Recipes, size: int
) -> tuple[str, Assignment] | None:
    """The engine and the task, if the sources' names promise that they can be joined as they are."""
    if size > MOST_BYTES or len(outputs) != 1 or not sets_no_option(outputs[0], format := outputs[0].format):
        return None
    joins = [join for join in formats.joins_to(format, recipes) if join.reads == join.writes == format]
    if not joins or not joins[0].recipe.surveyor or any(r.pages or r.file.format != format for r in roots):
        return None
    [step], [product] = plan(format, outputs, recipes, leg=Leg(joins[0], to_join=False))
    inputs = [
        root.file._replace(origins=(Origin(root.label, root.public_name, 0, ((place, root.title),)),))
        for place, root in enumerate(roots)
    ]
    return step.engine, Assignment(inputs, [Order(product.output, product.held_pages, interim=False)])


def run_once(run: Run, engine: str, guess: Assignment, early: Future[Answer]) -> Run:
    """As `run`, but the early answer serves if the checks lead to the very task that was guessed."""

    def running(name: str, assignment: Assignment) -> Answer:
        same = name == engine and assignment.orders == guess.orders
        if same and _uncounted(assignment.inputs) == _uncounted(guess.inputs):
            with suppress(RecastError):  # only the proper task gives a verdict
                answer = early.result()
                if answer.sound_pages == [file.origins[0].pages for file in assignment.inputs]:
                    return answer
        return run(name, assignment)

    return running


def _uncounted(files: Sequence[InputFile]) -> list[object]:
    return [(file.path, [origin._replace(pages=0) for origin in file.origins]) for file in files]
