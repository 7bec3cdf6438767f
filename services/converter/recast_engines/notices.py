"""The warnings that the caller's side gives, since only it knows what was asked of each output."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from recast import formats
from recast.errors import RequestError
from recast.messages.option_scopes import Scopes, declared
from recast.messages.output import Output
from recast.messages.warnings import ConversionWarning, WarningCode
from recast_engines.chains import given_options
from recast_engines.shared.hidden import rule
from recast_engines.shared.wording import listed


def of_extension(claimed: str, found: str, sources: Collection[str]) -> Iterator[ConversionWarning]:
    is_code = claimed in formats.ALSO_SOURCE_CODE and found in ("txt", "md")
    if claimed not in (found, formats.extension_of(found)) and claimed in sources and not is_code:
        message = f"The file is named as {claimed} but holds {found}, and was read as {found}."
        yield ConversionWarning(code=WarningCode.EXTENSION_MISMATCH.value, message=message)


def of_hidden_content(
    output: Output, format: str, hidden: Mapping[rule.Hidden, bool]
) -> Iterator[ConversionWarning]:
    for kind, kept in hidden.items():
        if message := rule.warning(kind, kept, format, output.hidden):
            yield ConversionWarning(code=WarningCode.HIDDEN_CONTENT.value, message=message)


@lru_cache(64)  # many files are converted alike
def of_ignored_options(
    source: str, output: Output, hops: formats.Chain, recipes: formats.Recipes
) -> Sequence[ConversionWarning]:
    options = declared(type(output))
    given = [name for name in given_options(output) if options[name].warns_in]
    scopes, warnings = Scopes(type(output), output.format, recipes), []
    for name in scopes.ignored(hops, given):
        plain = (
            each
            for each in formats.sources(recipes)
            if each != source and each not in formats.unpackers(recipes)
        )
        others = [each for each in plain if name in scopes.for_source(each)]
        message = f"`{name}` has no effect from {source} to {output.format}."
        advice = f" It is for these sources: {', '.join(others)}." if others else ""
        warnings.append(ConversionWarning(code=WarningCode.OPTION_IGNORED.value, message=message + advice))
    return warnings


def of_left_out(reason: RequestError) -> ConversionWarning:
    message = f"Not included. {reason.message}"
    return ConversionWarning(code=WarningCode.CONTENT_DROPPED.value, message=message)


def of_pages(warning: ConversionWarning, labels: Collection[str]) -> ConversionWarning:
    """For one that is about some pages of the joined file, which came from these parts."""
    names = listed(labels) if len(labels) == 1 else f"One or more of {listed(labels)}"
    return ConversionWarning(code=warning.code, message=f"{names}: {warning.message}")


def of_parts(said: Iterable[tuple[str, ConversionWarning]]) -> Iterator[ConversionWarning]:
    """Each begins with the names of the parts that it is about, so equal ones do not drown the rest."""
    labels: dict[ConversionWarning, set[str]] = defaultdict(set)
    for label, warning in said:
        labels[warning].add(label)
    for warning, names in labels.items():
        yield ConversionWarning(code=warning.code, message=f"{listed(names)}: {warning.message}")
