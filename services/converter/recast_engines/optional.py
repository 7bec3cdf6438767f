"""Making the outputs that can be made, when some are `optional`."""

from collections.abc import Callable, Sequence

from recast.errors import ErrorCode, RequestError
from recast.messages.output import Output
from recast_engines.steps import Finished

# These may be about one output. Every other error is about the source or the platform.
EXCUSED = (ErrorCode.UNSUPPORTED_CONVERSION, ErrorCode.LIMIT_EXCEEDED)


def outcomes(
    take: Callable[[Sequence[Output]], list[Finished]], outputs: Sequence[Output]
) -> list[Finished | RequestError]:
    """All at once if that works, since they share tasks. Otherwise each optional output is tried alone."""
    try:
        return [*take(outputs)]
    except RequestError as error:
        if error.code not in EXCUSED or not any(output.optional for output in outputs):
            raise
    required = [output for output in outputs if not output.optional]
    made: dict[Output, Finished | RequestError] = dict(zip(required, take(required), strict=True))
    for output in outputs:
        try:
            made[output] = made.get(output) or take([output])[0]
        except RequestError as error:
            if error.code not in EXCUSED:
                raise
            made[output] = error
    ordered = [made[output] for output in outputs]
    errors = [outcome for outcome in ordered if isinstance(outcome, RequestError)]
    if len(errors) == len(outputs):
        raise errors[0]
    return ordered
