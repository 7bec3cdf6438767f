"""Taking the steps of a plan, which grows when an engine finds that a file needs an extra one."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from recast.errors import ErrorCode, RequestError
from recast.formats import Recipes
from recast.messages.output import Output
from recast.messages.result import Facts
from recast.messages.warnings import ConversionWarning
from recast_engines.interruptions import StepNeeded
from recast_engines.isolation.assignments import Answer, Assignment, Made, Order
from recast_engines.plan import Input, Product, Step, ancestors, plan
from recast_engines.task import InputFile


class Steps:
    def __init__(self, sources: list[InputFile], stem: str, run: Callable[[str, Assignment], Answer]) -> None:
        """`stem` names what is joined from several sources. `run` gives a task to the named engine."""
        self.made: dict[Product, Made] = {}
        self.warnings: list[ConversionWarning] = []
        self._sources = sources
        self._stem = stem
        self._run = run
        self._files: dict[Input, list[InputFile]] = {n: [file] for n, file in enumerate(sources)}
        self._learnt: dict[str, float] = {}

    @property
    def source_facts(self) -> Facts:
        return Facts.model_validate(self._learnt if len(self._sources) == 1 else {})

    def take(self, outputs: Sequence[Output], recipes: Recipes) -> list[Product]:
        """Returns the product that answers each output."""
        formats = [file.format for file in self._sources]
        asked: dict[Output, set[str]] = defaultdict(set)
        while True:
            steps, answers = plan(formats, outputs, recipes, asked)
            try:
                for step in steps:
                    if products := [product for product in step.products if product not in self.made]:
                        self._take(step, products, answers)
                return answers
            except StepNeeded as needed:
                needy = {product for position, product in enumerate(products) if position in needed.targets}
                waiting = [
                    output
                    for output, answer in zip(outputs, answers, strict=True)
                    if needy & {answer, *ancestors(answer)} and needed.extra not in asked[output]
                ]
                if not waiting:  # or this would never end
                    message = "The file needs a step that Recast cannot take for it."
                    raise RequestError(ErrorCode.CONVERSION_FAILED, message) from None
                for output in waiting:
                    asked[output].add(needed.extra)

    def _take(self, step: Step, products: list[Product], delivered: list[Product]) -> None:
        inputs = [file for each in step.inputs for file in self._files[each]]
        kept = {p for d in delivered for p in (d, *ancestors(d)) if p.output.format == d.output.format}
        orders = [Order(product.output, product.held_pages, product not in kept) for product in products]
        # An earlier step may have made several files, and only a join reads more than one at a time.
        groups = [inputs] if step.joins else [[file] for file in inputs]
        answers = [self._run(step.engine, Assignment(group, orders, step.extra)) for group in groups]
        for group, answer in zip(groups, answers, strict=True):
            self.warnings += answer.warnings
            for product, new in zip(products, answer.made, strict=True):
                made = self.made.setdefault(product, Made([], {}, []))
                made.files.extend(new.files)
                made.hidden.update(new.hidden)
                made.ocr_pages.extend(new.ocr_pages)
                format, stem = product.output.format, self._stem if step.joins else group[0].stem
                converted = all(file.converted or file.format != format for file in group)
                extras = (*group[0].extras, step.extra) if step.extra else ()
                self._files.setdefault(product, []).extend(
                    InputFile(file.path, format, stem, converted, extras=extras) for file in new.files
                )
            if step.inputs == (0,):
                self._learn(products, answer)

    def _learn(self, products: list[Product], answer: Answer) -> None:
        """A source that has no pages of its own has as many as it prints on."""
        self._learnt |= answer.facts.model_dump()
        for product, made in zip(products, answer.made, strict=True):
            if product.output.format == "pdf" and not product.output.pages and made.files[0].facts.pages:
                self._learnt.setdefault("pages", made.files[0].facts.pages)
