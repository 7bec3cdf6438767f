"""The graph of steps that turns sources into the wanted outputs, with no work done twice."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from recast import formats
from recast.formats import Hop, Recipe, Recipes
from recast.messages.output import Output
from recast_engines.chains import chains_to
from recast_engines.shared import pages


@dataclass(frozen=True)
class Product:
    """What one recipe makes of sources or of earlier products. Equal products are made once."""

    recipe: Recipe
    output: Output  # only the options that the recipe obeys, so that outputs which differ in others can share
    inputs: tuple["Input", ...]
    held_pages: str | None = None  # those of the document's pages that its input holds, if not all


Input = Product | int  # a source is known by its position in the request


@dataclass(frozen=True)
class Step:
    """Everything that one engine makes of the same inputs, which it therefore opens once."""

    engine: str
    inputs: tuple[Input, ...]
    joins: bool
    extra: str
    products: list[Product] = field(default_factory=list, compare=False)


def plan(
    sources: Sequence[str],
    outputs: Sequence[Output],
    recipes: Recipes = formats.RECIPES,
    asked: Mapping[Output, Collection[str]] = {},
) -> tuple[list[Step], list[Product]]:
    """Given the sources' formats: the steps in order, and the product that answers each output.

    `asked` has the extra steps that engines have asked for, on the way to each output.
    """
    wholes = [_whole(sources, output, recipes, asked.get(output, ())) for output in outputs]
    needed = _needed_pages(wholes, outputs)
    answers = [_cut(whole, pages.spans(o.pages), needed) for whole, o in zip(wholes, outputs, strict=True)]
    earlier = [product for answer in answers for product in ancestors(answer)]
    steps: dict[Step, Step] = {}
    for product in dict.fromkeys(earlier + answers):
        step = Step(product.recipe.engine, product.inputs, product.recipe.joins, product.recipe.extra)
        steps.setdefault(step, step).products.append(product)
    return list(steps), answers


def _whole(sources: Sequence[str], output: Output, recipes: Recipes, asked: Collection[str]) -> Product:
    """The product that would answer the output if it wanted every page."""
    chains = chains_to(sources, output, recipes, asked)

    def product(hop: Hop, *inputs: Input) -> Product:
        options = {name: getattr(output, name) for name in chains.scopes.obeyed(hop)}
        options.update(format=hop.writes, pages=None, optional=None)
        if hop.recipe.extra in options:  # the step is the same, whether this option or an engine asked for it
            options[hop.recipe.extra] = True
        return Product(hop.recipe, output.model_construct(**options), inputs)

    ends: list[Input] = list(range(len(sources)))
    for position, branch in enumerate(chains.branches):
        for hop in branch:
            ends[position] = product(hop, ends[position])
    whole = product(chains.trunk[0], *ends)
    for hop in chains.trunk[1:]:
        whole = product(hop, whole)
    return whole


def _needed_pages(wholes: list[Product], outputs: Sequence[Output]) -> dict[Product, list[pages.Run]]:
    """For each whole product, those of its pages that serve everything that is made from it."""
    needed: dict[Product, list[pages.Run]] = {}

    def need(whole: Product, runs: list[pages.Run]) -> None:
        needed[whole] = pages.united([*needed.get(whole, ()), *runs])

    def need_inputs(whole: Product, runs: list[pages.Run]) -> None:
        for made in whole.inputs:
            if isinstance(made, Product):
                same_pages = made.output.format in formats.PAGED and not whole.recipe.joins
                need(made, runs if same_pages else [pages.ALL])
                need_inputs(made, needed[made])

    for whole, output in zip(wholes, outputs, strict=True):
        runs = pages.spans(output.pages)
        if runs == [pages.ALL]:  # it is made in full anyway, so others can use it
            need(whole, runs)
        need_inputs(whole, runs)
    return needed


def _cut(whole: Product, runs: list[pages.Run], needed: dict[Product, list[pages.Run]]) -> Product:
    """The product with only these pages, made from inputs that hold only the pages needed."""
    held = next((needed[made] for made in whole.inputs if isinstance(made, Product)), [pages.ALL])
    return replace(
        whole,
        output=whole.output.model_copy(update={"pages": pages.spell(pages.places(runs, held))}),
        inputs=tuple(
            _cut(made, needed[made], needed) if isinstance(made, Product) else made for made in whole.inputs
        ),
        held_pages=pages.spell(held),
    )


def ancestors(product: Product) -> Iterator[Product]:
    """Each comes after those that it is made from."""
    for made in product.inputs:
        if isinstance(made, Product):
            yield from ancestors(made)
            yield made
