"""The caller's side of `slices`: a step that has been cut up, in a form that other machines can take up."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from recast.errors import RecastError
from recast.messages.models import Record
from recast.messages.output import Output
from recast.messages.result import Facts
from recast.messages.warnings import ConversionWarning
from recast_engines.isolation.assignments import Answer, Assignment, Made, Order
from recast_engines.slices import Ranges, Slice
from recast_engines.task import InputFile


class SlicedStep(Record):
    """All that a slice needs besides its input's bytes."""

    key: str  # the same in every run of the plan
    engine: str
    extra: str
    orders: list[tuple[dict[str, Any], str | None, bool]]
    format: str
    stem: str
    converted: bool
    extras: list[str]

    @classmethod
    def of(cls, key: str, engine: str, assignment: Assignment) -> "SlicedStep":
        [file] = assignment.inputs
        return cls(
            key=key,
            engine=engine,
            extra=assignment.extra,
            orders=[(vars(output), held, interim) for output, held, interim in assignment.orders],
            format=file.format,
            stem=file.stem,
            converted=file.converted,
            extras=list(file.extras),
        )

    def assignment(self, input: Path, what: str, absent: Ranges) -> Assignment:
        file = InputFile(input, self.format, self.stem, self.converted, extras=self.extras, absent=absent)
        orders = [Order(Output.model_construct(**options), *rest) for options, *rest in self.orders]  # type: ignore[arg-type]
        return Assignment([file], orders, self.extra, slice=what)


class Cut(NamedTuple):
    step: SlicedStep
    input: Path | None  # None for the source
    unit: str
    slices: Sequence[Slice]

    @property
    def common(self) -> Ranges:
        return [span for each in self.slices for span in each.common]


class EarlierStep(Record):
    """The answer of a step that led to one that is cut, so that the join need not take it again."""

    made: list[Made]
    format: str
    facts: Facts
    warnings: list[ConversionWarning]
    left_out_a_file: bool

    @classmethod
    def of(cls, answer: Answer) -> "EarlierStep":
        return cls(**{name: getattr(answer, name) for name in cls.model_fields})

    @property
    def answer(self) -> Answer:
        return Answer(**dict(self), parts=[], forecast_seconds=0, sound_pages=[])

    def moved(self, move: Callable[[Path], Path]) -> "EarlierStep":
        made = [
            each._replace(files=[file._replace(path=move(file.path)) for file in each.files])
            for each in self.made
        ]
        return self.model_copy(update={"made": made})


class Sliced(RecastError):
    """Nothing was converted, since these steps had better be done in slices. None depends on another."""

    def __init__(self, cuts: Sequence[Cut], earlier: Mapping[str, EarlierStep] = {}) -> None:
        super().__init__()
        self.cuts = cuts
        self.earlier = earlier  # by key

    def moved(self, move: Callable[[Path], Path], source: Path | None = None) -> "Sliced":
        """`move` is called once for each file. An input that is `source` becomes None."""
        move = cache(move)
        cuts = [
            cut._replace(input=move(cut.input) if cut.input and cut.input != source else None)
            for cut in self.cuts
        ]
        return Sliced(cuts, {key: step.moved(move) for key, step in self.earlier.items()})


# By the key of a step: what it answered before, or each of its slices' `what` with that slice's file.
Done = Mapping[str, EarlierStep | Sequence[tuple[str, Path]]]
NONE_DONE: Done = {}


def admitted(done: Done, admit: Callable[[Path], Path]) -> Done:
    """The slices' files are taken from the caller, so that a join can free their memory."""

    def taken(path: Path) -> Path:
        ours = admit(path)
        path.unlink()
        return ours

    return {
        key: each.moved(admit)
        if isinstance(each, EarlierStep)
        else [(what, taken(path)) for what, path in each]
        for key, each in done.items()
    }
