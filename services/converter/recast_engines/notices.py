"""The warnings that the caller's side gives, since only it knows what was asked of each output."""

from collections.abc import Iterator, Mapping, Sequence

from recast import formats
from recast.messages.option_scopes import declared
from recast.messages.output import Output
from recast.messages.warnings import ConversionWarning, WarningCode
from recast_engines.chains import chains_to
from recast_engines.isolation.assignments import Made
from recast_engines.plan import Product, ancestors
from recast_engines.shared.hidden import rule


def of_extension(claimed: str, found: str) -> Iterator[ConversionWarning]:
    if claimed != found and claimed in formats.SOURCES:
        message = f"The file is named as {claimed} but holds {found}, and was read as {found}."
        yield ConversionWarning(code=WarningCode.EXTENSION_MISMATCH.value, message=message)


def of_hidden_content(
    output: Output, answer: Product, made: Mapping[Product, Made]
) -> Iterator[ConversionWarning]:
    for product in *ancestors(answer), answer:
        for kind, kept in made[product].hidden.items():
            if message := rule.warning(kind, kept, output.format, output.hidden):
                yield ConversionWarning(code=WarningCode.HIDDEN_CONTENT.value, message=message)


def of_ignored_options(
    sources: Sequence[str], output: Output, recipes: formats.Recipes
) -> Iterator[ConversionWarning]:
    options = declared(type(output)).items()
    given = [name for name, option in options if option.warns_in and getattr(output, name) is not None]
    if not given:
        return
    chains = chains_to(sources, output, recipes)
    hops = (*(hop for branch in chains.branches for hop in branch), *chains.trunk)
    for name in chains.scopes.ignored(hops, given):
        suited = [each for each in formats.SOURCES if name in chains.scopes.for_source(each)]
        others = [each for each in suited if each not in sources]
        message = f"`{name}` has no effect from {', '.join(dict.fromkeys(sources))} to {output.format}."
        advice = f" It is for these sources: {', '.join(others)}." if others else ""
        yield ConversionWarning(code=WarningCode.OPTION_IGNORED.value, message=message + advice)
