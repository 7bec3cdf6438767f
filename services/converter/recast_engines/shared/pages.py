"""The `pages` option, which `Output` has already validated."""

from collections.abc import Iterable

from recast.errors import ErrorCode, RequestError

END = 9_999_999  # stands for the open end of "2-"
Run = tuple[int, int]  # a first and a last page
ALL: Run = (1, END)


def spans(pages: str | None) -> list[Run]:
    """The first and last page of each run, in order and without overlap."""
    bounds = [part.partition("-") for part in (pages or "1-").split(",")]
    return united((int(a), int(b or (END if dash else a))) for a, dash, b in bounds)


def united(runs: Iterable[Run]) -> list[Run]:
    merged: list[Run] = []
    for first, last in sorted(runs):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged


def spell(runs: list[Run]) -> str | None:
    """As the option has it, where None is every page."""
    spelt = (f"{first}" if first == last else f"{first}-{last if last < END else ''}" for first, last in runs)
    return None if runs == [ALL] else ",".join(spelt)


def listed(numbers: Iterable[int]) -> str | None:
    """These pages as the option has them, or None if there are none."""
    return spell(united((number, number) for number in numbers)) or None


def places(runs: list[Run], held: list[Run]) -> list[Run]:
    """Where these pages of a document are, in a file that holds only its pages `held`."""

    def place(number: int) -> int:
        before = sum(min(last, number) - first + 1 for first, last in held if first <= number)
        return END if number == END else before

    return united((place(first), place(last)) for first, last in runs)


def original(place: int, held: list[Run]) -> int:
    """The document's own number for a page of such a file."""
    for first, last in held:
        if place <= last - first + 1:
            break
        place -= last - first + 1
    return first + place - 1


def select(pages: str | None, count: int) -> list[int]:
    """The wanted pages that exist, counted from 1. "1-3" of two pages is both; "3" is an error."""
    if not (numbers := within(pages, count)):
        raise no_such_pages()
    return numbers


def within(pages: str | None, count: int) -> list[int]:
    return [number for first, last in spans(pages) for number in range(first, min(last, count) + 1)]


def no_such_pages() -> RequestError:
    return RequestError(
        ErrorCode.UNSUPPORTED_CONVERSION, "The file ends before the first page that `pages` asks for."
    )
