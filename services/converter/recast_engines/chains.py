"""The hops that lead from a request's sources to one output, or the error that says why none do."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast.formats import Chain, Hop, Recipes
from recast.messages.option_scopes import Scopes, declared
from recast.messages.output import Output


class OutputChains(NamedTuple):
    branches: list[Chain]  # for each source, the hops before it is joined with the others
    trunk: Chain  # from the join, or from the only source, to the output
    scopes: Scopes


def chains_to(
    sources: Sequence[str], output: Output, recipes: Recipes, asked: Collection[str] = ()
) -> OutputChains:
    """`asked` names the extra steps that an engine has asked for."""
    scopes = Scopes(type(output), output.format, recipes)
    values = {name: getattr(output, name) for name in declared(type(output))}
    given = [name for name, value in values.items() if value is not None and value is not False]
    branches: list[Chain] = [()]
    if len(sources) > 1:
        branches, trunk = _joined(sources, output.format, given, scopes, recipes)
    elif not (trunk := scopes.chain(sources[0], output.format, given, asked)):
        raise _unsupported(sources[0], output.format, recipes)
    trunk = scopes.with_extras(trunk, given, asked)
    for source, branch in zip(sources, branches, strict=True):
        for name, promise in scopes.broken_promises(branch + trunk, given):
            message = f"The file is {source}, of which Recast cannot make {promise}; leave `{name}` out."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    return OutputChains(branches, trunk, scopes)


def _joined(
    sources: Sequence[str], target: str, given: list[str], scopes: Scopes, recipes: Recipes
) -> tuple[list[Chain], Chain]:
    """By the first join that every source can reach, and that leads to the target."""
    joins = [Hop(row, a, b) for row in recipes if row.joins for a in row.reads for b in row.writes]
    problem = RequestError(
        ErrorCode.UNSUPPORTED_CONVERSION, f"Several files cannot become one {target} file."
    )
    for join in joins:
        rest = scopes.chain(join.writes, target, given) if join.recipe.onward else ()
        if join.writes != target and not rest:
            continue
        branches = {source: scopes.chain(source, join.reads, given) for source in {*sources} - {join.reads}}
        if not (stranded := [source for source in sources if branches.get(source) == ()]):
            trunk = (join,) if join.writes == target else (join, *rest)
            return [branches.get(source, ()) for source in sources], trunk
        problem = _unsupported(stranded[0], join.reads, recipes)
    raise problem


def _unsupported(source: str, target: str, recipes: Recipes) -> RequestError:
    choices = ", ".join(formats.targets_of(source, recipes))
    problem = f"cannot become {target}; choose from {choices}" if choices else "Recast does not read"
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, f"The file is {source}, which {problem}.")
