"""The hops that lead from a file to one output, or the error that says why none do."""

from collections.abc import Collection
from typing import NamedTuple

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast.formats import Chain, Hop, Recipes
from recast.messages.option_scopes import Scopes, declared
from recast.messages.output import Output


class Leg(NamedTuple):
    """One half of a bundle's way to an output: from a part to the join, or from the join on."""

    join: Hop
    to_join: bool
    skipped: frozenset[str] = frozenset()  # the extra steps that options switch on for the other half


def chain_to(
    source: str, output: Output, recipes: Recipes, asked: Collection[str] = (), leg: Leg | None = None
) -> Chain:
    """`asked` names the extra steps that an engine has asked for."""
    scopes = Scopes(type(output), output.format, recipes)
    given = given_options(output)
    target = leg.join.reads if leg and leg.to_join else output.format
    if leg and not leg.to_join:
        chain = (leg.join, *(scopes.chain(source, target, given, asked) if source != target else ()))
    elif not (chain := scopes.chain(source, target, given, asked)):
        raise _unsupported(source, target, recipes, with_choices=not leg)
    if any(hop.recipe.own for hop in chain):
        chain = _finished_by_an_engine(chain, scopes, given)
    return tuple(
        hop
        for hop in scopes.with_extras(chain, given, asked)
        if not leg or hop.recipe.extra not in leg.skipped or hop.recipe.extra in asked
    )


def _finished_by_an_engine(chain: Chain, scopes: Scopes, given: Collection[str]) -> Chain:
    """A stack's own converter obeys only `params`, so an engine applies the other options to what it made."""
    last = chain[-1]
    for (again,) in (way for way in formats.chains(last.writes, last.writes) if len(way) == 1):
        if last.recipe.own and {*scopes.obeyed(again)} & {*given} - {"optional"}:
            chain = (*chain, again)
            break
    split = any(hop.reads in formats.PAGED and hop.writes in formats.IMAGES for hop in chain[:-1])
    if "pages" in given and (split or chain[-1].recipe.own):
        message = (
            f"`pages` cannot choose among what the stack's own converter makes on the way to {last.writes}."
        )
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    return chain


def given_options(output: Output) -> list[str]:
    """Those that ask for something: they are set, and not to false or to what happens anyway."""
    values = {name: getattr(output, name) for name in declared(type(output))}
    return [
        name
        for name, value in values.items()
        if value is not None and value is not False and (name, value) != ("fit", "inside")
    ]


def join_for(target: str, recipes: Recipes, *, paged: bool) -> Hop:
    """The join that makes the target itself, or else one that leads there. `paged` needs one with pages."""
    joins = [join for join in formats.joins_to(target, recipes) if not paged or join.writes in formats.PAGED]
    if not joins:
        choices = ", ".join(formats.bundle_targets(recipes))
        message = f"Several files cannot become one {target} file; choose from {choices}."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    return min(joins, key=lambda join: join.writes != target)


def _unsupported(source: str, target: str, recipes: Recipes, *, with_choices: bool) -> RequestError:
    choices = ", ".join(formats.targets_of(source, recipes))
    advice = f"; choose from {choices}" if with_choices else ""
    problem = f"cannot become {target}{advice}" if choices else "Recast does not read"
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, f"The file is {source}, which {problem}.")
